// A grid's calls at positions: from the host in large numbers, and from views.
#include <cmath>
#include <random>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/cpu_engine.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using testing::Each;
using testing::ElementsAre;

struct Pair32 {
  float x;
  float y;
};

/// Its coordinates are neither first, nor in order, nor aligned as a pair.
struct WholeAgent {
  int32 age;
  float y;
  float x;
};

class AtPositions : public Conformance {
 protected:
  template <class T>
  Buffer<T> buffer_of(const std::vector<T>& values) {
    Buffer<T> buffer{engine, values.size()};
    buffer.upload(values);
    return buffer;
  }

  template <class T>
  HostBuffer<T> host_buffer_of(const std::vector<T>& values) {
    HostBuffer<T> buffer{engine, values.size()};
    std::ranges::copy(values, buffer.span().begin());
    return buffer;
  }

  PheromoneGrid grid_of(GridOptions options) {
    options.placement = Placement::on(engine);
    return {registry, options};
  }

  /// A grid whose cells hold their index plus 1.
  PheromoneGrid numbered(int width, int height, Edges edges = Edges::torus) {
    const PheromoneGrid grid = grid_of({.width = width, .height = height, .edges = edges, .name = "trail"});
    grid.upload(ramp(width * height));
    return grid;
  }

  /// What `ask(answers)` leaves in a new buffer.
  template <class T, class Ask>
  std::vector<T> filled(std::size_t count, const Ask& ask) {
    const Buffer<T> answers{engine, count};
    ask(answers);
    return answers.download().get();
  }

  /// Multiples of 1/4, which float32 holds exactly.
  std::vector<Position> scattered(int count, int width, int height) {
    std::vector<Position> positions(count);
    for (Position& at : positions) at = {0.25 * draw(4 * width), 0.25 * draw(4 * height)};
    return positions;
  }

  int draw(int limit) { return static_cast<int>(random() % limit); }

  std::mt19937 random{11};
};

std::vector<Pair32> pairs_of(const std::vector<Position>& positions) {
  std::vector<Pair32> pairs;
  for (const Position at : positions) pairs.push_back({static_cast<float>(at.x), static_cast<float>(at.y)});
  return pairs;
}

TEST_F(AtPositions, EveryKindOfViewNamesTheSameCells) {
  const PheromoneGrid grid = numbered(5, 3);
  const auto values_at = [&](const PositionView& positions) {
    return filled<float>(3, [&](const View<float>& values) { grid.get_into(positions, values); });
  };
  const auto right = ElementsAre(7, 15, 3);
  EXPECT_THAT(values_at(buffer_of<Position>({{1.5, 1}, {-0.5, 2.9}, {7, 3}})), right);
  EXPECT_THAT(values_at(buffer_of<Pair32>({{1.5F, 1}, {-0.5F, 2.9F}, {7, 3}})), right);
  EXPECT_THAT(values_at(host_buffer_of<Pair32>({{1.5F, 1}, {-0.5F, 2.9F}, {7, 3}})), right);
  EXPECT_THAT(values_at(buffer_of<Cell>({{1, 1}, {-1, 2}, {7, 3}})), right);
  EXPECT_THAT(values_at(buffer_of<WholeAgent>({{9, 1, 1.5F}, {9, 2.9F, -0.5F}, {9, 3, 7}})), right);
  EXPECT_THAT(values_at({buffer_of<float>({1.5F, -0.5F, 7}), host_buffer_of<float>({1, 2.9F, 3})}), right);
  EXPECT_THAT(values_at({buffer_of<int32>({1, -1, 7}), buffer_of<int32>({1, 2, 3})}), right);
  const auto shifted = buffer_of<float>({NAN, 1.5F, 1, -0.5F, 2.9F, 7, 3});
  EXPECT_THAT(values_at(shifted.part(1, 6).as<const Pair32>()), right);
}

TEST_F(AtPositions, CoordinatesOfAnySizeWrapExactly) {
  constexpr int width = 77;
  const PheromoneGrid grid = numbered(width, 1);
  std::vector<Position> positions;
  std::vector<float> right;
  for (const double size : {0.0, 4.9e-324, 1e-20, 76.99999999999999, 77.0, 0x1p31, 0x1p52 - 0.5, 0x1p62 - 512,
                            0x1p62, 0x1p63, 1.2345e19, 3.3e38, 1.7976931348623157e308}) {
    for (const double x : {size, -size}) {
      positions.emplace_back(x, x);
      const double rest = std::fmod(std::floor(x), width);
      right.push_back(static_cast<float>(1 + (rest < 0 ? rest + width : rest)));
    }
  }
  EXPECT_EQ(grid.get(positions).get(), right);
  EXPECT_EQ(filled<float>(right.size(), [&](auto& values) { grid.get_into(buffer_of(positions), values); }),
            right);
}

TEST_F(AtPositions, QueriesOfViewsGiveTheBitsOfThoseFromTheHost) {
  for (const Edges edges : all_edges) {
    const PheromoneGrid grid =
        grid_of({.table = NeighborTable::walled(detail::random_walls(19, 11, 0.2F, 1), edges)});
    grid.deposit(scattered(150, 19, 11), 30);
    const std::vector<Position> at = scattered(70, 19, 11);
    const auto view = buffer_of(pairs_of(at));
    const auto floats = [&](const auto& ask) { return filled<float>(at.size(), ask); };
    EXPECT_EQ(floats([&](auto& out) { grid.uphill_into(view, out, {5}); }), grid.uphill(at, {5}).get());
    EXPECT_EQ(floats([&](auto& out) { grid.downhill_into(view, out); }), grid.downhill(at).get());
    EXPECT_EQ(floats([&](auto& out) { grid.window_mean_into(view, out, 2); }), grid.window_mean(at, 2).get());
    EXPECT_EQ(floats([&](auto& out) { grid.circular_mean_into(view, out, 1); }),
              grid.circular_mean(at, 1).get());
    EXPECT_EQ(filled<Cell>(at.size(), [&](auto& out) { grid.uphill_cell_into(view, out); }),
              grid.uphill_cell(at).get());
    EXPECT_EQ(filled<Cell>(at.size(), [&](auto& out) { grid.downhill_cell_into(view, out, {6}); }),
              grid.downhill_cell(at, {6}).get());
    EXPECT_EQ(filled<Gradient>(at.size(), [&](auto& out) { grid.gradient_into(view, out); }),
              grid.gradient(at).get());
  }
}

TEST_F(AtPositions, WritesFromViewsGiveTheBitsOfThoseFromTheHostOnEveryKindOfGrid) {
  for (const NeighborTable& table :
       {NeighborTable::walled(detail::random_walls(9, 6, 0.2F, 1)), NeighborTable::hexagonal(8, 6),
        NeighborTable::graph(4, {{0, 1}, {1, 2}, {2, 3}})}) {
    for (const int count : {50, 300, 2100}) {
      const PheromoneGrid from_host = grid_of({.diffusion = 0.3F, .table = table});
      const PheromoneGrid from_views = grid_of({.diffusion = 0.3F, .table = table});
      const std::vector<Position> at = scattered(count, from_host.width(), from_host.height());
      std::vector<float> values(at.size());
      for (float& value : values) value = std::ldexp(static_cast<float>(draw(100'000) - 30'000), -draw(40));
      const auto view = buffer_of(at);

      from_host.set(at, values);
      from_views.set_from(view, buffer_of(values));
      for (const PheromoneGrid& grid : {from_host, from_views}) grid.step();
      for (int repeat = 0; repeat < 2; ++repeat) from_host.deposit(at, values);
      from_views.deposit(view, host_buffer_of(values));
      from_views.deposit(host_buffer_of(pairs_of(at)), values);
      from_host.deposit(at, 0.1F);
      from_views.deposit(view, 0.1F);
      EXPECT_EQ(from_views.summary().get(), from_host.summary().get()) << count;
    }
  }
}

TEST_F(AtPositions, OneAmountForAllGivesTheBitsOfThatAmountRepeated) {
  const std::vector<Position> at = scattered(500, 3, 2);
  for (const float amount : {0.1F, -7.3e20F, 1e-42F, -0.0F}) {
    const PheromoneGrid once = grid_of({3, 2});
    const PheromoneGrid repeated = grid_of({3, 2});
    once.deposit(at, amount);
    repeated.deposit(at, std::vector<float>(at.size(), amount));
    EXPECT_EQ(once.summary().get(), repeated.summary().get()) << amount;
  }
}

TEST_F(AtPositions, ManyPositionsFromSeveralThreadsEachReachTheirCell) {
  constexpr int side = 300;
  const int count = is_simulated() ? 66'000 : 200'000;
  std::vector<Position> at = scattered(count, side, side);
  std::vector<float> counts(side * side);
  const auto index_of = [](Position place) {
    return static_cast<int>(place.y) * side + static_cast<int>(place.x);
  };
  for (const Position place : at) ++counts[index_of(place)];
  std::vector<float> right;
  for (const Position place : at) right.push_back(counts[index_of(place)]);
  for (int i = 0; i < count; i += 1000) at[i].x -= side;

  std::vector<std::jthread> callers;
  for (int caller = 0; caller < (is_simulated() ? 1 : 3); ++caller) {
    callers.emplace_back([&, grid = grid_of({side, side})] {
      grid.deposit(at, 1);
      EXPECT_TRUE(grid.get(at).get() == right);
      EXPECT_TRUE(grid.download().get().cells == counts);
    });
  }
}

TEST_F(AtPositions, ACrowdInOneCornerOfALargeGridKeepsItsCellsApart) {
  const PheromoneGrid grid = grid_of({500, 400});
  const std::vector<Position> at = scattered(2500, 20, 15);
  Raster<float> counts{20, 15, std::vector<float>(300)};
  Raster<float> last = counts;
  const std::vector<float> numbers = ramp(2500);
  for (std::size_t i = 0; i < at.size(); ++i) {
    ++counts(static_cast<int>(at[i].x), static_cast<int>(at[i].y));
    last(static_cast<int>(at[i].x), static_cast<int>(at[i].y)) = numbers[i];
  }
  grid.deposit(at, 1);
  EXPECT_EQ(grid.download({0, 0, 20, 15}).get(), counts);
  grid.set(at, numbers);
  EXPECT_EQ(grid.download({0, 0, 20, 15}).get(), last);
}

TEST_F(AtPositions, ManyAgentsOnALargeGridAreEachAnsweredOnce) {
  if (is_simulated()) GTEST_SKIP() << "too many cells to interpret";
  const PheromoneGrid grid = grid_of({.width = 4000, .height = 3203, .diffusion = 0.5F, .edges = Edges::box});
  std::vector<Position> at = scattered(300'000, 4000, 3203);
  grid.deposit(at, 1);
  grid.step();
  std::vector<Cell> cells;
  for (const Position place : at) cells.push_back({static_cast<int32>(place.x), static_cast<int32>(place.y)});
  const auto agents = buffer_of(cells);
  const std::vector<Cell> right = grid.downhill_cell(at, {3}).get();
  EXPECT_TRUE(filled<Cell>(at.size(), [&](auto& out) { grid.downhill_cell_into(agents, out, {3}); }) ==
              right);
  grid.downhill_cell_into(agents, agents, {3});
  EXPECT_TRUE(agents.download().get() == right);
}

TEST_F(AtPositions, TheFirstOfSeveralWrongEntriesAmongManyIsRefusedAtOnce) {
  const PheromoneGrid grid = grid_of({.width = 4, .height = 4, .edges = Edges::box});
  std::vector<Position> at(100'000);
  std::vector<float> amounts(at.size(), 1);
  at[99'999] = at[70'001] = {4, 0};
  amounts[80'000] = NAN;
  {
    const Gate gate{engine};
    EXPECT_THAT([&] { grid.uphill(at); }, Fails<InputError>("position 70001 is (4, 0)"));
    EXPECT_THAT([&] { grid.deposit(at, amounts); }, Fails<InputError>("position 70001 is (4, 0)"));
    amounts[70'000] = 2e30F;
    EXPECT_THAT([&] { grid.set(at, amounts); }, Fails<InputError>("value for position 70000"));
  }
  EXPECT_THAT(grid.download().get().cells, Each(0));
}

TEST_F(AtPositions, TheHostsArgumentsAreFreeAgainOnReturn) {
  const PheromoneGrid grid = grid_of({3, 1});
  std::vector<Position> at{{0, 0}, {2, 0}};
  std::vector<float> amounts{1, 2};
  Gate gate{engine};
  grid.deposit(at, amounts);
  grid.deposit(buffer_of(at), amounts);
  const auto values = grid.get(at);
  at[0] = at[1] = {1, 0};
  amounts[0] = amounts[1] = 9;
  gate.open();
  EXPECT_THAT(values.get(), ElementsAre(2, 4));
}

TEST_F(AtPositions, AWrongEntryInAViewFailsOnlyTheFutureAndChangesNoCell) {
  const PheromoneGrid grid = numbered(2, 2, Edges::wrap_x);
  const auto wrong = buffer_of<Pair32>({{0, 0}, {5, 1}, {0.5F, 2}, {NAN, 0}});
  const auto deposited = grid.deposit(wrong, 1);
  wrong.part(2, 1).fill({0, 0});
  EXPECT_THAT([&] { deposited.get(); },
              Fails<InputError>("\"trail\"", "position 2 is (0.5, 2)", "closed edge"));
  EXPECT_THAT(([&] { grid.set_from(wrong, {1, 2, 3, 4}).get(); }),
              Fails<InputError>("position 3", "not finite"));
  const auto amounts = buffer_of<float>({1, INFINITY, 2e30F, 1});
  EXPECT_THAT([&] { grid.deposit(wrong, amounts).get(); }, Fails<InputError>("value for position 1 is inf"));
  EXPECT_THAT(grid.download().get().cells, ElementsAre(1, 2, 3, 4));

  grid.deposit(wrong, 1);
  grid.deposit(wrong.part(0, 3), 1);
  EXPECT_THAT([&] { engine.synchronize(); }, Fails<InputError>("position 3"));
  EXPECT_THAT(grid.download().get().cells, ElementsAre(3, 2, 3, 5));
}

TEST_F(AtPositions, ADepositFromAViewThatWouldOverflowChangesNoCell) {
  const PheromoneGrid grid = numbered(2, 1);
  const auto at = buffer_of<Cell>({{0, 0}, {1, 0}, {1, 0}});
  EXPECT_THAT([&] { grid.deposit(at, 9e29F).get(); }, Fails<InputError>("overflowed: 1 of the cells"));
  const auto amounts = buffer_of<float>({1, 9e29F, 9e29F});
  EXPECT_THAT([&] { grid.deposit(at, amounts).get(); }, Fails<InputError>("overflowed"));
  EXPECT_THAT(grid.download().get().cells, ElementsAre(1, 2));
  grid.deposit(at, 0x1p98F).get();
  EXPECT_THAT(grid.download().get().cells, ElementsAre(0x1p98F, 0x1p99F));
}

TEST_F(AtPositions, AQueryAnswersAllButTheWrongPositions) {
  const PheromoneGrid grid = numbered(2, 2, Edges::box);
  const auto values = host_buffer_of<float>({-5, -5, -5});
  const auto asked = grid.get_into(buffer_of<Cell>({{1, 1}, {-1, 0}, {1, 0}}), values);
  EXPECT_THAT([&] { asked.get(); }, Fails<InputError>("position 1 is (-1, 0)"));
  EXPECT_THAT(values.download().get(), ElementsAre(4, -5, 2));
}

TEST_F(AtPositions, AgentsCanWalkInPlaceWithoutTheHostWaiting) {
  const PheromoneGrid grid = numbered(6, 1, Edges::box);
  const auto agents = buffer_of<Cell>({{0, 0}, {1, 0}});
  Gate gate{engine};
  for (int move = 0; move < 3; ++move) grid.uphill_cell_into(agents, agents);
  const auto cells = agents.download();
  gate.open();
  EXPECT_THAT(cells.get(), ElementsAre(Cell{3, 0}, Cell{4, 0}));
}

TEST_F(AtPositions, ViewsThatDoNotFitAreRefusedAtOnce) {
  const PheromoneGrid grid = numbered(2, 2);
  const Buffer<Cell> cells{engine, 4};
  const Buffer<float> three{engine, 3};
  EXPECT_THAT([&] { grid.deposit(cells, three); }, Fails<InputError>("3 values", "4 positions"));
  EXPECT_THAT([&] { grid.deposit(cells, NAN); }, Fails<InputError>("position 0", "nan"));
  EXPECT_THAT([&] { grid.get_into(cells, three); }, Fails<InputError>("3 places", "4 positions"));
  EXPECT_THAT(([&] { grid.deposit({three, three.part(0, 2)}, 1); }),
              Fails<InputError>("3 values of x and 2 of y"));
  EXPECT_THAT([&] { grid.uphill_cell_into(cells.part(0, 3), cells.part(1, 3)); },
              Fails<InputError>("overwrite"));

  CpuEngine other{1};
  const HostBuffer<Cell> elsewhere{other, 4};
  EXPECT_THAT([&] { grid.deposit(elsewhere, 1); }, Fails<InputError>("another engine"));
  const View<Cell> gone = Buffer<Cell>{engine, 4}.view();
  EXPECT_THAT([&] { grid.deposit(gone, 1); }, Fails<StateError>("gone"));

  Registry two{"cpu,cpu"};
  const PheromoneGrid split{two, {.width = 64, .height = 64, .split = true}};
  const Buffer<Cell> beside{split.engine(), 4};
  EXPECT_THAT([&] { split.deposit(beside, 1); }, Fails<InputError>("split", "from the host"));
}

TEST_F(AtPositions, EmptyViewsDoNothing) {
  const PheromoneGrid grid = numbered(2, 1);
  const Buffer<Cell> none{engine, 0};
  const Buffer<float> no_values{engine, 0};
  grid.set_from(none, no_values).get();
  grid.uphill_into(none, no_values).get();
  EXPECT_THAT(grid.download().get().cells, ElementsAre(1, 2));
}

TEST_F(AtPositions, LargeCallsWorkAgainAfterFreeAll) {
  const std::vector<Position> at(70'000, {1, 0});
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(numbered(2, 1).get(at).get() == std::vector<float>(at.size(), 2));
    registry.free_all();
  }
}

TEST_F(AtPositions, CellsThatNeedMoreThanThirtyTwoBitsAreFound) {
  if (!is_on_gpu() || is_simulated() || engine.info().memory_bytes < uint64{20} << 30)
    GTEST_SKIP() << "takes 17 GB";
  const PheromoneGrid grid = grid_of({.width = 65'537, .height = 32'769});
  grid.deposit({{-1, -1}, {65'536, 32'768}, {0, 32'768}}, 1);
  EXPECT_THAT(grid.get({{65'536, 32'768}, {0, -1}, {65'536, 0}}).get(), ElementsAre(2, 1, 0));
}

}  // namespace
}  // namespace stigmo::test

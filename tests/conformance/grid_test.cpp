#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <stigmo/kernels/detail/random.hpp>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using detail::random_values;
using detail::random_walls;
using detail::ReferenceGrid;
using detail::same_bits;
using testing::Each;
using testing::ElementsAre;

using Grid = Conformance;

TEST_F(Grid, APulseGivesItsShareToEightNeighbors) {
  const PheromoneGrid grid{registry, {.width = 5, .height = 3, .diffusion = 0.5F}};
  grid.deposit({{2, 1}}, 16);
  EXPECT_EQ(grid.step().get(), 1);
  EXPECT_THAT(grid.download().get().cells, ElementsAre(0, 1, 1, 1, 0, 0, 1, 8, 1, 0, 0, 1, 1, 1, 0));
}

Raster<float> run_netlogo_case(Registry& registry, const nlohmann::json& example) {
  const std::map<std::string, Edges> edges{
      {"torus", Edges::torus}, {"box", Edges::box}, {"wrap-x", Edges::wrap_x}, {"wrap-y", Edges::wrap_y}};
  const PheromoneGrid grid{registry,
                           {example["width"], example["height"], example["diffusion"], 0,
                            edges.at(example["edges"]), example["neighbors"]}};
  std::vector<float> initial;
  for (const auto& row : example["initial"]) initial.insert(initial.end(), row.begin(), row.end());
  grid.upload(initial);
  grid.run(example["steps"]);
  return grid.download().get();
}

TEST_F(Grid, MatchesNetLogo) {
  std::ifstream file{samples / "../cases/netlogo_diffusion.json"};
  if (!file) GTEST_SKIP() << "NetLogo's results are not here";
  const auto examples = nlohmann::json::parse(file);
  ASSERT_FALSE(examples.empty());
  for (const auto& example : examples) {
    const std::string name = example["name"];
    const Raster<float> result = run_netlogo_case(registry, example);
    const double tolerance = 1e-6 * *std::max_element(result.cells.begin(), result.cells.end());
    for (int y = 0; y < result.height; ++y) {
      for (int x = 0; x < result.width; ++x) {
        if (const auto& expected = example["expected"][y][x]; !expected.is_null()) {
          EXPECT_NEAR(result(x, y), expected.get<double>(), tolerance) << name;
        }
        if (!name.starts_with("symmetry")) continue;
        EXPECT_EQ(result(x, y), result(result.width - 1 - x, y)) << name;
        EXPECT_EQ(result(x, y), result(x, result.height - 1 - y)) << name;
      }
    }
  }
}

TEST_F(Grid, AFlatFieldStaysFlatAndEvaporatesToExactlyZero) {
  const PheromoneGrid grid{registry, {.width = 7, .height = 5, .diffusion = 0.3F, .edges = Edges::box}};
  grid.fill(0.1F);
  grid.run(100);
  EXPECT_THAT(grid.download().get().cells, Each(0.1F));
  grid.set_rates(0.3F, is_simulated() ? 0.1F : 0.01F);
  grid.run(is_simulated() ? 1000 : 10'000);
  EXPECT_TRUE(same_bits(grid.download().get().cells, std::vector<float>(35)));
}

TEST_F(Grid, NothingLeaksThroughASlantedWall) {
  Walls walls{6, 6, std::vector<uint8>(36)};
  for (int i = 0; i < 6; ++i) walls(i, i) = 1;
  const PheromoneGrid grid{registry, {.diffusion = 1, .table = NeighborTable::walled(walls, Edges::box)}};
  grid.deposit({{4, 1}, {2, 2}}, 64);
  grid.run(50);
  const auto values = grid.download().get();
  for (int y = 0; y < 6; ++y) {
    for (int x = 0; x < 6; ++x) EXPECT_EQ(values(x, y) > 0, x > y) << x << ", " << y;
  }
  EXPECT_NEAR(grid.summary().get().sum, 64, 1e-4);
}

TEST_F(Grid, RatesAndWallsChangeBetweenQueuedRuns) {
  ReferenceGrid reference{random_values(37, 21, 1), 0.3F, 0.01F};
  const PheromoneGrid grid = grid_like(reference);
  for (const Walls& walls : {random_walls(37, 21, 0.2F, 2), random_walls(37, 21, 0.4F, 3), Walls{}}) {
    reference.diffusion *= 1.5F;
    reference.diffusion = std::min(reference.diffusion, 1.0F);
    reference.walls = walls;
    reference.run(5);
    grid.set_rates(reference.diffusion, reference.evaporation);
    grid.set_walls(walls);
    grid.run(5);
  }
  EXPECT_TRUE(same_bits(grid.download().get().cells, reference.values.cells));
}

TEST_F(Grid, RectanglesGoUpAndComeDownWithoutTouchingTheRest) {
  const PheromoneGrid grid{registry, {.width = 5, .height = 3}};
  grid.fill(9);
  grid.upload({1, 2, 3, 4}, {3, 1, 2, 2});
  EXPECT_THAT(grid.download().get().cells, ElementsAre(9, 9, 9, 9, 9, 9, 9, 9, 1, 2, 9, 9, 9, 3, 4));
  EXPECT_EQ(grid.download({2, 2, 3, 1}).get(), (Raster<float>{3, 1, {9, 3, 4}}));
  EXPECT_TRUE(grid.download({5, 3, 0, 0}).get().cells.empty());
}

TEST_F(Grid, WallsStayAtZeroWhateverIsWritten) {
  const PheromoneGrid grid{registry, {.table = NeighborTable::walled({3, 1, {0, 1, 0}})}};
  grid.fill(1);
  EXPECT_THAT(grid.download().get().cells, ElementsAre(1, 0, 1));
  grid.upload({2, 2, 2});
  grid.set({{1, 0}}, {5});
  grid.deposit({{1, 0}, {2, 0}}, 1);
  EXPECT_THAT(grid.download().get().cells, ElementsAre(2, 0, 3));
}

TEST_F(Grid, PositionsAreFlooredAndWrappedAndTheLastSetWins) {
  const PheromoneGrid grid{registry, {.width = 4, .height = 2, .edges = Edges::wrap_x}};
  grid.set({{0.99, 0}, {-0.01, 1.5}, {4e9, 0}, {1, 1}}, {1, 2, 3, 4});
  EXPECT_THAT(grid.download().get().cells, ElementsAre(3, 0, 0, 0, 0, 4, 0, 2));
  EXPECT_THAT(grid.get({{-4, 0}, {7.5, 1}}).get(), ElementsAre(3, 2));
  EXPECT_TRUE(grid.get({}).get().empty());
}

TEST_F(Grid, DepositsGiveTheSameBitsInAnyOrderAndKeepSmallAmounts) {
  std::mt19937 random{7};
  std::vector<std::pair<Position, float>> drops(3000);
  std::vector<double> exact(8);
  for (auto& [position, amount] : drops) {
    const int cell = static_cast<int>(random() % 8);
    position = {cell, 0};
    amount = std::ldexp(static_cast<float>(random() % 100'000) - 20'000,
                        -14 * cell + static_cast<int>(random() % 9));
    exact[cell] += amount;
  }
  for (int order = 0; order < 3; ++order) {
    std::shuffle(drops.begin(), drops.end(), random);
    std::vector<Position> positions;
    std::vector<float> amounts;
    for (const auto& [position, amount] : drops) {
      positions.push_back(position);
      amounts.push_back(amount);
    }
    const PheromoneGrid grid{registry, {.width = 8, .height = 1}};
    grid.deposit(positions, amounts);
    EXPECT_EQ(grid.download().get().cells, std::vector<float>(exact.begin(), exact.end()));
  }
}

TEST_F(Grid, ADepositThatOverflowsFailsTheGridAndNothingElse) {
  const PheromoneGrid grid{registry, {.width = 2, .height = 1, .name = "trail"}};
  const PheromoneGrid other{registry, {.width = 2, .height = 1}};
  const auto deposited = grid.deposit({{0, 0}, {0, 0}}, 9e29F);
  EXPECT_THAT([&] { deposited.get(); },
              Fails<Error>("grid \"trail\" #1", grid.engine().name(), "overflowed"));
  EXPECT_THAT([&] { grid.step(); }, Fails<Error>("overflowed"));
  EXPECT_EQ(other.step().get(), 1);
  registry.synchronize_all();
}

TEST_F(Grid, TheSumIsExactWhereFloatsAndDoublesWouldRound) {
  const PheromoneGrid grid{registry, {.width = 3, .height = 2}};
  grid.upload({1e30F, 1e-40F, -3, -1e30F, 3, 0});
  const FieldSummary summary = grid.summary().get();
  EXPECT_EQ(summary.sum, double{1e-40F});
  EXPECT_EQ(summary.min, -1e30F);
  EXPECT_EQ(summary.max, 1e30F);
}

TEST_F(Grid, TheSummaryEqualsAPlainLoop) {
  for (const auto [width, height] : {Cell{1, 1}, Cell{1, 9001}, Cell{127, 129}, Cell{1031, 33}}) {
    Raster<float> values = random_values(width, height, 5);
    uint64 digest = 0;
    for (std::size_t i = 0; i < values.cells.size(); ++i) {
      values.cells[i] -= 0.75F;
      digest += detail::derive(detail::bits_of(values.cells[i]), i);
    }
    const auto [low, high] = std::minmax_element(values.cells.begin(), values.cells.end());
    const double sum = std::accumulate(values.cells.begin(), values.cells.end(), 0.0);  // exact for these
    EXPECT_EQ(grid_like({values}).summary().get(), (FieldSummary{sum, *low, *high, digest})) << width;
  }
}

TEST_F(Grid, ACancelledRunEndsBetweenTwoStepsAndSaysWhere) {
  ReferenceGrid reference{random_values(9, 6, 3), 0.01F, 0.0001F};
  const PheromoneGrid grid = grid_like(reference);
  const stigmo::Run run = grid.run(int64{1} << 50);
  while (run.steps_done() == 0) std::this_thread::yield();
  run.cancel();
  reference.run(run.get());
  EXPECT_TRUE(same_bits(grid.download().get().cells, reference.values.cells));

  Gate gate{grid.engine()};
  const stigmo::Run queued = grid.run(5);
  queued.cancel();
  gate.open();
  EXPECT_EQ(queued.get(), 0);
}

TEST_F(Grid, WorksPastTwoToTheThirtyFirstCells) {
  if (!is_on_gpu() && !std::getenv("STIGMO_TEST_HUGE")) GTEST_SKIP() << "takes 17 GB: set STIGMO_TEST_HUGE";
  if (engine.info().memory_bytes < uint64{20} << 30) GTEST_SKIP() << "takes 17 GB";
  constexpr int32 side = 46'341;
  const PheromoneGrid grid{registry, {.width = side, .height = side, .diffusion = 0.5F}};
  grid.deposit({{side - 1, side - 1}}, 16);
  grid.step();
  EXPECT_THAT(grid.get({{side - 1, side - 1}, {0, 0}, {side - 2, side - 1}, {1, 1}}).get(),
              ElementsAre(8, 1, 1, 0));
  EXPECT_THAT(grid.download({side - 2, side - 1, 2, 1}).get().cells, ElementsAre(1, 8));
  EXPECT_THAT(grid.uphill({{0, 0}}).get(), ElementsAre(225));

  ReferenceGrid reference{{32, 32, std::vector<float>(1024)}, 0.5F};
  reference.values(31, 31) = 16;
  reference.run(9);
  grid.run(8);
  EXPECT_EQ(grid.summary().get().max, reference.values(31, 31));
  EXPECT_THAT(grid.get({{2, 3}}).get(), ElementsAre(reference.values(2, 3)));
}

TEST_F(Grid, WrongOptionsAreRefusedWithTheCauseAndTakeNoId) {
  const auto making = [&](const GridOptions& options) {
    return [=, this] { PheromoneGrid{registry, options}; };
  };
  EXPECT_THAT(making({4, 4, 0, 10}), IsRefusedWith("evaporation is 10", "not a percentage", "0.1"));
  EXPECT_THAT(making({4, 4, NAN}), IsRefusedWith("diffusion is nan"));
  EXPECT_THAT(making({0, 4}), IsRefusedWith("0 × 4"));
  EXPECT_THAT(making({int64{1} << 40, int64{1} << 40}), IsRefusedWith("2^30"));
  EXPECT_THAT(making({.width = 4, .height = 4, .neighbors = 6}), IsRefusedWith("8 or 4"));
  EXPECT_THAT(making({.width = 4, .table = NeighborTable::hexagonal(6, 2)}), IsRefusedWith("table is 6 × 2"));
  EXPECT_EQ((PheromoneGrid{registry, {4, 4}}.id()), 1);
  EXPECT_THAT(making({500'000, 500'000}), Fails<OutOfMemory>("500000 × 500000", "1.8 TiB"));
}

TEST_F(Grid, AViewIsCheckedOnTheEngineAndThenUploaded) {
  const PheromoneGrid grid{registry, {.table = NeighborTable::walled({3, 2, {0, 0, 0, 0, 0, 1}})}};
  const Buffer<float, 2> values{engine, {2, 2}};
  values.upload({1, 2, NAN, INFINITY});
  EXPECT_THAT([&] { grid.upload(values, {1, 0, 2, 2}); }, IsRefusedWith("(1, 1)", "nan"));
  EXPECT_THAT([&] { grid.upload(values, {0, 0, 3, 2}); }, IsRefusedWith("2 × 2 values", "3 × 2 cells"));
  EXPECT_THAT(grid.download().get().cells, Each(0));

  values.upload({1, 2, 3, 4});
  grid.upload(values, {1, 0, 2, 2});
  EXPECT_THAT(grid.download().get().cells, testing::ElementsAre(0, 1, 2, 0, 3, 0));
}

TEST_F(Grid, WrongArgumentsAreRefusedAndChangeNothing) {
  const PheromoneGrid grid{registry, {.width = 2, .height = 2, .edges = Edges::box}};
  grid.fill(1);
  EXPECT_THAT([&] { grid.upload({5, 5, 5, INFINITY}); }, IsRefusedWith("(1, 1)", "inf"));
  EXPECT_THAT([&] { grid.upload({5, 5, 5}); }, IsRefusedWith("3 values", "2 × 2"));
  EXPECT_THAT([&] { grid.download({1, 0, 2, 1}); }, IsRefusedWith("2 × 1 cells at (1, 0)"));
  EXPECT_THAT([&] { grid.deposit({{0, 0}, {2, 0}}, 1); }, IsRefusedWith("position 1", "closed edge"));
  EXPECT_THAT([&] { grid.deposit({{0, 0}, {NAN, 0}}, 1); }, IsRefusedWith("position 1", "not finite"));
  EXPECT_THAT([&] { grid.set({{0, 0}, {1, 0}}, {5, NAN}); }, IsRefusedWith("position 1", "nan"));
  EXPECT_THAT([&] { grid.set({{0, 0}}, {5, 5}); }, IsRefusedWith("2 values", "1 positions"));
  EXPECT_THAT([&] { grid.set_walls({1, 1, {1}}); }, IsRefusedWith("1 × 1", "2 × 2"));
  EXPECT_THAT([&] { grid.run(-1); }, IsRefusedWith("-1 steps"));
  EXPECT_THAT([&] { grid.window_mean_map(-1); }, IsRefusedWith("radius"));
  EXPECT_THAT(grid.download().get().cells, Each(1));
}

}  // namespace
}  // namespace stigmo::test

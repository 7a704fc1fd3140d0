#include <stigmo/engine/cuda_engine.hpp>

#include "split/split.hpp"

namespace stigmo::test {
namespace {

using SplitGrid = SplitTest;
using detail::random_values;
using detail::random_walls;

/// Calls `ask` on both grids, and expects the same answer.
template <class Ask>
void expect_same_answer(const std::array<PheromoneGrid, 2>& grids, const Ask& ask) {
  EXPECT_TRUE(ask(grids[0]).get() == ask(grids[1]).get());
}

void step_every_way(const std::array<PheromoneGrid, 2>& grids) {
  for (const PheromoneGrid& grid : grids) {
    grid.upload(random_values(grid.width(), grid.height(), 1).cells);
    grid.run(8 + 4 + 2 + 1);
    grid.deposit({{0, grid.height() / 2}, {1, 0}}, 3.0F);
    for (int step = 0; step < 9; ++step) grid.step();
  }
  expect_same_answer(grids, [](auto& grid) { return grid.download(); });
  expect_same_answer(grids, [](auto& grid) { return grid.summary(); });
}

TEST_F(SplitGrid, StepsGiveTheSameBitsWithAnyEdgesWallsAndHeight) {
  for (const Edges edges : all_edges) {
    for (const int32 height : {1, 5, 23, 131}) {
      SCOPED_TRACE(testing::Message() << "edges " << static_cast<int>(edges) << ", height " << height);
      const auto grids =
          make_twins<PheromoneGrid>(GridOptions{9, height, 0.4F, 0.01F, edges, height == 23 ? 4 : 8});
      EXPECT_TRUE(grids[1].is_split());
      step_every_way(grids);
      for (const PheromoneGrid& grid : grids) grid.set_walls(random_walls(9, height, 0.2F, 2));
      step_every_way(grids);
    }
  }
}

TEST_F(SplitGrid, AWideHaloTravelsInPieces) {
  const auto grids = make_twins<PheromoneGrid>(GridOptions{.width = 17'000, .height = 36, .diffusion = 0.4F});
  for (const PheromoneGrid& grid : grids) {
    grid.upload(detail::random_values(grid.width(), grid.height(), 1).cells);
    grid.step();
  }
  EXPECT_TRUE(grids[0].download().get() == grids[1].download().get());
}

TEST_F(SplitGrid, HexagonsGiveTheSameBits) {
  for (const Edges edges : {Edges::torus, Edges::box}) {
    const auto table = NeighborTable::walled_hexagonal(random_walls(7, 62, 0.1F, 3), edges);
    step_every_way(make_twins<PheromoneGrid>(GridOptions{.diffusion = 0.5F, .table = table}));
  }
}

TEST_F(SplitGrid, WritesAndQueriesReachAcrossSeams) {
  const auto grids = make_twins<PheromoneGrid>(
      GridOptions{.diffusion = 0.2F, .table = NeighborTable::walled(random_walls(4, 70, 0.1F, 4))});
  std::vector<Position> positions;
  for (const float share : random_values(90, 1, 5).cells) positions.emplace_back(share * 1000, share * 70);
  const std::vector<float> amounts = random_values(90, 1, 6).cells;
  for (const PheromoneGrid& grid : grids) {
    grid.fill(1);
    grid.step();
    grid.upload(random_values(2, 40, 7).cells, {1, 20, 2, 40});
    grid.set(positions, amounts);
    grid.deposit(positions, amounts);
  }
  expect_same_answer(grids, [&](auto& grid) { return grid.get(positions); });
  expect_same_answer(grids, [&](auto& grid) { return grid.uphill(positions, {.seed = 8}); });
  expect_same_answer(grids, [&](auto& grid) { return grid.downhill_cell(positions); });
  expect_same_answer(grids, [&](auto& grid) { return grid.downhill_map({.seed = 9}); });
  expect_same_answer(grids, [&](auto& grid) { return grid.gradient_map(); });
  expect_same_answer(grids, [&](auto& grid) { return grid.window_mean({{0, 0}, {2, 35}, {3, 69}}, 12); });
  expect_same_answer(grids, [&](auto& grid) { return grid.window_mean({{0, 0}, {2, 35}}, 40); });
  expect_same_answer(grids, [&](auto& grid) { return grid.download({1, 9, 3, 50}); });
  step_every_way(grids);
}

TEST_F(SplitGrid, ARunThatOneRankCancelsEndsOnAllStripsAtOneStep) {
  const auto [whole, split] = make_twins<PheromoneGrid>(GridOptions{4, 40, 0.1F});
  for (const PheromoneGrid& grid : {whole, split}) grid.deposit({{1, 1}}, 1e6F);
  const stigmo::Run run = split.run(int64{1} << 50);
  if (registry->rank() == registry->rank_count() - 1) {
    while (run.steps_done() == 0) run.wait_for(std::chrono::milliseconds{1});
    run.cancel();
  }
  whole.run(run.get());
  EXPECT_EQ(split.summary().get(), whole.summary().get());
}

TEST_F(SplitGrid, TheRanksOfAHostShareOutItsGpus) {
  if (!Simulation::available() || registry->rank_count() == 1)
    GTEST_SKIP() << "needs simulated GPUs and ranks";
  uint32 own = 0;
  for (std::size_t index = 0; index < registry->engine_count(); ++index)
    own += 1U << (registry->engine(index).name().back() - '0');
  const std::vector<uint32> all = detail::all_gather_values(network_of(*registry).get(), own);
  EXPECT_EQ(std::reduce(all.begin(), all.end()), (1U << CudaEngine::device_count()) - 1);
}

TEST_F(SplitGrid, AGraphStaysWhole) {
  const PheromoneGrid grid{*registry, {.table = NeighborTable::graph(3, {{0, 1}}), .split = true}};
  EXPECT_FALSE(grid.is_split());
}

TEST_F(SplitGrid, ItHasNoViewAndTakesNoPlacement) {
  GridOptions options{.width = 4, .height = 4, .split = true};
  EXPECT_THAT([&] { PheromoneGrid(*registry, options).view(); }, IsRefusedWith("is split"));
  options.placement = Placement::least_loaded();
  EXPECT_THAT([&] { PheromoneGrid(*registry, options); }, IsRefusedWith("placement"));
}

TEST_F(SplitGrid, AFailureOnOneStripReachesEveryCaller) {
  const PheromoneGrid grid{*registry, {.width = 4, .height = 40, .diffusion = 0.1F, .split = true}};
  grid.fill(1e30F).get();
  const auto overflow = [&] {
    grid.deposit({{0, 39}}, 1e30F);
    grid.run(20).get();
  };
  EXPECT_THAT(overflow, ThrowsMessage<Error>(HasSubstr("a deposit overflowed")));
  EXPECT_THAT([&] { grid.summary().get(); }, ThrowsMessage<Error>(HasSubstr("a deposit overflowed")));
  survives([&] { registry->synchronize_all(); });
  EXPECT_EQ(stepped_pulse(*registry).download().get().cells, pulse_after_step());
}

TEST_F(SplitGrid, DroppingItWithWorkQueuedFreesEveryStrip) {
  PheromoneGrid{*registry, {.width = 8, .height = 40, .diffusion = 0.1F, .split = true}}.run(20);
  for (int turn = 0; turn < 4; ++turn) registry->synchronize_all();  // the leader drops the others
  for (std::size_t index = 0; index < registry->engine_count(); ++index) {
    registry->engine(index).trim();
    EXPECT_EQ(registry->engine(index).memory().in_use, 0);
  }
}

}  // namespace
}  // namespace stigmo::test

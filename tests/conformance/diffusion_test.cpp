#include <fmt/format.h>

#include <random>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

class Diffusion : public Conformance {
 protected:
  static detail::ReferenceGrid random_grid(Cell size, Edges edges, int32 neighbors, bool has_walls) {
    const uint64 seed = size.x * 7919L + size.y;
    detail::ReferenceGrid reference{detail::random_values(size.x, size.y, seed), 0.9F, 0.02F, edges,
                                    neighbors};
    if (has_walls) reference.walls = detail::random_walls(size.x, size.y, 0.2F, seed + 1);
    for (std::size_t i = 0; i < reference.walls.cells.size(); ++i) {
      if (reference.walls.cells[i]) reference.values.cells[i] = 0;
    }
    return reference;
  }

  void expect_plain_bits(detail::ReferenceGrid reference, int64 steps) {
    const PheromoneGrid grid = grid_like(reference);
    grid.run(steps);
    reference.run(steps);
    EXPECT_TRUE(detail::same_bits(grid.download().get().cells, reference.values.cells))
        << fmt::format("{} x {}, edges {}, {} neighbors, {} walls, {} steps", grid.width(), grid.height(),
                       static_cast<int>(reference.edges), reference.neighbors,
                       reference.walls.cells.empty() ? "no" : "with", steps);
  }

  /// Tries each size with every kind of edge. Neighbors and walls alternate, so that four sizes in a row
  /// cover all their combinations. A full pass is followed by a pass of any depth.
  void try_sizes(const std::vector<Cell>& sizes) {
    int turn = 0;
    for (const Cell size : sizes) {
      for (const Edges edges : all_edges) {
        const int choice = turn + static_cast<int>(edges);
        expect_plain_bits(random_grid(size, edges, choice % 2 ? 4 : 8, choice / 2 % 2 != 0),
                          9 + (turn + 2 * choice) % 7);
      }
      ++turn;
    }
  }
};

TEST_F(Diffusion, EveryTinyGridEqualsThePlainRule) {
  std::vector<Cell> sizes;
  for (int32 i = 0; i < 25; ++i) sizes.push_back({1 + i % 5, 1 + i / 5});
  try_sizes(sizes);
}

TEST_F(Diffusion, WidthsAroundTheEndOfAColumnBandEqualThePlainRule) {
  try_sizes({{111, 9},
             {112, 5},
             {113, 20},
             {119, 3},
             {120, 7},
             {121, 6},
             {227, 11},
             {241, 5},
             {1025, 4},
             {2050, 3}});
}

TEST_F(Diffusion, AnOddGridEqualsThePlainRule) { try_sizes({{127, 129}}); }

TEST_F(Diffusion, AVeryTallOrVeryWideGridEqualsThePlainRule) {
  const int32 side = is_simulated() ? 9001 : 3'000'000;
  expect_plain_bits(random_grid({1, side}, Edges::torus, 8, false), 3);
  expect_plain_bits(random_grid({side, 1}, Edges::box, 8, false), 3);
}

TEST_F(Diffusion, ATallGridHasNoSeamBetweenTheTilesAtItsEdgesAndTheRest) {
  // A GPU with few multiprocessors uses the walk kernel on smaller grids.
  const Cell size = is_on_gpu() && !is_simulated() ? Cell{339, 8400} : Cell{339, 260};
  for (const Edges edges : all_edges)
    expect_plain_bits(random_grid(size, edges, edges == Edges::wrap_x ? 4 : 8, false), 8);
}

TEST_F(Diffusion, OpenWaterAndSolidLandEqualThePlainRule) {
  for (const Edges edges : {Edges::torus, Edges::box}) {
    detail::ReferenceGrid reference = random_grid({edges == Edges::box ? 380 : 381, 200}, edges, 8, true);
    for (int32 y = 0; y < reference.walls.height; ++y) {
      for (int32 x = 0; x < reference.walls.width; ++x) {
        reference.walls(x, y) = 2 * x + y > 520;
        reference.values(x, y) *= reference.walls(x, y) ? 0 : 1;
      }
    }
    expect_plain_bits(reference, 9);
  }
}

TEST_F(Diffusion, ValuesOfEitherSignAroundTheCutoffEqualThePlainRule) {
  std::mt19937 random{1};
  for (const bool has_walls : {false, true}) {
    detail::ReferenceGrid reference = random_grid({45, 31}, Edges::torus, 8, has_walls);
    for (float& value : reference.values.cells)
      value = value == 0 ? 0 : std::ldexp(value - 0.5F, -93 - static_cast<int>(random() % 50));
    for (const int64 steps : {1, 8}) expect_plain_bits(reference, steps);
  }
}

TEST_F(Diffusion, TheCutoffStaysAndTheNumberBelowItVanishesAlsoAtAnEdge) {
  const float below = std::nextafter(0x1p-100F, 0.0F);
  for (const Edges edges : {Edges::torus, Edges::box}) {
    const PheromoneGrid grid{registry, {.width = 4, .height = 1, .edges = edges}};
    for (const int64 steps : {1, 2}) {
      grid.upload(std::vector{0x1p-100F, below, -0x1p-100F, -below});
      grid.run(steps);
      EXPECT_TRUE(detail::same_bits(grid.download().get().cells, {0x1p-100F, 0, -0x1p-100F, 0}));
    }
  }
}

TEST_F(Diffusion, ALongRunOfALargeGridEqualsAsManySingleSteps) {
  if (is_simulated()) GTEST_SKIP() << "too large to interpret";
  const int32 height = is_on_gpu() ? 4100 : 300;
  const std::vector<float> values = detail::random_values(4099, height, 1).cells;
  const Walls everywhere = detail::random_walls(4099, height, 0.1F, 2);
  for (const GridOptions& options : std::initializer_list<GridOptions>{
           {4099, height, 0.3F, 0.01F, Edges::torus},
           {4099, height, 0.3F, 0.01F, Edges::box},
           {4099, height, 0.3F, 0.01F, Edges::torus, 8, NeighborTable::walled(everywhere, Edges::torus)},
           {4099, height, 0.3F, 0.01F, Edges::box, 4, NeighborTable::walled(everywhere, Edges::box)}}) {
    const PheromoneGrid at_once{registry, options};
    const PheromoneGrid singly{registry, options};
    at_once.upload(values);
    singly.upload(values);
    at_once.run(17);
    for (int step = 0; step < 17; ++step) singly.step();
    EXPECT_EQ(at_once.summary().get(), singly.summary().get());
  }
}

}  // namespace
}  // namespace stigmo::test

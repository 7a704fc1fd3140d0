#include <cmath>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using detail::ReferenceGrid;
using testing::Each;
using testing::ElementsAre;

using Queries = Conformance;

constexpr Cell compass[] = {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

float plain_steepest(const ReferenceGrid& grid, Cell cell, float sign) {
  float heading = no_heading;
  float best = -INFINITY;
  for (int k = 0; k < 8; k += 8 / grid.neighbors) {
    Cell found;
    if (!grid.find_open(cell.x, cell.y, found) ||
        !grid.find_neighbor(cell, compass[k].x, compass[k].y, found))
      continue;
    if (sign * grid.values(found.x, found.y) <= best) continue;
    best = sign * grid.values(found.x, found.y);
    heading = 45.0F * static_cast<float>(k);
  }
  return heading;
}

Gradient plain_gradient(const ReferenceGrid& grid, Cell cell) {
  Gradient sum;
  for (const auto [dx, dy] : compass) {
    Cell found;
    if (!grid.find_open(cell.x, cell.y, found) || !grid.find_neighbor(cell, dx, dy, found)) found = cell;
    const float weighted = grid.values(found.x, found.y) * (dx * dy == 0 ? 0.25F : 0.125F);
    sum = {sum.x + static_cast<float>(dx) * weighted, sum.y + static_cast<float>(dy) * weighted};
  }
  return sum;
}

double plain_mean(const ReferenceGrid& grid, Cell cell, int radius) {
  double sum = 0;
  int count = 0;
  for (int y = cell.y - radius; y <= cell.y + radius; ++y) {
    for (int x = cell.x - radius; x <= cell.x + radius; ++x) {
      Cell found;
      if (!grid.find_open(x, y, found)) continue;
      sum += grid.values(found.x, found.y);
      ++count;
    }
  }
  return count == 0 ? 0 : sum / count;
}

void expect_plain_answers(const PheromoneGrid& grid, const ReferenceGrid& reference, int radius) {
  const auto uphill = grid.uphill_map().get();
  const auto downhill = grid.downhill_map().get();
  const auto gradient = grid.gradient_map().get();
  const auto mean = grid.window_mean_map(radius).get();
  std::vector<Position> everywhere;
  for (int y = 0; y < grid.height(); ++y) {
    for (int x = 0; x < grid.width(); ++x) {
      everywhere.emplace_back(x + 0.5, y + 0.5);
      ASSERT_EQ(uphill(x, y), plain_steepest(reference, {x, y}, 1));
      ASSERT_EQ(downhill(x, y), plain_steepest(reference, {x, y}, -1));
      ASSERT_EQ(gradient(x, y), plain_gradient(reference, {x, y}));
      ASSERT_NEAR(mean(x, y), plain_mean(reference, {x, y}, radius), 1e-6);
    }
  }
  EXPECT_EQ(grid.uphill(everywhere).get(), uphill.cells);
  EXPECT_EQ(grid.downhill(everywhere).get(), downhill.cells);
  EXPECT_EQ(grid.gradient(everywhere).get(), gradient.cells);
  EXPECT_EQ(grid.window_mean(everywhere, radius).get(), mean.cells);
}

TEST_F(Queries, EqualPlainLoopsOnRandomGrids) {
  for (int seed = 0; seed < 48; ++seed) {
    SCOPED_TRACE(seed);
    const int width = 1 + seed * 7 % 11;
    const int height = 1 + seed * 3 % 7;
    ReferenceGrid reference{detail::random_values(width, height, seed), 0, 0, all_edges[seed % 4],
                            seed / 4 % 2 ? 4 : 8};
    // Few distinct values, so that there are ties and sums are exact.
    for (float& value : reference.values.cells) value = std::floor(4 * value);
    if (seed % 3 != 0) reference.walls = detail::random_walls(width, height, 0.3F, seed);
    const PheromoneGrid grid = grid_like(reference);
    reference.values = grid.download().get();
    expect_plain_answers(grid, reference, seed % 5);
  }
}

TEST_F(Queries, GiveTheBitsOfTheCpu) {
  Registry cpu{"cpu"};
  const GridOptions options{.table =
                                NeighborTable::walled(detail::random_walls(33, 17, 0.1F, 1), Edges::wrap_y)};
  auto values = detail::random_values(33, 17, 2).cells;
  for (float& value : values) value *= 360;
  const PheromoneGrid here{registry, options};
  const PheromoneGrid there{cpu, options};
  here.upload(values);
  there.upload(values);
  EXPECT_EQ(here.gradient_map().get(), there.gradient_map().get());
  EXPECT_EQ(here.window_mean_map(3).get(), there.window_mean_map(3).get());
  EXPECT_EQ(here.circular_mean_map(2).get(), there.circular_mean_map(2).get());
  here.fill(1);
  there.fill(1);
  EXPECT_EQ(here.downhill_map({5}).get(), there.downhill_map({5}).get());
}

TEST_F(Queries, AFlatFieldHasNoGradientAndIsItsOwnMean) {
  const PheromoneGrid grid{registry, {.width = 9, .height = 4, .edges = Edges::box}};
  grid.fill(0.1F);
  EXPECT_THAT(grid.gradient_map().get().cells, Each(Gradient{0, 0}));
  EXPECT_THAT(grid.window_mean_map(3).get().cells, Each(0.1F));
}

TEST_F(Queries, SeededTiesAreEvenAmongTheEqualsAndRepeatable) {
  const PheromoneGrid grid{registry, {3, 3}};
  grid.upload({5, 1, 1, 1, 9, 5, 1, 5, 1});
  const std::vector<Position> crowd(3000, {1, 1});
  EXPECT_THAT(grid.uphill(crowd).get(), Each(0));
  const auto headings = grid.uphill(crowd, {42}).get();
  for (const float heading : {0.0F, 90.0F, 225.0F}) {
    EXPECT_NEAR(static_cast<double>(std::count(headings.begin(), headings.end(), heading)), 1000, 100);
  }
  EXPECT_THAT(headings, Each(testing::AnyOf(0, 90, 225)));
  EXPECT_EQ(grid.uphill(crowd, {42}).get(), headings);
  EXPECT_NE(grid.uphill(crowd, {43}).get(), headings);
  EXPECT_THAT(grid.downhill_cell({{1, 1}}).get(), ElementsAre(Cell{2, 2}));
}

TEST_F(Queries, HeadingsAverageAroundTheCircleAndMayCancel) {
  const PheromoneGrid grid{registry, {.width = 6, .height = 1, .edges = Edges::box}};
  grid.upload({350, 30, 150, 270, 10, 190});
  EXPECT_THAT(grid.circular_mean({{0, 0}, {2, 0}, {5, 0}}, 1).get(),
              ElementsAre(testing::FloatNear(10, 1e-4F), no_heading, no_heading));
}

TEST_F(Queries, AMapOfMoreCellsThanOneLaunchAnswersIsWhole) {
  if (is_simulated()) GTEST_SKIP() << "too many cells to interpret";
  const ReferenceGrid reference{detail::random_values(2051, 2049, 1)};
  const auto uphill = grid_like(reference).uphill_map().get();
  for (int y = 0; y < 2049; y += 8) {
    for (int x = 0; x < 2051; x += 41) ASSERT_EQ(uphill(x, y), plain_steepest(reference, {x, y}, 1));
  }
}

}  // namespace
}  // namespace stigmo::test

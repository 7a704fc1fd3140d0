#include <cmath>
#include <numbers>
#include <random>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using testing::ElementsAre;

using Tables = Conformance;
using Adjacency = std::vector<std::vector<int32>>;

std::vector<float> plain_run(const Adjacency& neighbors, std::vector<float> values, int steps) {
  std::size_t degree = 1;
  for (const auto& list : neighbors) degree = std::max(degree, list.size());
  for (int step = 0; step < steps; ++step) {
    const std::vector<float> old = values;
    for (std::size_t i = 0; i < old.size(); ++i) {
      float excess = 0;
      for (const int32 neighbor : neighbors[i]) excess += old[neighbor] - old[i];
      values[i] = std::fma(0.7F / static_cast<float>(degree), excess, old[i]);
      values[i] = std::fma(-0.02F, values[i], values[i]);
    }
  }
  return values;
}

void expect_plain_run(Registry& registry, const NeighborTable& table, const Adjacency& neighbors) {
  const PheromoneGrid grid{registry, {.diffusion = 0.7F, .evaporation = 0.02F, .table = table}};
  grid.upload(detail::random_values(table.width(), table.height(), 9).cells);
  const auto start = grid.download().get().cells;
  grid.run(11);
  EXPECT_TRUE(detail::same_bits(grid.download().get().cells, plain_run(neighbors, start, 11)));
}

/// Finds neighbors by geometry: one cell away at each multiple of 60 degrees.
Adjacency hexagon_neighbors(const detail::ReferenceGrid& grid) {
  Adjacency neighbors;
  for (int y = 0; y < grid.values.height; ++y) {
    for (int x = 0; x < grid.values.width; ++x) {
      auto& list = neighbors.emplace_back();
      Cell found;
      for (int k = 0; k < 6 && grid.find_open(x, y, found); ++k) {
        const double angle = k * std::numbers::pi / 3;
        const auto row = static_cast<int32>(y + std::lround(std::sin(angle)));
        const auto column =
            static_cast<int32>(std::lround(x + 0.5 * (y & 1) + std::cos(angle) - 0.5 * (row & 1)));
        if (grid.find_open(column, row, found)) list.push_back(found.y * grid.values.width + found.x);
      }
    }
  }
  return neighbors;
}

TEST_F(Tables, HexagonsDiffuseAsTheirGeometrySays) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const int width = 1 + seed * 5 % 9;
    const int height = 2 + 2 * (seed % 3);
    const detail::ReferenceGrid plain{
        .values = {width, height},
        .edges = all_edges[seed % 4],
        .walls = detail::random_walls(width, height, seed < 12 ? 0 : 0.3F, seed)};
    const auto table = seed < 12 ? NeighborTable::hexagonal(width, height, plain.edges)
                                 : NeighborTable::walled_hexagonal(plain.walls, plain.edges);
    expect_plain_run(registry, table, hexagon_neighbors(plain));
  }
}

TEST_F(Tables, AHexagonsHeadingsAreMultiplesOfSixtyDegrees) {
  const PheromoneGrid grid{registry, {.table = NeighborTable::hexagonal(4, 3, Edges::box)}};
  grid.set({{1, 1}}, {1});
  EXPECT_THAT(grid.uphill({{0, 1}, {1, 0}, {2, 0}, {2, 1}, {2, 2}, {1, 2}}).get(),
              ElementsAre(0, 60, 120, 180, 240, 300));
  EXPECT_THAT([&] { grid.gradient_map(); }, IsRefusedWith("square cells"));
}

TEST_F(Tables, AUsersOwnAdjacencyIsSummedInItsOwnOrder) {
  std::mt19937 random{3};
  Adjacency neighbors(300);
  for (auto& list : neighbors) {
    list.resize(random() % 9);
    for (int32& node : list) node = static_cast<int32>(random() % 300);
  }
  expect_plain_run(registry, NeighborTable::adjacency(neighbors), neighbors);
  expect_plain_run(registry, NeighborTable::graph(2, {}), {{}, {}});
}

TEST_F(Tables, AnEdgeListCountsEachLinkOnceBothWays) {
  const auto table = NeighborTable::graph(5, {{2, 0}, {0, 1}, {1, 0}, {3, 3}, {0, 3}});
  EXPECT_EQ(table, NeighborTable::adjacency({{1, 2, 3}, {0}, {0}, {0}, {}}));
  const PheromoneGrid grid{registry, {.diffusion = 0.75F, .table = table}};
  grid.upload({8, 0, 0, 4, 5});
  grid.step();
  EXPECT_THAT(grid.download().get().cells, ElementsAre(3, 2, 2, 5, 5));
  EXPECT_THAT(grid.uphill_cell({{0, 0}, {4, 0}}).get(), ElementsAre(Cell{3, 0}, Cell{4, 0}));
  EXPECT_THAT([&] { grid.uphill_map(); }, IsRefusedWith("uphill_cell"));
}

TEST_F(Tables, GridsWithEqualWallsShareOneByteACell) {
  Registry one{engine.name()};
  const auto in_use = [&] {
    one.engine().trim();
    return one.engine().memory().in_use;
  };
  const auto walled = [&](uint64 seed) {
    return PheromoneGrid{one, {.table = NeighborTable::walled(detail::random_walls(64, 64, 0.1F, seed))}};
  };
  std::vector<PheromoneGrid> grids{{one, {64, 64}}};
  EXPECT_EQ(in_use(), 8 * 4096);
  grids.insert(grids.end(), {walled(1), walled(1)});
  EXPECT_EQ(in_use(), (3 * 8 + 1) * 4096);
  grids.push_back(walled(2));
  EXPECT_EQ(in_use(), (4 * 8 + 2) * 4096);
  grids.clear();
  EXPECT_EQ(in_use(), 0);
}

TEST_F(Tables, AreFoundByNameUntilFreeAllAndAreBuiltAgainAfterIt) {
  const auto ring = NeighborTable::graph(3, {{0, 1}, {1, 2}, {2, 0}});
  ring.add_to(registry, "ring");
  ring.add_to(registry, "ring");
  EXPECT_EQ(NeighborTable::find(registry, "ring"), ring);
  EXPECT_FALSE(NeighborTable::find(registry, "other"));
  EXPECT_THAT([&] { NeighborTable::hexagonal(2, 2).add_to(registry, "ring"); },
              IsRefusedWith("different", "ring"));

  expect_plain_run(registry, ring, {{1, 2}, {0, 2}, {0, 1}});
  registry.free_all();
  EXPECT_FALSE(NeighborTable::find(registry, "ring"));
  expect_plain_run(registry, ring, {{1, 2}, {0, 2}, {0, 1}});
}

TEST(Table, RefusesWhatDescribesNoGrid) {
  EXPECT_THAT([] { NeighborTable::hexagonal(4, 3); }, IsRefusedWith("even height"));
  EXPECT_THAT([] { NeighborTable::graph(3, {{0, 3}}); }, IsRefusedWith("node 3", "0 to 2"));
  EXPECT_THAT([] { NeighborTable::walled({2, 2, {1}}); }, IsRefusedWith("1 values"));
}

}  // namespace
}  // namespace stigmo::test

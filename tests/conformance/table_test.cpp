#include <cmath>
#include <map>
#include <numbers>
#include <random>
#include <stigmo/objects/world.hpp>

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

/// A seeded graph with a hub, weights over six orders of magnitude, some of 0, and a node without links.
struct WeightedGraph {
  explicit WeightedGraph(uint32 seed) {
    std::mt19937 random{seed};
    std::vector<Link> links;
    std::vector<float> weights;
    for (int32 i = 0; i < 600; ++i) {
      const Link link{i % 5 == 0 ? 0 : static_cast<int32>(random() % 200),
                      static_cast<int32>(random() % 200)};
      if (link.from == link.to || neighbors[link.from].contains(link.to)) continue;
      const float weight = std::ldexp(static_cast<float>(random() % 30), static_cast<int>(random() % 16));
      links.push_back(link);
      weights.push_back(neighbors[link.from][link.to] = neighbors[link.to][link.from] = weight);
      largest = std::max(largest, weight);
    }
    table = NeighborTable::weighted_graph(std::ssize(neighbors), links, weights);
  }

  std::vector<float> plain_run(std::vector<float> values, int steps) const {
    double degree = 0;
    for (const auto& list : neighbors) {
      double sum = 0;
      for (const auto& [node, weight] : list) sum += weight / largest;
      degree = std::max(degree, sum);
    }
    for (int step = 0; step < steps; ++step) {
      const std::vector<float> old = values;
      for (std::size_t i = 0; i < old.size(); ++i) {
        float excess = 0;
        for (const auto& [node, weight] : neighbors[i])
          excess = std::fma(weight / largest, old[node] - old[i], excess);
        values[i] = std::fma(0.7F / static_cast<float>(degree), excess, old[i]);
        values[i] = std::fma(-0.02F, values[i], values[i]);
      }
    }
    return values;
  }

  std::vector<std::map<int32, float>> neighbors{201};
  float largest = 0;
  NeighborTable table;
};

TEST_F(Tables, WeightedGraphsDiffuseAsThePlainLoopDoesInGridsAndWorldsThatAreQueuedTogether) {
  Registry one{engine.name()};
  const WeightedGraph graphs[] = {WeightedGraph{1}, WeightedGraph{2}, WeightedGraph{3}};
  const std::vector<float> start = ramp(201);
  std::vector<PheromoneGrid> grids;
  std::vector<World> worlds;
  for (const WeightedGraph& graph : graphs) {
    grids.push_back({one, {.diffusion = 0.7F, .evaporation = 0.02F, .table = graph.table}});
    grids.back().upload(start);
    worlds.push_back({one, {.table = graph.table}});
    worlds.back().add_field("heat", {.diffusion = 0.7F, .evaporation = 0.02F}).upload(start);
  }
  Gate gate{one.engine()};
  for (const PheromoneGrid& grid : grids) grid.run(11);
  for (const World& world : worlds) world.run(11);
  gate.open();
  for (std::size_t i = 0; i < grids.size(); ++i) {
    const std::vector<float> expected = graphs[i].plain_run(start, 11);
    EXPECT_TRUE(detail::same_bits(grids[i].download().get().cells, expected)) << i;
    EXPECT_TRUE(detail::same_bits(worlds[i].field("heat").download().get().cells, expected)) << i;
  }
}

TEST_F(Tables, WeightedDiffusionKeepsTheTotalAndTheRangeAtTheHighestRate) {
  const PheromoneGrid grid{registry, {.diffusion = 1, .table = WeightedGraph{4}.table}};
  grid.upload(ramp(201));
  grid.run(is_simulated() ? 20 : 2000);
  const FieldSummary after = grid.summary().get();
  EXPECT_NEAR(after.sum, 201 * 202 / 2.0, 0.2);
  EXPECT_GE(after.min, 1);
  EXPECT_EQ(after.max, 201);

  const PheromoneGrid huge{
      registry,
      {.diffusion = 0.5F, .table = NeighborTable::weighted_graph(3, {{0, 1}, {0, 2}}, {0x3p126F, 0x1p126F})}};
  huge.upload({0x8p95F, 0, 0});
  huge.step();
  EXPECT_THAT(huge.download().get().cells,
              testing::Pointwise(testing::FloatEq(), {0x4p95F, 0x3p95F, 0x1p95F}));
}

TEST(Table, WeightedGraphsAreEqualIfTheRatiosOfTheirWeightsAre) {
  const auto path = [](float first, float second) {
    return NeighborTable::weighted_graph(3, {{0, 1}, {2, 1}}, {first, second});
  };
  EXPECT_EQ(path(1, 2), path(3, 6));
  EXPECT_NE(path(1, 2), path(2, 1));
  EXPECT_EQ(path(5, 5), NeighborTable::graph(3, {{0, 1}, {1, 2}}));
  EXPECT_THAT([&] { path(1, -2); }, IsRefusedWith("weight 1 is -2"));
  EXPECT_THAT([&] { path(NAN, 1); }, IsRefusedWith("weight 0 is nan"));
  EXPECT_THAT([] { NeighborTable::weighted_graph(2, {{0, 1}}, {1, 2}); }, IsRefusedWith("2 weights"));
  EXPECT_THAT([] { NeighborTable::weighted_graph(2, {{0, 1}, {1, 0}}, {1, 2}); },
              IsRefusedWith("two weights"));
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

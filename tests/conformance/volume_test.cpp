// Volumes: their steps against the documented formula, their calls at positions, and agents in them.
#include <fmt/format.h>

#include <set>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/volume.hpp>

#include "conformance/encounter_rules.hpp"
#include "conformance/volume_rules.hpp"
#include "support/conformance.hpp"

namespace volume_test {

using namespace stigmo;
using test::Fails;
using testing::ElementsAre;

/// Random values, with 0 in the walls.
struct PlainVolume {
  PlainVolume(Cell3 size, Edges joined, bool has_walls)
      : values{detail::random_values(size.x, size.y * size.z, 1)}, edges{joined} {
    values.height = size.y;
    values.depth = size.z;
    if (!has_walls) return;
    walls = {size.x, size.y, detail::random_walls(size.x, size.y * size.z, 0.2F, 2).cells, size.z};
    for (std::size_t i = 0; i < walls.cells.size(); ++i) values.cells[i] *= walls.cells[i] == 0 ? 1 : 0;
  }

  GridOptions options(bool split = false) const {
    return {.width = values.width,
            .height = values.height,
            .diffusion = 0.7F,
            .evaporation = 0.02F,
            .edges = edges,
            .table = walls.cells.empty() ? NeighborTable{} : NeighborTable::walled(walls, edges),
            .split = split,
            .depth = values.depth};
  }

  /// Nothing for a wall, and beyond a closed face.
  std::optional<Cell3> open_cell(Cell3 cell) const {
    const auto fold = [](int32& at, int32 length, bool wraps) {
      if (wraps) at = (at % length + length) % length;
      return at >= 0 && at < length;
    };
    const bool exists = fold(cell.x, values.width, edges == Edges::torus || edges == Edges::wrap_x) &&
                        fold(cell.y, values.height, edges == Edges::torus || edges == Edges::wrap_y) &&
                        fold(cell.z, values.depth, edges == Edges::torus);
    return exists && (walls.cells.empty() || walls(cell.x, cell.y, cell.z) == 0) ? std::optional{cell}
                                                                                 : std::nullopt;
  }
  float at(Cell3 cell) const { return values(cell.x, cell.y, cell.z); }
  float beside(Cell3 cell, int32 dx, int32 dy, int32 dz) const {
    return at(open_cell({cell.x + dx, cell.y + dy, cell.z + dz}).value_or(cell));
  }

  std::vector<Cell3> open_cells() const {
    std::vector<Cell3> cells;
    for (int32 i = 0; i < std::ssize(values.cells); ++i) {
      if (const auto cell = open_cell(
              {i % values.width, i / values.width % values.height, i / values.width / values.height}))
        cells.push_back(*cell);
    }
    return cells;
  }

  void step() {
    Raster<float> next = values;
    for (const Cell3 cell : open_cells()) {
      const auto pair = [&](int32 dx, int32 dy, int32 dz) {
        return beside(cell, -dx, -dy, -dz) + beside(cell, dx, dy, dz);
      };
      const float mixed = std::fma(
          0.7F / 6, std::fma(-6.0F, at(cell), (pair(1, 0, 0) + pair(0, 1, 0)) + pair(0, 0, 1)), at(cell));
      next(cell.x, cell.y, cell.z) = std::fma(-0.02F, mixed, mixed);
    }
    values = next;
  }

  Raster<float> values;
  Edges edges;
  Walls walls;
};

class VolumeTest : public test::Conformance {
 protected:
  static PheromoneGrid grid_of(Registry& host, const PlainVolume& plain, bool split = false) {
    const PheromoneGrid grid{host, plain.options(split)};
    grid.upload(plain.values.cells);
    return grid;
  }

  static SpawnOptions at(std::vector<float> x, std::vector<float> y, std::vector<float> z) {
    return {.agents = {.x = std::move(x), .y = std::move(y), .z = std::move(z)}};
  }

  Registry three{fmt::format("{0},{0},{0}", engine.info().name)};
};

TEST_F(VolumeTest, StepsFollowTheFormulaOnEveryShapeWholeOrSplit) {
  std::vector<Cell3> sizes{{1, 1, 1}, {2, 3, 2}, {8, 1, 13}, {7, 5, 11}};
  // Several tiles along each axis, with a last one that ends within a lane's cells, at its end, or in the
  // margin.
  if (!is_simulated()) sizes.insert(sizes.end(), {{241, 90, 9}, {244, 7, 60}, {122, 131, 4}, {1100, 40, 5}});
  for (const Cell3 size : sizes) {
    for (int variant = 0; variant < 8; variant += is_simulated() || (size.x > 100 && !is_on_gpu()) ? 3 : 1) {
      SCOPED_TRACE(fmt::format("{} x {} x {}, variant {}", size.x, size.y, size.z, variant));
      PlainVolume plain{size, test::all_edges[variant % 4], variant >= 4};
      const PheromoneGrid grids[] = {grid_of(registry, plain), grid_of(three, plain, true)};
      for (const int steps : {1, 5}) {
        for (int step = 0; step < steps; ++step) plain.step();
        for (const PheromoneGrid& grid : grids) {
          grid.run(steps);
          ASSERT_TRUE(grid.download().get() == plain.values) << steps << " steps, split " << grid.is_split();
        }
      }
    }
  }
}

TEST_F(VolumeTest, QueriesAreThoseOfTheSixNeighborsAndTheCube) {
  for (const auto& [edges, split] : {std::pair{Edges::torus, true}, {Edges::wrap_y, false}}) {
    const PlainVolume plain{{5, 4, 7}, edges, true};
    const Volume volume{grid_of(split ? three : registry, plain, split)};
    const std::vector<Cell3> cells = plain.open_cells();
    std::vector<Position3> positions;
    positions.reserve(cells.size());
    for (const auto [x, y, z] : cells) positions.push_back({x + 0.5, y - 4.0, z + 0.99});
    const auto values = volume.get(positions).get();
    const auto uphill = volume.uphill_cell(positions).get();
    const auto gradients = volume.gradient(positions).get();
    const auto means = volume.window_mean(positions, 2).get();
    const auto gradient_map = volume.gradient_map().get();
    const auto mean_map = volume.window_mean_map(2).get();
    for (std::size_t i = 0; const Cell3 cell : cells) {
      double sum = 0;
      int count = 0;
      std::optional<Cell3> highest;
      for (int k = 0; k < 125; ++k) {
        const Cell3 by{k % 5 - 2, k / 5 % 5 - 2, k / 25 - 2};
        const auto other = plain.open_cell({cell.x + by.x, cell.y + by.y, cell.z + by.z});
        if (!other) continue;
        sum += plain.at(*other);
        ++count;
        if (std::abs(by.x) + std::abs(by.y) + std::abs(by.z) == 1 &&
            (!highest || plain.at(*other) > plain.at(*highest)))
          highest = other;
      }
      const auto slope = [&](int32 dx, int32 dy, int32 dz) {
        return (plain.beside(cell, dx, dy, dz) - plain.beside(cell, -dx, -dy, -dz)) / 2;
      };
      EXPECT_EQ(values[i], plain.at(cell));
      EXPECT_EQ(uphill[i], highest.value_or(cell));
      EXPECT_EQ(gradients[i], (Gradient3{slope(1, 0, 0), slope(0, 1, 0), slope(0, 0, 1)}));
      EXPECT_EQ(gradients[i], gradient_map(cell.x, cell.y, cell.z));
      EXPECT_NEAR(means[i], sum / count, 1e-5);
      EXPECT_EQ(means[i++], mean_map(cell.x, cell.y, cell.z));
    }
  }
}

TEST_F(VolumeTest, BoxesAndPositionsReachTheirCellsAcrossSlabs) {
  const PheromoneGrid grid{three, {.width = 3, .height = 4, .edges = Edges::box, .split = true, .depth = 6}};
  const Volume volume{grid};
  volume.upload(test::ramp(2 * 1 * 4), {1, 2, 1, 2, 1, 4});
  volume.deposit({{1.5, 2.5, 1.5}, {1, 2, 1}, {0, 0, 5.9}}, 10);
  volume.set({{2, 2, 4}}, {-1.0F});
  EXPECT_THAT(volume.download({1, 2, 0, 2, 1, 6}).get().cells,
              ElementsAre(0, 0, 21, 2, 3, 4, 5, 6, 7, -1, 0, 0));
  EXPECT_EQ(grid.download().get()(0, 0, 5), 10);
  EXPECT_THAT([&] { volume.get({{0, 0, 6}}); }, Fails<InputError>("(0, 0, 6)", "closed face", "3 × 4 × 6"));
  EXPECT_THAT([&] { volume.download({0, 0, 3, 1, 1, 4}); }, Fails<InputError>("does not lie within"));
  EXPECT_THAT([&] { volume.upload({NAN}, {1, 2, 3, 1, 1, 1}); }, Fails<InputError>("cell (1, 2, 3)"));
  EXPECT_THAT([&] { grid.deposit({{0, 0}}, 1); }, Fails<InputError>("is a volume", "stigmo::Volume"));
  EXPECT_THAT([&] { grid.uphill_map(); }, Fails<InputError>("is a volume"));
  EXPECT_THAT([&] { Volume(PheromoneGrid{registry, {2, 2}}); }, Fails<InputError>("is a plane"));
  EXPECT_THAT([&] { grid.set_walls({3, 24, std::vector<uint8>(72)}); },
              Fails<InputError>("3 × 24 cells", "3 × 4 × 6"));
  EXPECT_THAT([&] { PheromoneGrid(registry, {.width = 2, .height = 1 << 20, .depth = 1 << 11}); },
              Fails<InputError>("2^30"));
}

TEST_F(VolumeTest, AgentsMoveAndSenseAlongZAndStopAtWallsAndFaces) {
  Walls walls{3, 3, std::vector<uint8>(3 * 3 * 8), 8};
  walls(1, 1, 4) = 1;
  const World world{registry,
                    {.table = NeighborTable::walled(walls, Edges::box), .cell_size = 20, .dt = 0.5}};
  const WorldField ground = world.add_field("ground");
  ground.upload(test::ramp(3 * 3 * 8));
  SpawnOptions options = at({0.5F, 1.5F, 0.5F}, {1.5F, 1.5F, 0.5F}, {1.5F, 3.5F, 6.5F});
  options.every = 4;
  const Population sounders =
      world.spawn<probes::Sounder>("sounders", options, {.ground = ground, .by = {0.25F, 0, 2}});
  const Population climbers = world.spawn<probes::Sounder>("climbers", at({0.5F}, {0.5F}, {0.5F}),
                                                           {.ground = ground, .climbs = true});
  world.run(4);
  const AgentTable table = sounders.download().get();
  EXPECT_THAT(table.z, ElementsAre(3.5F, 3.5F, 6.5F));
  EXPECT_THAT(table["has_moved"], ElementsAre(1, 0, 0));
  EXPECT_THAT(table["ahead"], ElementsAre(31, 50, 0));
  EXPECT_THAT(table["slopes[2]"], ElementsAre(9, 4.5, 9));
  EXPECT_THAT(table["uphill"], testing::Each(90));
  EXPECT_THAT((std::array{table["units[0]"][0], table["units[1]"][0], table["units[2]"][0]}),
              ElementsAre(20, 0.5, 2));
  EXPECT_THAT(climbers.download().get().z, ElementsAre(4.5F));
  sounders.set({{"by[2]", 4.5}});
  EXPECT_THAT([&] { world.step().get(); }, Fails<RuleError>("past its reach", "at (0.75, 1.5, 3.5)"));
}

TEST_F(VolumeTest, NoPathLeadsThroughASlantedWall) {
  Walls walls{6, 6, {}, 6};
  for (int i = 0; i < 6 * 6 * 6; ++i) walls.cells.push_back(i % 6 + i / 6 % 6 + i / 36 == 7 ? 1 : 0);
  const World world{registry, {.table = NeighborTable::walled(walls, Edges::box)}};
  const Population sounders =
      world.spawn<probes::Sounder>("sounders", at({2.5F, 0.5F}, {2.5F, 0.5F}, {2.5F, 0.5F}),
                                   {.ground = world.add_field("ground"), .by = {1, 1, 1}});
  world.step();
  EXPECT_THAT(sounders.download().get()["has_moved"], ElementsAre(0, 1));
}

TEST_F(VolumeTest, SlowAgentsKeepTheirSpeedAlongZWithFinePositions) {
  const World world{registry, {.width = 1, .height = 1, .fine_positions = true, .depth = 4096}};
  const Population slow = world.spawn<probes::Sounder>(
      "slow", at({0}, {0}, {4000}), {.ground = world.add_field("ground"), .by = {0, 0, 1e-4F}});
  world.run(20);
  const AgentTable table = slow.download().get();
  EXPECT_NEAR(table.z[0] + table["z_remainder"][0], 4000.002, 1e-6);
}

TEST_F(VolumeTest, SpawnedAgentsFillTheOpenCellsOfTheirBoxOnEverySlab) {
  const PlainVolume plain{{6, 5, 7}, Edges::box, true};
  const Box box{1, 2, 1, 4, 2, 5};
  std::set<std::tuple<int, int, int>> open;
  for (const auto [x, y, z] : plain.open_cells()) {
    if (x >= 1 && x < 5 && y >= 2 && y < 4 && z >= 1 && z < 6) open.emplace(x, y, z);
  }
  const World world{three, {.table = plain.options().table, .split = true}};
  const probes::Diver::Env env{.food = world.add_field("food"), .signal = world.field("food")};
  const AgentTable table =
      world.spawn<probes::Diver>("divers", {.count = std::ssize(open), .box = box}, env).download().get();
  std::set<std::tuple<int, int, int>> filled;
  for (std::size_t i = 0; i < table.size(); ++i) filled.emplace(table.x[i], table.y[i], table.z[i]);
  EXPECT_EQ(filled, open);
  EXPECT_THAT([&] { world.spawn<probes::Diver>("more", {.count = 1, .box = box}, env); },
              Fails<InputError>("do not fit"));
  EXPECT_THAT([&] { world.spawn<probes::Diver>("more", {.count = 1, .region = Rectangle{0, 0, 1, 1}}, env); },
              Fails<InputError>("a box"));
  EXPECT_THAT([&] { world.spawn<probes::Diver>("more", at({1}, {1}, {}), env); },
              Fails<InputError>("\"z\" has 0 values"));
}

TEST_F(VolumeTest, ACheckpointResumesOnAnotherLayoutAndFitsNoOtherShape) {
  const auto make = [](Registry& host, const WorldOptions& options) {
    const World world{host, options};
    world.add_field("food").fill(1);
    world.add_field("signal", {.physics = Physics{.diffusivity = 0.3}});
    world.spawn<probes::Diver>("divers", {.count = 30, .every = 3},
                               {.food = world.field("food"), .signal = world.field("signal")});
    return world;
  };
  const test::Scratch scratch;
  const World first = make(registry, {.width = 4, .height = 5, .fine_positions = true, .depth = 9});
  first.run(4);
  save_checkpoint(first, scratch / "saved");
  const World second =
      make(three, {.width = 4, .height = 5, .split = true, .fine_positions = true, .depth = 9});
  load_checkpoint(second, scratch / "saved");
  for (const World& world : {first, second}) world.run(6);
  EXPECT_EQ(first.snapshot().get(), second.snapshot().get());
  EXPECT_EQ(scratch.read("saved")[8], 3);
  EXPECT_THAT([&] { load_checkpoint(make(registry, {.width = 4, .height = 45}), scratch / "saved"); },
              Fails<InputError>("4 × 5 × 9 cells, not 4 × 45"));
}

}  // namespace volume_test

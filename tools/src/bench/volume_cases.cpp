// Diffusion in volumes, a physical field, and agents that see each other in three dimensions.
#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/buffer.hpp>

#include "bench/cases.hpp"
#include "bench/circle_rules.hpp"

namespace stigmo::bench {
namespace {

/// The side of a cube with `bench.scale` times the usual cells.
int64 cube_side(const Bench& bench, int64 gpu, int64 cpu, int64 small) {
  return std::llround(static_cast<double>(bench.size(gpu, cpu, small)) * std::cbrt(bench.scale));
}

/// Times `work`, which takes `steps` steps of a cube, against as many copies of one of its planes of values.
Row race_cube_copies(const Bench& bench, int64 side, const std::string& name, int64 steps,
                     const std::function<void()>& work) {
  const auto bytes = static_cast<double>(bench.single.objects().back().bytes);
  const int64 cells = side * side * side;
  const Buffer<float> from{bench.engine(), cells};
  const Buffer<float> to{bench.engine(), cells};
  from.upload(random_floats(cells, 2));
  const auto copies = [&] {
    for (int64 step = 0; step < steps; ++step) copy(from.view(), to.view());
    bench.engine().synchronize();
  };
  const Times times = bench.race(work, copies, 3).per(steps);
  return {fmt::format("{0}x{0}x{0} {1}", side, name),
          "a copy",
          times,
          false,
          {{"ns_per_cell", 1e6 * times.ms / static_cast<double>(cells)},
           {"bytes_per_cell", bytes / static_cast<double>(cells)}}};
}

/// Whether one step gives the bits of the documented formula, along the cube's diagonals.
bool steps_by_formula(const PheromoneGrid& grid, const GridOptions& options, const Walls& walls) {
  const Raster<float> before = grid.download().get();
  grid.step();
  const Raster<float> after = grid.download().get();
  const int32 side = before.width;
  for (int32 k = 0; k < side * side; ++k) {
    const int32 at[3] = {k % side, k / side, (k % side + k / side) % side};
    const auto is_wall = [&](const int32(&cell)[3]) {
      return !walls.cells.empty() && walls(cell[0], cell[1], cell[2]) != 0;
    };
    const float c = before(at[0], at[1], at[2]);
    const auto beside = [&](int32 axis, int32 by) {
      int32 next[3] = {at[0], at[1], at[2]};
      next[axis] = options.edges == Edges::torus ? (at[axis] + by + side) % side
                                                 : std::clamp(at[axis] + by, 0, side - 1);
      return is_wall(next) ? c : before(next[0], next[1], next[2]);
    };
    const auto pair = [&](int32 axis) { return beside(axis, -1) + beside(axis, 1); };
    const float mixed = fma(options.diffusion / 6, fma(-6, c, (pair(0) + pair(1)) + pair(2)), c);
    if (after(at[0], at[1], at[2]) != (is_wall(at) ? 0 : fma(-options.evaporation, mixed, mixed)))
      return false;
  }
  return true;
}

void add_volume_rows(const Bench& bench, int64 side, Edges edges, bool has_walls, const std::string& name,
                     Rows& rows) {
  const GridOptions options{
      .width = side, .height = side, .diffusion = 0.3F, .evaporation = 0.001F, .edges = edges, .depth = side};
  const PheromoneGrid grid{bench.single, options};
  const std::vector<float> start = random_floats(side * side * side, 1);
  Walls walls;
  if (has_walls) {
    walls = {grid.width(), grid.height(), {}, grid.depth()};
    for (const float draw : random_floats(std::ssize(start), 3)) walls.cells.push_back(draw < 0.1F ? 1 : 0);
    grid.set_walls(walls);
  }
  const int64 steps = bench.size(60, 12, 4);
  const auto step_singly = [&] {
    for (int64 step = 1; step < steps; ++step) grid.step();
    grid.step().get();
  };
  const auto run = [&] { grid.run(steps).get(); };
  const auto summary_after = [&](const std::function<void()>& work) {
    grid.upload(start);
    work();
    return grid.summary().get();
  };
  const bool checked =
      summary_after(step_singly) == summary_after(run) && steps_by_formula(grid, options, walls);
  rows.emplace_back(race_cube_copies(bench, side, name + ", single steps", steps, step_singly)).checked =
      checked;
  rows.emplace_back(race_cube_copies(bench, side, name + ", a step of a run", steps, run)).checked = checked;
}

Row race_oxygen(const Bench& bench, const std::string& name, double dt, const Physics& physics) {
  const auto make = [&](Registry& on, int64 side) {
    const World world{
        on, {.width = side, .height = side, .edges = Edges::box, .depth = side, .cell_size = 20, .dt = dt}};
    world.add_field("oxygen", {.physics = physics}).upload(random_floats(side * side * side, 1));
    return world;
  };
  const int64 side = cube_side(bench, 512, 128, 12);
  const int64 steps = dt > 0.01 ? 1 : bench.size(10, 3, 2);
  const World world = make(bench.single, side);
  const double first = world.summary().get().fields[0].sum;
  Row row = race_cube_copies(bench, side, name, steps, [&] { world.run(steps).get(); });
  const WorldSummary last = world.summary().get();
  const double left = first * std::exp(-physics.decay * dt * static_cast<double>(last.steps));
  row.checked = (physics.boundary.all || std::abs(last.fields[0].sum / left - 1) < 1e-3) &&
                bench.agrees_with_cpu(2, [&](Registry& on) { return make(on, min<int64>(side, 50)); });
  return row;
}

/// Whether some agents have moved in their first step as a search of all pairs would move them.
bool moves_as_all_pairs(const World& world) {
  const AgentTable before = world.populations()[0].download().get();
  world.step();
  const AgentTable after = world.populations()[0].download().get();
  for (std::size_t agent = 0; agent < before.size(); agent += before.size() / 20) {
    double sum = 0;
    double count = 0;
    for (std::size_t other = 0; other < before.size(); ++other) {
      const float dz = before.z[other] - before.z[agent];
      const float distance =
          std::hypot(before.x[other] - before.x[agent], before.y[other] - before.y[agent], dz);
      if (distance == 0 || distance >= Circle::radius) continue;
      sum += Circle::pull(distance) * dz;
      ++count;
    }
    if (std::abs(after.z[agent] - before.z[agent] - sum / max(count, 1.0)) > 2e-4) return false;
  }
  return true;
}

}  // namespace

Rows volume_case(const Bench& bench) {
  const int64 side = cube_side(bench, 512, 192, 12);
  Rows rows;
  add_volume_rows(bench, side, Edges::torus, false, "torus", rows);
  add_volume_rows(bench, side, Edges::box, false, "box", rows);
  add_volume_rows(bench, side - 1, Edges::torus, false, "torus", rows);
  add_volume_rows(bench, side, Edges::torus, true, "10% walls", rows);
  return rows;
}

Rows oxygen_case(const Bench& bench) {
  const Physics oxygen{.diffusivity = 1e5, .decay = 0.1};
  Physics held = oxygen;
  held.boundary.all = 38;
  Physics blown = oxygen;
  blown.wind = {500.0, 300.0, 100.0};
  return {race_oxygen(bench, "15 times the explicit limit", 0.01, oxygen),
          race_oxygen(bench, "with fixed faces", 0.01, held), race_oxygen(bench, "with wind", 0.01, blown),
          race_oxygen(bench, "100 times the limit", 0.2 / 3, oxygen),
          race_oxygen(bench, "1,600 times the limit", 3.2 / 3, oxygen)};
}

Rows circles_3d_case(const Bench& bench) {
  const int64 side = cube_side(bench, 100, 32, 6);
  const int64 steps = bench.size(200, 50, 2);
  // The margin is so wide that no agent reaches a face.
  constexpr int64 margin = 8;
  const int64 outer = side + 2 * margin;
  const auto make = [&](Registry& on) {
    const World world{on, {.width = outer, .height = outer, .edges = Edges::box, .seed = 1, .depth = outer}};
    world.spawn<Circle>(
        "circles", {.count = side * side * side, .box = Box{margin, margin, margin, side, side, side}}, {});
    return world;
  };
  const auto make_plane = [&](Registry& on) {
    const int64 plane_side = std::llround(std::pow(side, 1.5));
    const World world{on, {.width = plane_side, .height = plane_side, .seed = 1}};
    world.spawn<Circle>("circles", side * side * side, {});
    return world;
  };
  const auto time_afresh = [&](const World& world) {
    world.summary().get();
    return milliseconds_of([&] { world.run(steps).get(); }) / static_cast<double>(steps);
  };
  Times fastest{HUGE_VAL, HUGE_VAL};
  for (int round = 0; round < 3; ++round)
    fastest = {min(fastest.ms, time_afresh(make(bench.single))),
               min(fastest.baseline_ms, time_afresh(make_plane(bench.single)))};
  return {{fmt::format("{0}x{0}x{0}, {1} agents, {2} steps", outer, side * side * side, steps),
           "as many in a plane", fastest,
           moves_as_all_pairs(make(bench.single)) && bench.agrees_with_cpu(3, make)}};
}

}  // namespace stigmo::bench

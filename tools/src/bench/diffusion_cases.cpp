#include <fmt/format.h>

#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/launch.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "bench/bare_device.hpp"
#include "bench/baseline_kernels.hpp"
#include "bench/cases.hpp"
#include "bench/plain_loop.hpp"

namespace stigmo::bench {
namespace {

GridOptions square_grid(int64 side, Edges edges = Edges::torus) {
  return {.width = side, .height = side, .diffusion = 0.3F, .evaporation = 0.01F, .edges = edges};
}

/// 32 × 32 rooms, each with a thin wall either on its left or at its top.
Walls maze_walls(int64 side) {
  const int64 room = max<int64>(side / 32, 4);
  const int64 thickness = max<int64>(room / 64, 1);
  const int64 rooms = side / room + 1;
  const std::vector<float> draws = random_floats(rooms * rooms, 3);
  Walls walls{static_cast<int32>(side), static_cast<int32>(side), std::vector<uint8>(side * side)};
#pragma omp parallel for
  for (int64 y = 0; y < side; ++y) {
    for (int64 x = 0; x < side; ++x)
      walls(x, y) = (draws[y / room * rooms + x / room] < 0.5F ? x : y) % room < thickness;
  }
  return walls;
}

/// A grid of random values below `largest`, and what it is measured against.
class GridTrial {
 public:
  GridTrial(const Bench& bench, const GridOptions& options, Walls walls = {}, float largest = 1)
      : bench_{bench}, options_{options}, walls_{std::move(walls)}, grid_{bench.single, options} {
    if (!walls_.cells.empty()) grid_.set_walls(walls_);
    for (int64 i = 0; i < cells_; ++i) start_[i] *= !walls_.cells.empty() && walls_.cells[i] ? 0 : largest;
    grid_.upload(start_);
    bench.engine().synchronize();
  }

  Row time_single_steps(const std::string& name) {
    const int64 steps = bench_.size(200, 20, 2);
    Row row = against_baseline(name, steps, [&] { step_singly(steps); });
    row.checked = steps_like_the_plain_loop();
    return row;
  }

  Row time_run(const std::string& name) {
    const int64 steps = bench_.size(1000, 64, 15);
    Row row =
        against_baseline(fmt::format("{}, {} steps", name, steps), steps, [&] { grid_.run(steps).get(); });
    row.times = {row.times.ms * static_cast<double>(steps),
                 row.times.baseline_ms * static_cast<double>(steps)};
    grid_.upload(start_);
    grid_.run(steps);
    const FieldSummary at_once = grid_.summary().get();
    grid_.upload(start_);
    step_singly(steps);
    row.checked = grid_.summary().get() == at_once && steps_like_the_plain_loop();
    return row;
  }

  /// For a torus without walls.
  Row time_against_pointers() {
    Engine& engine = bench_.engine();
    const int64 steps = bench_.size(20, 3, 2);
    const Buffer<float> values{engine, cells_};
    const Buffer<float> next{engine, cells_};
    const Buffer<CellLinks> links{engine, cells_};
    launch(engine, link_cells_kernel, {options_.width, options_.height}, grid_.width(), values, links);
    values.upload(start_);
    grid_.upload(start_);
    const auto two_passes = [&] {
      for (int64 step = 0; step < steps; ++step) {
        launch(engine, step_through_links_kernel, {cells_}, rates_of(options_), values, links, next);
        launch(engine, copy_back_kernel, {cells_}, next, values);
      }
      engine.synchronize();
    };
    const Times times = bench_.race([&] { step_singly(steps); }, two_passes, 3).per(steps);
    return {describe("torus"), "two passes, 8 pointers a cell", times,
            values.download().get() == grid_.download().get().cells, rates(times)};
  }

 private:
  std::string describe(const std::string& name) const {
    return fmt::format("{}x{} {}", options_.width, options_.height, name);
  }

  std::vector<std::pair<std::string, double>> rates(Times step) const {
    return {{"gcells_per_s", giga_rate(cells_, step.ms)},
            {"baseline_gcells_per_s", giga_rate(cells_, step.baseline_ms)}};
  }

  void step_singly(int64 steps) const {
    for (int64 step = 1; step < steps; ++step) grid_.step();
    grid_.step().get();
  }

  /// Times are for one step. The baseline is the same whatever the grid's edges and walls.
  Row against_baseline(const std::string& name, int64 steps, const std::function<void()>& work) const {
    const auto bytes = static_cast<double>(bench_.engine().memory().in_use);
    const int64 repeats = min(steps, bench_.size(200, 20, 1));
    const Times raced = bench_.on_gpu() ? race_copies(repeats, work) : race_plain_loop(repeats, work);
    const Times times{raced.per(steps).ms, raced.per(repeats).baseline_ms};
    Row row{describe(name), bench_.on_gpu() ? "device copy" : threaded("plain loop"), times, false,
            rates(times)};
    row.details.emplace_back("bytes_per_cell", bytes / static_cast<double>(cells_));
    return row;
  }

  Times race_copies(int64 copies, const std::function<void()>& work) const {
    const Buffer<float> from{bench_.engine(), cells_};
    const Buffer<float> to{bench_.engine(), cells_};
    from.upload(start_).get();
    const auto bare = open_bare(bench_.engine().info());
    return bench_.race(
        work,
        [&] {
          for (int64 i = 0; i < copies; ++i)
            bare->copy(to.pointer(), from.pointer(), cells_ * int64{sizeof(float)});
          bare->synchronize();
        },
        3);
  }

  Times race_plain_loop(int64 steps, const std::function<void()>& work) const {
    std::vector<float> from = random_floats(cells_, 1);
    std::vector<float> to(cells_);
    return bench_.race(
        work,
        [&] {
          for (int64 step = 0; step < steps; ++step, from.swap(to))
            step_plainly(square_grid(options_.width), {}, from, to);
        },
        3);
  }

  bool steps_like_the_plain_loop() const {
    std::vector<float> expected(cells_);
    step_plainly(options_, walls_, start_, expected);
    grid_.upload(start_);
    grid_.step();
    return grid_.download().get().cells == expected;
  }

  const Bench& bench_;
  GridOptions options_;
  Walls walls_;
  PheromoneGrid grid_;
  int64 cells_ = options_.width * options_.height;
  std::vector<float> start_ = random_floats(cells_, 1);
};

int64 large_side(const Bench& bench) { return bench.side(8192, 4096, 48); }

Rows for_each_kind_of_grid(const Bench& bench, Row (GridTrial::*time)(const std::string&)) {
  const int64 side = large_side(bench);
  Rows rows;
  const auto add = [&](const std::string& name, const GridOptions& options, Walls walls = {},
                       float largest = 1) {
    rows.push_back((GridTrial{bench, options, std::move(walls), largest}.*time)(name));
  };
  GridOptions four_neighbors = square_grid(side);
  four_neighbors.neighbors = 4;
  add("torus", square_grid(side));
  add("10% walls", square_grid(side), scattered_walls(side));
  add("10% walls, 4 neighbors", four_neighbors, scattered_walls(side));
  add("maze", square_grid(side, Edges::box), maze_walls(side));
  add("box", square_grid(side, Edges::box));
  add("torus", square_grid(side - 1));
  // A CPU leaves out the cutoff where no value can reach it.
  if (!bench.on_gpu()) add("torus, faint", square_grid(side), {}, 0x1p-70F);
  add("torus", square_grid(side / 4));
  add("torus", square_grid(side / 8));
  add("maze", square_grid(side / 8, Edges::box), maze_walls(side / 8));
  add("torus", square_grid(side / 16));
  return rows;
}

/// Makes `count` grids, and gives the work of running them all.
std::function<void()> run_many(Registry& registry, std::vector<PheromoneGrid>& grids, int64 count, int64 side,
                               int64 steps) {
  for (int64 i = 0; i < count; ++i)
    grids.emplace_back(registry, square_grid(side)).upload(random_floats(side * side, i));
  return [&registry, &grids, steps] {
    for (const PheromoneGrid& grid : grids) grid.run(steps);
    registry.synchronize_all();
  };
}

}  // namespace

Rows step_case(const Bench& bench) {
  Rows rows = for_each_kind_of_grid(bench, &GridTrial::time_single_steps);
  rows.push_back(GridTrial{bench, square_grid(large_side(bench))}.time_against_pointers());
  return rows;
}

Rows run_case(const Bench& bench) {
  Rows rows = for_each_kind_of_grid(bench, &GridTrial::time_run);
  for (Row& row : runs_with_sources_and_stops(bench)) rows.push_back(std::move(row));
  return rows;
}

Rows spread_case(const Bench& bench) {
  const int64 count = bench.count(48, 24, 6);
  const int64 side = bench.size(2048, 512, 16);
  const int64 steps = bench.size(200, 64, 4);
  std::vector<PheromoneGrid> spread;
  std::vector<PheromoneGrid> together;
  const auto run_spread = run_many(bench.registry, spread, count, side, steps);
  Row row{fmt::format("{} grids of {}x{}, {} steps", count, side, side, steps), "all on the first engine",
          bench.race(run_spread, run_many(bench.single, together, count, side, steps), 3)};
  row.checked = std::equal(spread.begin(), spread.end(), together.begin(), [](const auto& a, const auto& b) {
    return a.summary().get() == b.summary().get();
  });
  row.details.emplace_back("gcells_per_s", giga_rate(count * side * side * steps, row.times.ms));
  for (std::size_t i = 0; i < bench.registry.engine_count(); ++i) {
    const auto is_here = [&](const PheromoneGrid& grid) {
      return &grid.engine() == &bench.registry.engine(i);
    };
    const auto grids = static_cast<double>(std::count_if(spread.begin(), spread.end(), is_here));
    row.details.emplace_back(fmt::format("engine_{}_share", i), grids / static_cast<double>(count));
  }
  add_activity(row, bench.registry, run_spread);
  return {row};
}

}  // namespace stigmo::bench

#include <fmt/format.h>

#include <stigmo/engine/buffer.hpp>
#include <stigmo/kernels/detail/diffusion/diffusion.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

/// The same grids in plain buffers, stepped by one task that launches the same kernel for each.
class LaunchAGrid {
 public:
  LaunchAGrid(Engine& engine, int64 count, int32 side)
      : engine_{engine}, planes_{engine, {side * side, count, 2}} {
    lattice_ = {side, side, side, Edges::torus, 8, nullptr};
  }

  View<float> values(int64 grid) const { return planes_.row(grid, current_); }

  void step(int64 ticks) {
    const Extent extent = planes_.extent();
    float* const planes[] = {planes_.pointer(), planes_.pointer() + extent.width * extent.height};
    const auto launch_all = [&](detail::Device& device) {
      for (int64 tick = 0; tick < ticks; ++tick, current_ ^= 1) {
        for (int64 at = 0; at < extent.width * extent.height; at += extent.width) {
          device.launch(detail::diffuse, {planes[current_] + at,
                                          planes[current_ ^ 1] + at,
                                          lattice_,
                                          {0.3F / 8, 0.01F},
                                          0,
                                          lattice_.height,
                                          1});
        }
      }
    };
    executor_of(engine_).submit({.uses_anything = true}, launch_all).get();
  }

 private:
  Engine& engine_;
  Buffer<float, 3> planes_;
  detail::Lattice lattice_{};
  int64 current_ = 0;
};

}  // namespace

Rows grids_case(const Bench& bench) {
  const int64 count = bench.count(1000, 1000, 6);
  const int64 side = bench.size(128, 128, 16);
  const int64 ticks = bench.size(50, 10, 2);
  LaunchAGrid plain{bench.engine(), count, static_cast<int32>(side)};
  std::vector<PheromoneGrid> grids;
  for (int64 i = 0; i < count; ++i) {
    const std::vector<float> values = random_floats(side * side, i);
    grids.emplace_back(bench.single, GridOptions{side, side, 0.3F, 0.01F}).upload(values);
    plain.values(i).upload(values);
  }
  const auto step_each = [&] {
    for (int64 tick = 0; tick < ticks; ++tick) {
      for (const PheromoneGrid& grid : grids) grid.step();
    }
    bench.engine().synchronize();
  };

  Row row{fmt::format("a tick of {} grids of {}x{}", count, side, side), "a launch a grid",
          bench.race(step_each, [&] { plain.step(ticks); }).per(ticks)};
  row.checked = true;
  for (int64 i = 0; i < count; ++i)
    row.checked &= grids[i].download().get().cells == plain.values(i).download().get();
  add_activity(row, bench.single, step_each);
  return {row};
}

}  // namespace stigmo::bench

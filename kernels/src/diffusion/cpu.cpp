// How a pass of diffusion is cut into parts for a CPU's threads, and each part into tiles.
#include "diffusion/cpu.hpp"

#include <algorithm>

namespace stigmo::detail {
namespace {

/// Where the `part`-th of `parts` equal pieces of [first, end) starts, on a multiple of `unit` from `first`.
int32 cut(int32 first, int32 end, int64 part, int64 parts, int32 unit) {
  return static_cast<int32>(min<int64>(end, first + round_up((end - first) * part / parts, unit)));
}

void walk_column_bands(const DiffusionPass& pass, Cell first, Cell end) {
  if (first.y >= end.y) return;
  const int64 column_bands = divide_up(end.x - first.x, cpu_column_band_width);
  for (int64 column_band = 0; column_band < column_bands; ++column_band) {
    const auto column = [&](int64 n) { return cut(first.x, end.x, n, column_bands, line_cells); };
    walk_tile_on_cpu(pass, {column(column_band), first.y}, {column(column_band + 1), end.y});
  }
}

/// Copying wide rows would cost a single step too much, so only the cells along the grid's edges go through
/// the TileCache.
void step_once(const DiffusionPass& pass, Cell first, Cell end) {
  const int32 left = max(first.x, line_cells);
  const int32 right = min(end.x, (pass.lattice.width - 1) & -line_cells);
  const int32 top = max(first.y, 1);
  const int32 bottom = top + ((min(end.y, pass.lattice.height - 1) - top) & -2);
  if (right - left < cpu_column_band_width / 2 || top >= bottom) return walk_column_bands(pass, first, end);

  walk_column_bands(pass, first, {end.x, top});
  constexpr int32 rows_in_cache = 14;
  for (int32 y = top; y < bottom; y += rows_in_cache) {
    const int32 end_row = min(y + rows_in_cache, bottom);
    step_interior(pass, {left, y}, {right, end_row});
    walk_column_bands(pass, {first.x, y}, {left, end_row});
    walk_column_bands(pass, {right, y}, {end.x, end_row});
  }
  walk_column_bands(pass, {first.x, bottom}, end);
}

/// Parts are bands of rows, which are cut into columns only when the grid is very wide.
int64 parts_in_row_band(const Lattice& lattice) {
  return divide_up(lattice.width, 8 * cpu_column_band_width);
}

}  // namespace

int64 plan_diffusion_on_cpu(const DiffusionPass& pass, int32 threads) {
  const int64 rows = pass.end_row - pass.first_row;
  if (rows <= 0) return 0;
  const int64 across = parts_in_row_band(pass.lattice);
  // A part should be worth waking a thread for. Several parts per thread even out the load, if they are much
  // larger than their margins.
  const int64 worthwhile = rows * round_up(pass.lattice.width, 64) * pass.steps / (1 << 17);
  const int64 each = std::clamp<int64>(rows * across / (int64{threads} * 64 * pass.steps), 1, 8);
  const int64 parts = threads == 1 ? 1 : min(worthwhile, threads * each);
  return across * std::clamp<int64>(divide_up(parts, across), 1, divide_up(rows, 2 * pass.steps));
}

void diffuse_on_cpu(const DiffusionPass& pass, int64 part, int64 parts) {
  if (pass.halted && *pass.halted) return;
  const int64 across = parts_in_row_band(pass.lattice);
  const auto corner = [&](int32 n) {
    return Cell{cut(0, pass.lattice.width, part % across + n, across, line_cells),
                cut(pass.first_row, pass.end_row, part / across + n, parts / across, 2)};
  };
  (pass.steps == 1 && !pass.tallies ? step_once : walk_column_bands)(pass, corner(0), corner(1));
}

}  // namespace stigmo::detail

// How a pass of diffusion is cut into tiles for a GPU. The host plans with it and the kernels follow it.
//
// A tile is some rows of a band of columns. The warp or block that takes a tile also computes a margin around
// it, which goes stale by one cell each step, so that tiles never exchange anything.
#pragma once

#include <stigmo/kernels/detail/diffusion/diffusion.hpp>

namespace stigmo::detail {

inline constexpr int32 lane_cells = 4;
inline constexpr int32 schedulers_in_multiprocessor = 4;

/// The single-step kernel (gpu_once.hpp): each warp takes a short tile.
inline constexpr int32 single_step_rows = 4;
inline constexpr int32 single_step_warps = schedulers_in_multiprocessor;  ///< in a block
inline constexpr int32 resident_single_steps = 8;  ///< blocks that a multiprocessor's registers must hold

/// The stack kernel (gpu_stack.hpp): a block holds a whole tile. A multiprocessor fits two such blocks, so
/// that one computes while the other loads.
inline constexpr int32 stacked_rows = 12;  ///< of each warp
inline constexpr int32 max_stacked_warps = 8;
inline constexpr int32 resident_stacks = 2;

/// The walk kernel (gpu_walk.hpp): a warp goes down a tall tile. A full block occupies a multiprocessor.
inline constexpr int32 walk_steps = max_steps_in_pass;
inline constexpr int32 max_walk_warps = 2 * schedulers_in_multiprocessor;

/// Lanes on either side of a warp that hold its margin.
constexpr int32 margin_lanes(int32 steps) { return (steps + lane_cells - 1) / lane_cells; }
constexpr int32 column_band_width(int32 steps) { return (32 - 2 * margin_lanes(steps)) * lane_cells; }
constexpr uint32 count_column_bands(const Lattice& lattice, int32 steps) {
  return (static_cast<uint32>(lattice.width) + column_band_width(steps) - 1) / column_band_width(steps);
}

struct Tile {
  int32 first_column;
  int32 first_row;
  int32 end_row;

  constexpr bool is_empty() const { return first_row >= end_row; }
};

/// Whether the tile or its margin has a cell on a closed edge.
constexpr bool touches_closed_edge(const Lattice& lattice, Tile tile, int32 steps) {
  const bool at_side =
      tile.first_column == 0 || tile.first_column + column_band_width(steps) + steps > lattice.width;
  const bool at_end = tile.first_row < steps || tile.end_row + steps > lattice.height;
  return (at_side && !lattice.wraps_x()) || (at_end && !lattice.wraps_y());
}

/// Tiles of equal height, numbered left to right and top to bottom. Indices past the last give empty tiles.
class EvenTiling {
 public:
  constexpr EvenTiling(const DiffusionPass& pass, int32 steps, int32 rows)
      : pass_(pass),
        width_(column_band_width(steps)),
        column_bands_(count_column_bands(pass.lattice, steps)),
        rows_(rows) {}

  static constexpr EvenTiling of_stacks(const DiffusionPass& pass, int32 warps) {
    return {pass, pass.steps, warps * stacked_rows - 2 * pass.steps};
  }

  constexpr int64 tiles() const { return column_bands_ * divide_up(pass_.end_row - pass_.first_row, rows_); }

  constexpr Tile tile(uint32 index) const {
    const int32 first = pass_.first_row + static_cast<int32>(index / column_bands_) * rows_;
    return {static_cast<int32>(index % column_bands_) * width_, first, min(first + rows_, pass_.end_row)};
  }

 private:
  const DiffusionPass& pass_;
  int32 width_;
  uint32 column_bands_;
  int32 rows_;
};

/// The tiles of a walk, all of which run at once and should end together. A tile at a closed edge costs twice
/// as much per row, so such tiles are kept short. They come last, in blocks of their own: first several for
/// each row band in the column bands at a closed side, and then thin tiles along a closed top and bottom.
class WalkTiling {
 public:
  constexpr explicit WalkTiling(const DiffusionPass& pass)
      : pass_(pass),
        column_bands_(count_column_bands(pass.lattice, walk_steps)),
        first_row_(pass.first_row),
        end_row_(pass.end_row) {
    const int32 last_width = pass.lattice.width - column(column_bands_ - 1);
    if (!pass.lattice.wraps_x()) side_bands_ = min(column_bands_, last_width < walk_steps ? 3U : 2U);
    if (pass.lattice.wraps_y() || end_row_ - first_row_ <= 4 * walk_steps) return;
    first_row_ = max(first_row_, walk_steps);
    end_row_ = min(end_row_, pass.lattice.height - walk_steps);
    thin_tiles_ = 2 * column_bands_;
  }

  constexpr uint32 tiles_in_row_band() const { return column_bands_ + side_bands_ * (side_cuts - 1); }
  constexpr uint32 thin_tiles() const { return thin_tiles_; }
  /// At least this many empty tiles come before the tiles at closed edges.
  constexpr uint32 gap() const { return pass_.lattice.edges == Edges::torus ? 0 : max_walk_warps - 1; }

  /// Tile `index`, when the rows are cut into as many row bands as fit in `tiles`. It may be empty.
  constexpr Tile tile(uint32 index, uint32 tiles) const {
    const uint32 from_end = tiles - 1 - index;
    if (from_end < thin_tiles_) return thin_tile(from_end);
    const uint32 row_bands = (tiles - gap() - thin_tiles_) / tiles_in_row_band();
    if (const uint32 n = from_end - thin_tiles_; n < row_bands * side_cuts * side_bands_) {
      const uint32 side = n % side_bands_;
      return part_of_column_band(side == 0 ? 0 : column_bands_ - side, n / side_bands_,
                                 row_bands * side_cuts);
    }
    const uint32 inner_bands = column_bands_ - side_bands_;
    if (index >= row_bands * inner_bands) return {};
    return part_of_column_band(index % inner_bands + min(side_bands_, 1U), index / inner_bands, row_bands);
  }

 private:
  static constexpr uint32 side_cuts = 3;

  static constexpr int32 column(uint32 column_band) {
    return static_cast<int32>(column_band) * column_band_width(walk_steps);
  }

  constexpr Tile part_of_column_band(uint32 column_band, uint32 part, uint32 parts) const {
    const uint32 all_rows = end_row_ - first_row_;
    const uint32 rows = (all_rows + parts - 1) / parts;
    const auto row = [&](uint32 n) { return first_row_ + static_cast<int32>(min(n * rows, all_rows)); };
    return {column(column_band), row(part), row(part + 1)};
  }

  constexpr Tile thin_tile(uint32 n) const {
    return n < column_bands_ ? Tile{column(n), pass_.first_row, first_row_}
                             : Tile{column(n - column_bands_), end_row_, pass_.end_row};
  }

  const DiffusionPass& pass_;
  uint32 column_bands_;
  uint32 side_bands_ = 0;  ///< column bands at a closed side: first, last, and next to last if in the margin
  uint32 thin_tiles_ = 0;
  int32 first_row_;  ///< of the row bands, which exclude the thin tiles
  int32 end_row_;
};

/// Whether the walk kernel can take the pass, and is faster than the stack kernel.
bool is_for_walking(const DiffusionPass& pass, const GpuLimits& limits);

// These plan a launch of the kernel `entry`.
GpuLaunch plan_single_step(const char* entry, const DiffusionPass& pass);
GpuLaunch plan_walk(const char* entry, const DiffusionPass& pass, const GpuLimits& limits);
/// Plans `count` passes of this shape, each with its own consecutive range of blocks.
GpuLaunch plan_stacks(const char* entry, const DiffusionPass& pass, int32 count, const GpuLimits& limits);

}  // namespace stigmo::detail

// How a pass of diffusion is cut into tiles for a GPU. The host plans with it and the kernels follow it.
//
// A tile is some rows of a strip of columns. Whoever takes it also computes a margin around it, which goes
// stale by a cell a step, so that tiles never exchange anything.
#pragma once

#include <stigmo/kernels/detail/diffusion/diffusion.hpp>

namespace stigmo::detail {

inline constexpr int32 lane_cells = 4;
inline constexpr int32 schedulers_in_multiprocessor = 4;

/// A single step: a warp takes a short tile.
inline constexpr int32 single_step_rows = 4;
inline constexpr int32 single_step_warps = schedulers_in_multiprocessor;  ///< in a block
inline constexpr int32 resident_single_steps = 8;  ///< blocks that a multiprocessor's registers must hold

/// A stack: a block holds a tile whole. There is room for two, so that one computes while the other loads.
inline constexpr int32 stacked_rows = 12;  ///< of each warp
inline constexpr int32 max_stacked_warps = 8;
inline constexpr int32 resident_stacks = 2;

/// A walk: a warp goes down a tall tile. A full block has its multiprocessor to itself.
inline constexpr int32 walk_steps = max_steps_in_pass;
inline constexpr int32 max_walk_warps = 2 * schedulers_in_multiprocessor;

/// Lanes on either side of a warp that hold its margin.
constexpr int32 margin_lanes(int32 steps) { return (steps + lane_cells - 1) / lane_cells; }
constexpr int32 strip_width(int32 steps) { return (32 - 2 * margin_lanes(steps)) * lane_cells; }
constexpr uint32 count_strips(const Lattice& lattice, int32 steps) {
  return (static_cast<uint32>(lattice.width) + strip_width(steps) - 1) / strip_width(steps);
}

struct Tile {
  int32 first_column;
  int32 first_row;
  int32 end_row;

  constexpr bool is_empty() const { return first_row >= end_row; }
};

/// Whether the tile or its margin has a cell on a closed edge.
constexpr bool meets_closed_edge(const Lattice& lattice, Tile tile, int32 steps) {
  const bool at_side =
      tile.first_column == 0 || tile.first_column + strip_width(steps) + steps > lattice.width;
  const bool at_end = tile.first_row < steps || tile.end_row + steps > lattice.height;
  return (at_side && !lattice.wraps_x()) || (at_end && !lattice.wraps_y());
}

/// Tiles of one height, numbered along bands of rows from the top. Those past the last are empty.
class EvenTiling {
 public:
  constexpr EvenTiling(const DiffusionPass& pass, int32 steps, int32 rows)
      : pass_(pass), width_(strip_width(steps)), strips_(count_strips(pass.lattice, steps)), rows_(rows) {}

  static constexpr EvenTiling of_stacks(const DiffusionPass& pass, int32 warps) {
    return {pass, pass.steps, warps * stacked_rows - 2 * pass.steps};
  }

  constexpr int64 tiles() const { return strips_ * divide_up(pass_.end_row - pass_.first_row, rows_); }

  constexpr Tile tile(uint32 index) const {
    const int32 first = pass_.first_row + static_cast<int32>(index / strips_) * rows_;
    return {static_cast<int32>(index % strips_) * width_, first, min(first + rows_, pass_.end_row)};
  }

 private:
  const DiffusionPass& pass_;
  int32 width_;
  uint32 strips_;
  int32 rows_;
};

/// The tiles of a walk, all of which run at once and should end together. One that meets a closed edge costs
/// twice as much a row, so those are kept short. They come last, in blocks of their own: several for each
/// band in the strips at a closed side, and then thin ones along a closed top and bottom.
class WalkTiling {
 public:
  constexpr explicit WalkTiling(const DiffusionPass& pass)
      : pass_(pass),
        strips_(count_strips(pass.lattice, walk_steps)),
        first_row_(pass.first_row),
        end_row_(pass.end_row) {
    const int32 last_width = pass.lattice.width - column(strips_ - 1);
    if (!pass.lattice.wraps_x()) side_strips_ = min(strips_, last_width < walk_steps ? 3U : 2U);
    if (pass.lattice.wraps_y() || end_row_ - first_row_ <= 4 * walk_steps) return;
    first_row_ = max(first_row_, walk_steps);
    end_row_ = min(end_row_, pass.lattice.height - walk_steps);
    thin_tiles_ = 2 * strips_;
  }

  constexpr uint32 tiles_in_band() const { return strips_ + side_strips_ * (side_cuts - 1); }
  constexpr uint32 thin_tiles() const { return thin_tiles_; }
  /// At least so many empty tiles come before those at the edges.
  constexpr uint32 gap() const { return pass_.lattice.edges == Edges::torus ? 0 : max_walk_warps - 1; }

  /// Tile `index`, with as many bands as fit in `tiles`. It may be empty.
  constexpr Tile tile(uint32 index, uint32 tiles) const {
    const uint32 from_end = tiles - 1 - index;
    if (from_end < thin_tiles_) return thin_tile(from_end);
    const uint32 bands = (tiles - gap() - thin_tiles_) / tiles_in_band();
    if (const uint32 n = from_end - thin_tiles_; n < bands * side_cuts * side_strips_) {
      const uint32 side = n % side_strips_;
      return part_of_strip(side == 0 ? 0 : strips_ - side, n / side_strips_, bands * side_cuts);
    }
    const uint32 inner_strips = strips_ - side_strips_;
    if (index >= bands * inner_strips) return {};
    return part_of_strip(index % inner_strips + min(side_strips_, 1U), index / inner_strips, bands);
  }

 private:
  static constexpr uint32 side_cuts = 3;

  static constexpr int32 column(uint32 strip) { return static_cast<int32>(strip) * strip_width(walk_steps); }

  constexpr Tile part_of_strip(uint32 strip, uint32 part, uint32 parts) const {
    const uint32 all_rows = end_row_ - first_row_;
    const uint32 rows = (all_rows + parts - 1) / parts;
    const auto row = [&](uint32 n) { return first_row_ + static_cast<int32>(min(n * rows, all_rows)); };
    return {column(strip), row(part), row(part + 1)};
  }

  constexpr Tile thin_tile(uint32 n) const {
    return n < strips_ ? Tile{column(n), pass_.first_row, first_row_}
                       : Tile{column(n - strips_), end_row_, pass_.end_row};
  }

  const DiffusionPass& pass_;
  uint32 strips_;
  uint32 side_strips_ = 0;  ///< the first, the last and, if that is narrower than a margin, the last but one
  uint32 thin_tiles_ = 0;
  int32 first_row_;  ///< of the ordinary bands
  int32 end_row_;
};

/// Whether a walk can take the pass, and is quicker than stacks.
bool is_for_walking(const DiffusionPass& pass, const GpuLimits& limits);

// Launches of the kernel `entry`.
GpuLaunch plan_single_step(const char* entry, const DiffusionPass& pass);
GpuLaunch plan_walk(const char* entry, const DiffusionPass& pass, const GpuLimits& limits);
/// For `count` passes of this shape, one after the other in the blocks.
GpuLaunch plan_stacks(const char* entry, const DiffusionPass& pass, int32 count, const GpuLimits& limits);

}  // namespace stigmo::detail

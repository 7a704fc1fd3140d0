// How a pass of diffusion is cut into tiles for a GPU. The host plans with it and the kernels follow it.
//
// A tile is some rows of a strip of columns. Whoever takes it also computes a margin around it, which goes
// stale by a cell a step, so that tiles never exchange anything. Either one warp walks down it, or a block's
// stacked warps hold it whole.
#pragma once

#include <stigmo/kernels/detail/diffusion.hpp>

namespace stigmo::detail {

inline constexpr int32 lane_cells = 4;
inline constexpr int32 schedulers_in_multiprocessor = 4;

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
};

/// Whether the tile or its margin has a cell on a closed edge.
constexpr bool meets_closed_edge(const Lattice& lattice, Tile tile, int32 steps) {
  const bool at_side =
      tile.first_column == 0 || tile.first_column + strip_width(steps) + steps > lattice.width;
  const bool at_end = tile.first_row < steps || tile.end_row + steps > lattice.height;
  return (at_side && !lattice.wraps_x()) || (at_end && !lattice.wraps_y());
}

// Walks.

/// A walk takes one step, or max_steps_in_pass. A block of the latter has its multiprocessor to itself.
constexpr int32 most_walk_warps(int32 steps) { return (steps == 1 ? 1 : 2) * schedulers_in_multiprocessor; }
constexpr int32 resident_walk_blocks(int32 steps) { return steps == 1 ? 6 : 1; }

/// Tiles are numbered along bands of rows, which have one height. In a long walk, a tile that meets a closed
/// edge costs twice as much a row. Those are kept short, and come last, in blocks of their own: several
/// for each band in the strips at a closed side, and then thin ones along a closed top and bottom.
class WalkTiling {
 public:
  constexpr WalkTiling(const DiffusionPass& pass, int32 steps)
      : pass_(pass),
        width_(strip_width(steps)),
        strips_(count_strips(pass.lattice, steps)),
        first_row_(pass.first_row),
        end_row_(pass.end_row) {
    if (steps == 1 || pass.lattice.edges == Edges::torus) return;
    gap_ = most_walk_warps(steps) - 1;
    const int32 last_width = pass.lattice.width - column(strips_ - 1);
    if (!pass.lattice.wraps_x()) side_strips_ = min(strips_, last_width < steps ? 3U : 2U);
    if (pass.lattice.wraps_y() || end_row_ - first_row_ <= 4 * steps) return;
    first_row_ = max(first_row_, steps);
    end_row_ = min(end_row_, pass.lattice.height - steps);
    thin_tiles_ = 2 * strips_;
  }

  constexpr uint32 tiles_in_band() const { return strips_ + side_strips_ * (side_cuts - 1); }
  constexpr uint32 gap() const { return gap_; }
  constexpr uint32 thin_tiles() const { return thin_tiles_; }

  /// Tile `index`, with as many bands as fit in `tiles`. It may be empty.
  constexpr Tile tile(uint32 index, uint32 tiles) const {
    const uint32 from_end = tiles - 1 - index;
    if (from_end < thin_tiles_) return thin_tile(from_end);
    const uint32 bands = (tiles - gap_ - thin_tiles_) / tiles_in_band();
    if (const uint32 n = from_end - thin_tiles_; n < bands * side_cuts * side_strips_) {
      const uint32 side = n % side_strips_;
      return part_of_strip(side == 0 ? 0 : strips_ - side, n / side_strips_, bands * side_cuts);
    }
    const uint32 inner_strips = strips_ - side_strips_;
    if (index >= bands * inner_strips) return {};
    return part_of_strip(index % inner_strips + (side_strips_ != 0), index / inner_strips, bands);
  }

 private:
  static constexpr uint32 side_cuts = 3;

  constexpr int32 column(uint32 strip) const { return static_cast<int32>(strip * width_); }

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
  uint32 width_;
  uint32 strips_;
  uint32 side_strips_ = 0;  ///< the first, the last and, if that is narrower than a margin, the last but one
  uint32 thin_tiles_ = 0;
  uint32 gap_ = 0;   ///< empty tiles, at least, before those at the edges
  int32 first_row_;  ///< of the ordinary bands
  int32 end_row_;
};

// Stacks.

/// The registers of a multiprocessor hold two full stacks, so that one computes while the other loads.
inline constexpr int32 stacked_rows = 12;  ///< of each warp
inline constexpr int32 most_stacked_warps = 8;
inline constexpr int32 resident_stacks = 2;

/// Tiles are numbered along bands of rows, which are as high as a stack of `warps` less its margins.
class StackTiling {
 public:
  constexpr StackTiling(const DiffusionPass& pass, int32 warps)
      : pass_(pass),
        strips_(count_strips(pass.lattice, pass.steps)),
        rows_(warps * stacked_rows - 2 * pass.steps) {}

  constexpr int64 tiles() const { return strips_ * divide_up(pass_.end_row - pass_.first_row, rows_); }

  constexpr Tile tile(uint32 index) const {
    const int32 first = pass_.first_row + static_cast<int32>(index / strips_) * rows_;
    return {static_cast<int32>(index % strips_) * strip_width(pass_.steps), first,
            min(first + rows_, pass_.end_row)};
  }

 private:
  const DiffusionPass& pass_;
  uint32 strips_;
  int32 rows_;
};

/// Whether a walk can take the pass, and is the quicker way.
bool is_for_walking(const DiffusionPass& pass, const GpuLimits& limits);

GpuLaunch plan_walk(const char* entry, const DiffusionPass& pass, const GpuLimits& limits);

/// For `count` passes of this shape, one after the other in the blocks.
GpuLaunch plan_stacks(const char* entry, const DiffusionPass& pass, int32 count, const GpuLimits& limits);

}  // namespace stigmo::detail

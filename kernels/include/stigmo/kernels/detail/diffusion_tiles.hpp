// How a pass of diffusion is cut into tiles for a GPU. The host plans with it and the kernel follows it.
//
// A warp takes one tile: some rows of a strip of columns. It also computes a margin around the tile, which
// goes stale by a cell a step, so that warps never exchange anything.
#pragma once

#include <stigmo/kernels/detail/diffusion.hpp>

namespace stigmo::detail {

inline constexpr int32 lane_cells = 4;
inline constexpr int32 tile_block_warps = 4;  ///< one for each of a multiprocessor's schedulers
inline constexpr int32 tile_block_threads = 32 * tile_block_warps;

/// Lanes on either side of a warp that hold its margin.
constexpr int32 margin_lanes(int32 steps) { return (steps + lane_cells - 1) / lane_cells; }
constexpr int32 strip_width(int32 steps) { return (32 - 2 * margin_lanes(steps)) * lane_cells; }

/// How many blocks the registers of a multiprocessor must hold.
constexpr int32 resident_tile_blocks(int32 steps) { return steps > 4 ? 2 : steps > 2 ? 4 : 6; }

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

/// Tiles are numbered along bands of rows, which have one height. A tile that meets a closed edge costs about
/// twice as much a row, so where the others are tall it is kept short: the strips at a closed
/// side have several tiles a band, and the rows at a closed top or bottom have thin bands, which come last.
class Tiling {
 public:
  constexpr Tiling(const DiffusionPass& pass, int32 steps)
      : pass_(pass),
        width_(strip_width(steps)),
        strips_((pass.lattice.width + width_ - 1) / width_),
        first_row_(pass.first_row),
        end_row_(pass.end_row) {
    const bool tall_tiles = steps > 2 && uint64{strips_} * (end_row_ - first_row_) >= 8192;
    if (!tall_tiles || pass.lattice.passages) return;
    const int32 last_width = pass.lattice.width - column(strips_ - 1);
    if (!pass.lattice.wraps_x()) side_strips_ = min(strips_, last_width < steps ? 3U : 2U);
    if (pass.lattice.wraps_y() || end_row_ - first_row_ <= 4 * steps) return;
    first_row_ = max(first_row_, steps);
    end_row_ = min(end_row_, pass.lattice.height - steps);
    thin_tiles_ = 2 * strips_;
  }

  constexpr uint32 tiles_in_band() const { return strips_ + side_strips_ * (side_cuts - 1); }
  constexpr uint32 thin_tiles() const { return thin_tiles_; }

  /// Tile `index`, with as many bands as fit in `tiles`. It may be empty.
  constexpr Tile tile(uint32 index, uint32 tiles) const {
    if (index >= tiles - thin_tiles_) return thin_tile(tiles - 1 - index);
    const uint32 bands = (tiles - thin_tiles_) / tiles_in_band();
    const uint32 rows = (end_row_ - first_row_ + bands - 1) / bands;
    const uint32 band = index / tiles_in_band();
    const uint32 slot = index % tiles_in_band();
    if (band >= bands) return {};
    const int32 first = first_row_ + static_cast<int32>(band * rows);
    const int32 end = first + min(static_cast<int32>(rows), end_row_ - first);
    if (side_strips_ == 0) return {column(slot), first, end};
    if (slot >= side_strips_ * side_cuts) return {column(slot - side_strips_ * side_cuts + 1), first, end};

    const uint32 side = slot / side_cuts;
    const auto cut_rows = static_cast<int32>((rows + side_cuts - 1) / side_cuts);
    const int32 cut_first = first + static_cast<int32>(slot % side_cuts) * cut_rows;
    return {column(side == 0 ? 0 : strips_ - side), cut_first, min(end, cut_first + cut_rows)};
  }

 private:
  static constexpr uint32 side_cuts = 3;

  constexpr int32 column(uint32 strip) const { return static_cast<int32>(strip * width_); }

  constexpr Tile thin_tile(uint32 n) const {
    return n < strips_ ? Tile{column(n), pass_.first_row, first_row_}
                       : Tile{column(n - strips_), end_row_, pass_.end_row};
  }

  const DiffusionPass& pass_;
  uint32 width_;
  uint32 strips_;
  uint32 side_strips_ = 0;  ///< the first, the last and, if that is narrower than a margin, the last but one
  uint32 thin_tiles_ = 0;
  int32 first_row_;  ///< of the ordinary bands
  int32 end_row_;
};

/// The launch of a kernel `entry` that calls diffuse_tile<pass.steps>.
GpuLaunch plan_tiles(const char* entry, const DiffusionPass& pass, const GpuLimits& limits);

}  // namespace stigmo::detail

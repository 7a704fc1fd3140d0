#pragma once

#include <stigmo/kernels/detail/diffusion/diffusion.hpp>

namespace stigmo::detail {

int64 plan_diffusion_on_cpu(const DiffusionPass& pass, int32 threads);
void diffuse_on_cpu(const DiffusionPass& pass, int64 part, int64 parts);

inline constexpr int32 line_cells = 16;

/// A bit for each cache line in a row of a column band, with a line of margin on either side.
using Lines = uint64;
inline constexpr int32 cpu_column_band_width = (64 - 2) * line_cells;

/// Runs the pass on a rectangle that is at most one column band wide, and starts on a multiple of line_cells.
void walk_tile_on_cpu(const DiffusionPass& pass, Cell first, Cell end);

/// Rows that are stepped together share half of their loads.
inline constexpr int32 group_rows = 4;

/// A cached row has space for the margins and whole vectors, and to move left by one cache line each step.
inline constexpr int32 cached_row_start = (2 + max_steps_in_pass) * line_cells;
inline constexpr int32 cached_row_pitch = cached_row_start + cpu_column_band_width + 2 * line_cells;

/// Columns [first, end) of some rows, to be stepped once. Rows of values are 64-byte aligned. Whole
/// vectors are written, and one cell more is read on either side.
struct RowGroup {
  /// Pairs of rows, cached_row_pitch apart, from the one above the group to the one below it.
  const float* source[group_rows / 2 + 1];
  float* target[group_rows / 2];  ///< pairs of rows; may be the source's, one cache line to the left
  int64 target_pitch;
  const uint8* passages[group_rows];  ///< with walls sealed
  Lines obstructed;                   ///< in other lines, passages are taken to be open
  const float* upcoming[2];           ///< rows to prefetch meanwhile
  bool may_fade;                      ///< false if no result can be negative, −0, or between 0 and the cutoff
  int32 first;
  int32 end;
};

void step_row_group(const RowGroup& rows, int32 neighbors, Rates rates);

/// Which cache lines of a row have a wall, and which have a shore: an open cell with a blocked passage.
struct Obstructions {
  Lines walls;
  Lines shores;
};

/// Blocks every passage of the walls in `count` lines, so that the ordinary stencil keeps the walls at 0.
Obstructions seal_walls(uint8* passages, int32 count);

/// Copies the values, and returns whether every one is either +0 or above `least`, which is positive.
bool copy_values(const float* source, int32 count, float* values, float least);

/// Copies `count` cells of a row of the source from `first` on, with the pass's tallies added.
void copy_with_tallies(const DiffusionPass& pass, Cell first, int32 count, float* values);

/// Steps a rectangle once, straight from the source to the target. It has an even number of rows, starts and
/// ends on multiples of line_cells, and touches no edge.
void step_interior(const DiffusionPass& pass, Cell first, Cell end);

}  // namespace stigmo::detail

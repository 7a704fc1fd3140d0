#pragma once

#include <stigmo/kernels/detail/diffusion.hpp>

namespace stigmo::detail {

int64 plan_diffusion_on_cpu(const DiffusionPass& pass, int32 threads);
void diffuse_on_cpu(const DiffusionPass& pass, int64 part, int64 parts);

inline constexpr int32 line_cells = 16;
inline constexpr int32 cpu_strip_width = 2048;

/// Rows that are stepped together share half of their loads.
inline constexpr int32 group_rows = 4;

/// A strip's row in the cache, with room on either side for margins and for whole vectors.
inline constexpr int32 cached_row_margin = 2 * line_cells;
inline constexpr int32 cached_row_pitch = cpu_strip_width + 2 * cached_row_margin + line_cells;

/// Columns [first, end) of some rows, to be stepped once. Rows of values are 64-byte aligned. Whole
/// vectors are written, and one cell more is read on either side.
struct RowGroup {
  const float* leading;               ///< the row above the group, and then its first, cached_row_pitch apart
  const float* trailing;              ///< its other rows, and then the one below it
  const uint8* passages[group_rows];  ///< null when all are open
  float* target;
  int64 target_pitch;
  const float* upcoming;  ///< as many rows to prefetch meanwhile, or null
  int64 upcoming_pitch;
  int32 first;
  int32 end;
};

void step_row_group(const RowGroup& rows, int32 neighbors, Rates rates);

/// Steps a rectangle once, straight from the source to the target. It has an even number of rows, starts and
/// ends on multiples of line_cells, and touches no edge.
void step_interior(const DiffusionPass& pass, Cell first, Cell end);

}  // namespace stigmo::detail

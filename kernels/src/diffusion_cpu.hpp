#pragma once

#include <stigmo/kernels/detail/diffusion.hpp>

namespace stigmo::detail {

int64 plan_diffusion_on_cpu(const DiffusionPass& pass, int32 threads);
void diffuse_on_cpu(const DiffusionPass& pass, int64 part, int64 parts);

inline constexpr int32 line_cells = 16;

/// Two rows to step at once, which saves a third of the loads. Rows of values are 64-byte aligned. Whole
/// cache lines are written, and one cell more is read on either side.
struct RowPair {
  const float* source[4];    ///< the two rows, between those above and below them
  const uint8* passages[2];  ///< null when all are open; a wall's are 0
  float* target[2];
  const float* upcoming[2];  ///< rows to prefetch meanwhile
  int32 first;
  int32 end;
  bool bypass_cache;
};

void step_row_pair(const RowPair& rows, int32 neighbors, Rates rates);

}  // namespace stigmo::detail

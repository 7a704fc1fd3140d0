// Diffusion and evaporation on a square grid, one or several steps a pass over memory.
#pragma once

#include <stigmo/kernels/detail/cell_rule.hpp>
#include <stigmo/kernels/detail/lattice.hpp>
#include <stigmo/kernels/detail/program.hpp>

namespace stigmo::detail {

/// Writes rows [first_row, end_row) of `target` as they stand `steps` steps after `source`. Of `source` it
/// reads those rows and `steps` more on either side. Both are 64-byte aligned, and do not overlap.
struct DiffusionPass {
  const float* source;
  float* target;
  Lattice lattice;
  Rates rates;
  int32 first_row;
  int32 end_row;
  int32 steps;  ///< as steps_in_pass gives it
};

/// How many of the `remaining` steps, which is at least 1, the next pass should take.
int32 steps_in_pass(const Lattice& lattice, int64 remaining);

extern const Program<DiffusionPass> diffuse;

}  // namespace stigmo::detail

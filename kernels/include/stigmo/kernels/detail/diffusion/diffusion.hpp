// Diffusion and evaporation on a square grid. A pass over memory takes one or several steps.
#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/kernels/detail/stages/tallies.hpp>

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
  int32 steps;  ///< from 1 to max_steps_in_pass
  /// If given, the pass does nothing while this word is not 0.
  const uint32* halted = nullptr;
  /// Optional, and only if `steps` is 1: deposits that are added to each cell of `source`, by with_tally.
  const uint32* tallies = nullptr;
  const float* tally_unit = nullptr;
  /// A hint that few stretches of a hundred cells a side are free of walls.
  bool has_walls_everywhere = false;
};

/// A cell's value once `tally` deposits of `unit` each are added.
inline float with_tally(float value, uint32 tally, float unit) {
  return value + static_cast<float>(tally) * unit;
}

inline constexpr int32 max_steps_in_pass = 8;

/// How many of the `remaining` steps, which is at least 1, the next pass should take.
int32 steps_in_pass(const Lattice& lattice, int64 remaining);

extern const Program<DiffusionPass> diffuse;

/// One pass over each of several small grids of one shape. The batch is passed as the launch's arguments,
/// which are limited to 4 KiB.
struct DiffusionBatch {
  static constexpr int32 max_grids = 120;

  struct Grid {
    const float* source;
    float* target;
    const uint8* passages;
    Rates rates;
  };

  Lattice lattice;
  int32 steps;
  int32 count;
  Grid grids[max_grids];

  constexpr DiffusionPass pass(int32 index) const {
    const Grid& grid = grids[index];
    DiffusionPass result{grid.source, grid.target, lattice, grid.rates, 0, lattice.height, steps};
    result.lattice.passages = grid.passages;
    return result;
  }
};

extern const Program<DiffusionBatch> diffuse_batch;

}  // namespace stigmo::detail

// The GPU's stencil for a single step, which is bound by memory bandwidth. For GPUs only.
//
// A warp loads a few rows of 128 columns and the row on either side all at once, four cells to a lane, and
// takes the cells beside those by shuffle. Tiles are short and numbered from the top, so the card sweeps
// through its memory in order and the L2 cache serves the margins. A step moves 8 bytes a cell, and one more
// each for walls and for tallies.
#pragma once

#include "diffusion/gpu_memory.hpp"

namespace stigmo::detail {

template <int32 neighbors, Obstacles obstacles, class Field>
__forceinline__ void step_tile(const Field& field, Tile tile) {
  RowBatch<Field, single_step_rows + 2> batch{};
  const Cell first{lane_column(tile, 1), tile.first_row - 1};
  RowReader<Field, obstacles>{field, first, tile.end_row + 1 - first.y}.read(batch);
  LaneRow rows[single_step_rows + 2];
#pragma unroll
  for (int32 i = 0; i < single_step_rows + 2; ++i) {
    rows[i] = field.row(batch.cells[i]);
    rows[i].exchange_sides();
  }
  constexpr bool obstructed = obstacles != Obstacles::none;
  RowWriter writer{field.pass, tile, 1, tile.first_row};
#pragma unroll
  for (int32 i = 1; i <= single_step_rows; ++i) {
    const LaneBytes passages =
        obstacles == Obstacles::walls ? seal_walls(batch.passages[i]) : batch.passages[i];
    writer.write(
        step_row<neighbors, obstructed>(rows[i - 1], rows[i], rows[i + 1], passages, field.pass.rates));
  }
}

/// The body of a kernel that plan_single_step has planned. `walls` says whether the lattice has passages.
template <int32 neighbors, bool walls, class Field>
__forceinline__ void diffuse_once(const DiffusionPass& pass) {
  if (pass.halted && __ldg(pass.halted)) return;
  const Tile tile =
      EvenTiling{pass, 1, single_step_rows}.tile(blockIdx.x * single_step_warps + warp_in_block());
  if (tile.is_empty()) return;
  const Field field{pass};
  if constexpr (walls) {
    step_tile<neighbors, Obstacles::walls>(field, tile);
  } else if (touches_closed_edge(pass.lattice, tile, 1)) {
    step_tile<neighbors, Obstacles::edges>(field, tile);
  } else {
    step_tile<neighbors, Obstacles::none>(field, tile);
  }
}

}  // namespace stigmo::detail

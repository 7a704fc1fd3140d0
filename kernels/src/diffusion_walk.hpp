// The GPU's stencil for single steps, and for long runs of large grids without walls. For GPUs only.
//
// A warp walks down 128 columns, four to a lane, and takes the cells to either side by shuffle. It keeps the
// last two rows of every step in registers, so each row that it loads moves all the steps on by one row and
// yields a finished one. A pass thus moves 8 bytes a cell, 9 with walls, however many steps it takes.
//
// What limits the steps is a multiprocessor's cache of about 2,000 instructions. All the loops that run there
// at one time must fit in it together, or they lose up to half of their speed.
#pragma once

#include "diffusion_memory.hpp"

namespace stigmo::detail {

/// The last two rows of each step, and the middle one's passages.
template <int32 steps, int32 neighbors, bool obstructed>
class StepPipeline {
 public:
  /// Takes the next row of the source, and gives the finished row that lies `steps` above it.
  __forceinline__ LaneRow advance(LaneRow row, LaneBytes passages, Rates rates) {
#pragma unroll
    for (int32 step = 0; step < steps; ++step) {
      row.exchange_sides();
      const Level old = levels_[step];
      levels_[step] = {old.middle, row, passages};
      row = step_row<neighbors, obstructed>(old.above, old.middle, row, old.passages, rates, step);
      // If the compiler saw the same bits tested again, it would test them singly and not seven at a time.
      passages = old.passages.turned();
    }
    return row;
  }

 private:
  struct Level {
    LaneRow above;
    LaneRow middle;
    LaneBytes passages;
  };

  Level levels_[steps]{};
};

template <int32 steps, int32 neighbors, Obstacles obstacles, class Field>
__forceinline__ void walk_tile(const Field& field, Tile tile) {
  // After three rows the registers of each step are back in their first roles, so nothing need be moved.
  // But among obstacles, three rows of many steps would not fit in the cache.
  constexpr bool obstructed = obstacles != Obstacles::none;
  constexpr int32 batch_rows = obstructed && steps > 1 ? 2 : 3;
  const int32 height = tile.end_row - tile.first_row;

  RowReader<Field, obstacles> reader{
      field, {lane_column(tile, steps), tile.first_row - steps}, height + 2 * steps};
  RowWriter writer{field.pass, tile, steps, tile.first_row - 2 * steps};
  StepPipeline<steps, neighbors, obstructed> pipeline;
  RowBatch<Field, batch_rows> next{};
  reader.read(next);
#pragma unroll 1
  for (int32 done = -2 * steps; done < height; done += batch_rows) {
    const RowBatch<Field, batch_rows> batch = next;
    // For a tall tile, one read too many costs less than a test in every round.
    if (steps > 1 || done + batch_rows < height) reader.read(next);
    LaneRow rows[batch_rows];
#pragma unroll
    for (int32 i = 0; i < batch_rows; ++i) {
      const LaneBytes passages =
          obstacles == Obstacles::walls ? seal_walls(batch.passages[i]) : batch.passages[i];
      rows[i] = pipeline.advance(field.row(batch.cells[i]), passages, field.pass.rates);
    }
#pragma unroll
    for (const LaneRow& row : rows) writer.write(row);
  }
}

/// The body of a kernel that plan_walk has planned. `walls` says whether the lattice has passages.
template <int32 steps, int32 neighbors, bool walls, class Field>
__forceinline__ void diffuse_by_walking(const DiffusionPass& pass) {
  if (pass.halted && __ldg(pass.halted)) return;
  const uint32 warps = blockDim.x / 32;
  const Tile tile = WalkTiling{pass, steps}.tile(blockIdx.x * warps + warp_in_block(), gridDim.x * warps);
  if (tile.first_row >= tile.end_row) return;
  const Field field{pass};
  if constexpr (walls) {
    walk_tile<steps, neighbors, Obstacles::walls>(field, tile);
  } else if (meets_closed_edge(pass.lattice, tile, steps)) {
    walk_tile<steps, neighbors, Obstacles::edges>(field, tile);
  } else {
    walk_tile<steps, neighbors, Obstacles::none>(field, tile);
  }
}

}  // namespace stigmo::detail

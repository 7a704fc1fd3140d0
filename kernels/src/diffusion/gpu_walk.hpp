// The GPU's stencil for long runs of large grids with no walls, or with walls everywhere. For GPUs only.
//
// A warp walks down 128 columns, four to a lane, and takes the cells to either side by shuffle. It keeps the
// last two rows of every step in registers, so each row that it loads moves all the steps on by one row and
// yields a finished one. A pass thus moves 8 bytes a cell for all its steps.
//
// The number of steps is limited by a multiprocessor's instruction cache, of about 2,000 instructions. All
// the loops that run there at one time must fit in it together, or they lose up to half of their speed.
#pragma once

#include "diffusion/gpu_memory.hpp"

namespace stigmo::detail {

/// The last two rows of each step, and the middle one's passages.
template <int32 neighbors, bool obstructed>
class StepPipeline {
 public:
  /// Takes the next row of the source, and gives the finished row that lies walk_steps above it.
  __forceinline__ LaneRow advance(LaneRow row, LaneBytes passages, Rates rates) {
#pragma unroll
    for (int32 step = 0; step < walk_steps; ++step) {
      row.exchange_sides();
      const Level old = levels_[step];
      levels_[step] = {old.middle, row, passages};
      row = step_row<neighbors, obstructed>(old.above, old.middle, row, old.passages, rates, step);
      // If the compiler saw the same bits tested again, it would test them singly and not in groups.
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

  Level levels_[walk_steps]{};
};

template <int32 neighbors, Obstacles obstacles>
__forceinline__ void walk_tile(const PlainField& field, Tile tile) {
  // After three rows the registers of each step are back in their first roles, so nothing need be moved.
  // But among obstacles, the code for three rows would not fit in the instruction cache.
  constexpr bool obstructed = obstacles != Obstacles::none;
  constexpr int32 batch_rows = obstructed ? 2 : 3;
  const int32 height = tile.end_row - tile.first_row;
  const Cell first{lane_column(tile, walk_steps), tile.first_row - walk_steps};

  RowReader<PlainField, obstacles> reader{field, first, height + 2 * walk_steps};
  RowWriter writer{field.pass, tile, walk_steps, first.y - walk_steps};
  StepPipeline<neighbors, obstructed> pipeline;
  RowBatch<PlainField, batch_rows> next{};
  reader.read(next);
#pragma unroll 1
  for (int32 done = -2 * walk_steps; done < height; done += batch_rows) {
    const RowBatch<PlainField, batch_rows> batch = next;
    reader.read(next);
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
template <int32 neighbors, bool walls>
__forceinline__ void diffuse_by_walking(const DiffusionPass& pass) {
  if (pass.halted && __ldg(pass.halted)) return;
  const uint32 warps = blockDim.x / 32;
  const Tile tile = WalkTiling{pass}.tile(blockIdx.x * warps + warp_in_block(), gridDim.x * warps);
  if (tile.is_empty()) return;
  if constexpr (walls) {
    walk_tile<neighbors, Obstacles::walls>({pass}, tile);
  } else if (touches_closed_edge(pass.lattice, tile, walk_steps)) {
    walk_tile<neighbors, Obstacles::edges>({pass}, tile);
  } else {
    walk_tile<neighbors, Obstacles::none>({pass}, tile);
  }
}

}  // namespace stigmo::detail

// The GPU's stencil for several steps among walls, on smaller grids and in batches. For GPUs only.
//
// A block loads a tile and its margin into registers, and steps it in place. Its warps are stacked, each with
// a few rows of 128 columns, and pass their first and last rows through shared memory before every step. A
// pass moves 8 bytes a cell, 9 with walls, as gpu_walk.hpp does. The tiles are small and many, so they fill
// the GPU and only tiles near a wall pay for it; but a quarter of each is margin.
#pragma once

#include "diffusion/gpu_memory.hpp"

namespace stigmo::detail {

/// One warp's part of a stack. All warps call each member function together.
template <int32 neighbors>
class StackedRows {
 public:
  /// Loads the rows from `first` on. Only `needed` of them, at least one, count for the tile.
  template <Obstacles obstacles>
  __forceinline__ void load(const PlainField& field, Cell first, int32 needed) {
    RowBatch<PlainField, stacked_rows> batch{};
    RowReader<PlainField, obstacles>{field, first, needed}.read(batch);
#pragma unroll
    for (int32 i = 0; i < stacked_rows; ++i) {
      const uint32 open = obstacles == Obstacles::walls ? open_cells(batch.passages[i]) : ~0U;
      rows_[i] = field.row(batch.cells[i]);
      passages_[i] = {batch.passages[i].bytes & open};
      blocked_ |= ~passages_[i].bytes & open;
    }
  }

  __forceinline__ void run(int32 steps, Rates rates) {
    __shared__ SharedEnds ends;
    // A tile that is all wall holds zeros, which stay zeros without any selecting.
    __syncthreads_or(blocked_ != 0) ? run<true>(steps, rates, ends) : run<false>(steps, rates, ends);
  }

  __forceinline__ void store(RowWriter writer) const {
#pragma unroll
    for (const LaneRow& row : rows_) writer.write(row);
  }

 private:
  struct Ends {
    float4 first[32];
    float4 last[32];
  };

  /// Even and odd steps use separate buffers, so one barrier per step is enough.
  using SharedEnds = Ends[2][max_stacked_warps];

  template <bool obstructed>
  __forceinline__ void run(int32 steps, Rates rates, SharedEnds& all_ends) {
    const int32 warp = warp_in_block();
    const uint32 lane = threadIdx.x % 32;
    // The outer warps use their own rows in place of the missing ones, which is why the margin goes stale.
    const int32 upper = max(warp - 1, 0);
    const int32 lower = min<int32>(warp + 1, blockDim.x / 32 - 1);
#pragma unroll 1
    for (int32 step = 0; step < steps; ++step) {
      Ends* const ends = all_ends[step % 2];
      ends[warp].first[lane] = rows_[0].quad();
      ends[warp].last[lane] = rows_[stacked_rows - 1].quad();
      __syncthreads();
      step_rows<obstructed>(LaneRow::of(ends[upper].last[lane]), LaneRow::of(ends[lower].first[lane]), rates);
    }
  }

  template <bool obstructed>
  __forceinline__ void step_rows(LaneRow above, LaneRow bottom, Rates rates) {
    LaneRow middle = rows_[0];
    above.exchange_sides();
    middle.exchange_sides();
#pragma unroll
    for (int32 i = 0; i < stacked_rows; ++i) {
      LaneRow below = i + 1 < stacked_rows ? rows_[i + 1] : bottom;
      below.exchange_sides();
      rows_[i] = step_row<neighbors, obstructed>(above, middle, below, passages_[i], rates);
      above = middle;
      middle = below;
    }
  }

  LaneRow rows_[stacked_rows];
  LaneBytes passages_[stacked_rows];
  uint32 blocked_ = 0;  ///< not 0 if an open cell has a blocked passage
};

/// The body of a kernel that plan_stacks has planned.
template <int32 neighbors>
__forceinline__ void diffuse_in_stack(const DiffusionPass& pass, uint32 block) {
  if (pass.halted && __ldg(pass.halted)) return;
  const Tile tile = EvenTiling::of_stacks(pass, static_cast<int32>(blockDim.x / 32)).tile(block);
  const int32 y = tile.first_row - pass.steps + warp_in_block() * stacked_rows;
  const int32 end = tile.end_row + pass.steps;
  const Cell first{lane_column(tile, pass.steps), min(y, end - 1)};
  StackedRows<neighbors> rows;
  if (pass.lattice.passages) {
    rows.template load<Obstacles::walls>({pass}, first, end - first.y);
  } else {
    rows.template load<Obstacles::edges>({pass}, first, end - first.y);
  }
  rows.run(pass.steps, pass.rates);
  rows.store({pass, tile, pass.steps, y});
}

}  // namespace stigmo::detail

// What a block does to the fields of the world that it runs. A thread takes quads: four cells of a row, which
// it loads and stores as one float4. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/diffusion/row.hpp>
#include <stigmo/kernels/detail/resident/block.hpp>
#include <stigmo/kernels/detail/stages/deposits.hpp>

namespace stigmo::detail {

inline uint32 resident_quads() { return resident_world().quads.value * resident_world().lattice.height; }

/// Gives the same result as flush_patch for four cells that have no remainders.
inline float4 with_tallies(float4 cells, uint32 tallies, float unit) {
  // A tally becomes the float 2^23 + tally by a move of its byte. Where it is 0, adding would turn a value of
  // −0 into 0, and subtracting does not.
  const auto add = [&](float value, uint32 lane) {
    return value -
           fma(float_of(__byte_perm(tallies, bits_of(0x1p23F), 0x7440 + lane)), -unit, 0x1p23F * unit);
  };
  return {add(cells.x, 0), add(cells.y, 1), add(cells.z, 2), add(cells.w, 3)};
}

/// Adds the step's deposits to a field, with one thread per patch, and clears the accumulator for the next
/// step. If the field is in shared memory, so is its accumulator.
template <bool is_shared>
void flush_accumulator(const ResidentField& field, int32 step) {
  const DepositAccumulator accumulator = is_shared ? in_shared(field.accumulator) : field.accumulator;
  const DepositNote note = *accumulator.note;
  float* const values = is_shared ? in_shared(field.plane(step)) : field.plane(step);
  const Divisor quads = resident_world().quads;
  const uint32 patches = quads.value * ((resident_world().lattice.height + patch_side - 1U) / patch_side);
  // Later launches may begin with the field's other accumulator, so this clears its tallies.
  if (step == 0)
    across_block(patches, [&](uint32 patch) { reinterpret_cast<uint4*>(field.idle_tallies)[patch] = {}; });
  across_block(patches, [&](uint32 patch) {
    float4* const corner =
        reinterpret_cast<float4*>(values) + patch + quads.quotient(patch) * quads.value * (patch_side - 1);
    if (accumulator.marks[patch] != 0)
      return flush_patch(accumulator, patch, &corner->x, lane_cells * quads.value);
    const uint4 all = reinterpret_cast<uint4*>(accumulator.tallies)[patch];
    reinterpret_cast<uint4*>(accumulator.tallies)[patch] = {};
    const uint32 words[]{all.x, all.y, all.z, all.w};
    float4 cells[patch_side];  // all loaded before the first is waited for
#pragma unroll
    for (uint32 row = 0; row < patch_side; ++row) {
      if (words[row] != 0) cells[row] = corner[row * quads.value];
    }
#pragma unroll
    for (uint32 row = 0; row < patch_side; ++row) {
      const float4 sums = with_tallies(cells[row], words[row], note.unit);
      if (words[row] != 0) corner[row * quads.value] = sums;
    }
  });
  if (note.sampled == bits_of(note.usual)) return;
  __syncthreads();
  if (threadIdx.x == 0) *accumulator.note = note.next();
}

/// A thread walks down a band of rows with one quad, and loads the cell on either side itself. Unless
/// `obstructed`, the lattice is a torus of whole quads without walls.
template <int32 neighbors, bool obstructed>
void diffuse_band(const Lattice& lattice, const float* source, float* target, Rates rates, Cell first,
                  int32 end_row) {
  const auto pitch = static_cast<uint32>(lattice.pitch);
  const int32 cells = obstructed ? min(lattice.width - first.x, lane_cells) : lane_cells;
  const float* const middle = source + first.x;
  const float* const left = source + (first.x == 0 ? lattice.width : first.x) - 1;
  const float* const right = first.x + cells == lattice.width ? source : middle + cells;
  const auto load = [&](uint32 start) {
    const float4 quad = *reinterpret_cast<const float4*>(middle + start);
    LaneRow row{{left[start], quad.x, quad.y, quad.z, quad.w, right[start]}};
#pragma unroll
    for (int32 i = 1; i < lane_cells; ++i)
      row.cells[i + 1] = i == cells ? row.cells[lane_cells + 1] : row.cells[i + 1];
    return row;
  };

  // Rows beyond a closed edge are loaded from the other side too, but never affect the result.
  const uint32 end_of_plane = lattice.height * pitch;
  const uint32 end_of_band = end_row * pitch;
  uint32 start = first.y * pitch;
  int32 y = first.y;
  const auto step_down = [&](const LaneRow& above, const LaneRow& here, LaneRow& below) {
    const uint32 offset = start + first.x;
    start += pitch;
    below = load(start == end_of_plane ? 0 : start);
    LaneBytes passages{};
    if constexpr (obstructed) {
      passages = lattice.passages ? seal_walls({*reinterpret_cast<const uint32*>(lattice.passages + offset)})
                                  : edge_passages_of_lane(lattice, {first.x, y++});
    }
    const LaneRow next = step_row<neighbors, obstructed>(above, here, below, passages, rates);
    *reinterpret_cast<float4*>(target + offset) = {next.cells[1], next.cells[2], next.cells[3],
                                                   next.cells[4]};
    return start < end_of_band;
  };
  LaneRow a = load((start == 0 ? end_of_plane : start) - pitch);
  LaneRow b = load(start);
  LaneRow c;
#pragma unroll 1
  while (step_down(a, b, c)) {
    if constexpr (obstructed) {
      a = b;
      b = c;
    } else if (!step_down(b, c, a) || !step_down(c, a, b)) {  // the rows change roles, and need no moves
      return;
    }
  }
}

template <int32 neighbors, bool obstructed, bool is_shared>
void diffuse_in_block(const ResidentField& field, int32 step) {
  const ResidentWorld& world = resident_world();
  const Lattice lattice = world.lattice;
  const Divisor quads = world.quads;
  const int32 band_rows = world.band_rows;
  const float* const source = field.plane(step, field.sets);
  float* const target = field.plane(step, field.sets + 1);
#pragma unroll 1
  for (uint32 index = threadIdx.x;; index += blockDim.x) {
    const uint32 band = quads.quotient(index);
    const Cell first{static_cast<int32>(index - band * quads.value) * lane_cells,
                     static_cast<int32>(band) * band_rows};
    if (first.y >= lattice.height) return;
    const int32 end_row = min(first.y + band_rows, lattice.height);
    diffuse_band<neighbors, obstructed>(lattice, is_shared ? in_shared(source) : source,
                                        is_shared ? in_shared(target) : target, field.rates, first, end_row);
  }
}

/// Whether the stop condition may hold. False only if a float32 sum lies between both bounds even with its
/// worst rounding error. That spares most steps the exact sum, which takes ten times as long. All threads get
/// the same answer.
inline bool may_stop(const ResidentStop& stop, const float* values, SumScratch& scratch) {
  const Divisor quads = resident_world().quads;
  const int32 width = resident_world().lattice.width;
  float sum = 0;
  float magnitude = 0;
  across_block(resident_quads(), [&](uint32 quad) {
    const int32 cells = width - static_cast<int32>(quad - quads.quotient(quad) * quads.value) * lane_cells;
    add_quad(reinterpret_cast<const float4*>(values)[quad], cells, sum, magnitude);
  });
  add_in_warp(sum, magnitude);
  const uint32 lane = threadIdx.x % 32;
  if (lane == 0) {
    scratch.warp_sums[threadIdx.x / 32] = sum;
    scratch.warp_magnitudes[threadIdx.x / 32] = magnitude;
  }
  __syncthreads();
  sum = lane < blockDim.x / 32 ? scratch.warp_sums[lane] : 0;
  magnitude = lane < blockDim.x / 32 ? scratch.warp_magnitudes[lane] : 0;
  add_in_warp(sum, magnitude);

  // No cell has been through more additions than these, each of which errs by at most 2^-24 of the magnitude.
  const uint32 additions = (resident_quads() >> (31 - __clz(static_cast<int32>(blockDim.x)))) + 16;
  const float error = magnitude * (static_cast<float>(additions) * 0x1p-23F);
  return !(sum - error > static_cast<float>(stop.at_most) && sum + error < static_cast<float>(stop.at_least));
}

inline void sum_exactly(const float* values, ExactSum& total) {
  const ResidentWorld& world = resident_world();
  across_block(ExactSum::digit_count, [&](uint32 digit) { total.digits[digit] = 0; });
  __syncthreads();
  ExactSum part{};
  across_block(world.lattice.width * world.lattice.height, [&](uint32 cell) {
    const uint32 padding = static_cast<uint32>(world.lattice.pitch) - world.columns.value;
    part.add(values[cell + world.columns.quotient(cell) * padding]);
  });
  part.merge_into(total);
  __syncthreads();
}

}  // namespace stigmo::detail

// How a block loads, accesses and stores the small world that it runs; see description.hpp. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/resident/description.hpp>
#include <stigmo/kernels/detail/shared_memory.hpp>

namespace stigmo::detail {

inline ResidentWorld& resident_world() { return shared_at<ResidentWorld>(0); }

inline DepositAccumulator in_shared(DepositAccumulator accumulator) {
  accumulator.tallies = in_shared(accumulator.tallies);
  accumulator.marks = in_shared(accumulator.marks);
  accumulator.note = in_shared(accumulator.note);
  return accumulator;
}

/// Rounds (see clock.hpp) are counted from the start of the run, as they are when the host queues them.
inline Tick resident_tick(int32 step) { return {resident_world().clock, step & (steps_in_round - 1)}; }

/// Shares the indices below `count` among the block's threads.
template <class Body>
void across_block(uint32 count, const Body& body) {
#pragma unroll 1
  for (uint32 index = threadIdx.x; index < count; index += blockDim.x) body(index);
}

template <class Word>
void copy_words(void* to, const void* from, uint32 bytes) {
  across_block(bytes / sizeof(Word),
               [&](uint32 i) { static_cast<Word*>(to)[i] = static_cast<const Word*>(from)[i]; });
}

inline void copy_shared_arrays(bool inward) {
  const PlacedList shared_arrays = resident_world().shared_arrays;
#pragma unroll 1
  for (uint32 index = 0; index < shared_arrays.count; ++index) {
    const SharedArray& array = (&shared_at<SharedArray>(shared_arrays.first))[index];
    if (!inward && !array.is_written) continue;
    void* const cached = &shared_at<uint8>(array.place);
    void* const to = inward ? cached : array.global_copy;
    const void* const from = inward ? array.global_copy : cached;
    const bool is_aligned = (reinterpret_cast<uint64>(array.global_copy) | array.bytes) % sizeof(uint4) == 0;
    is_aligned ? copy_words<uint4>(to, from, array.bytes) : copy_words<uint32>(to, from, array.bytes);
    if (inward && threadIdx.x == 0) shared_at<void*>(array.pointer) = cached;
  }
}

inline void load_world(const ResidentLaunch& launch) {
  const uint32 start = launch.starts[blockIdx.x];
  copy_words<uint4>(shared_memory, launch.descriptions + start, launch.starts[blockIdx.x + 1] - start);
  __syncthreads();
  copy_shared_arrays(true);
  ResidentWorld& world = resident_world();
  if (threadIdx.x == 0) {
    const uint32 bands = max(world.quads.quotient(blockDim.x), 1U);
    world.band_rows = static_cast<int32>((world.lattice.height + bands - 1) / bands);
  }
  __syncthreads();
}

inline void store_world(const ResidentLaunch& launch) {
  copy_shared_arrays(false);
  copy_words<uint32>(launch.outcomes + blockIdx.x, resident_world().clock, sizeof(WorldClock));
}

}  // namespace stigmo::detail

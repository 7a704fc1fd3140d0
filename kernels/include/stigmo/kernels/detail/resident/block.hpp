// How a block loads, accesses and stores the small world that it runs; see description.hpp. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/resident/description.hpp>

namespace stigmo::detail {

extern __shared__ uint4 shared_memory[];

template <class T>
T& resident(Place place) {
  return *reinterpret_cast<T*>(reinterpret_cast<uint8*>(shared_memory) + place);
}

inline ResidentWorld& resident_world() { return resident<ResidentWorld>(0); }

/// Returns the same pointer, but tells the compiler that it points to shared memory.
template <class T>
T* in_shared(T* pointer) {
  return static_cast<T*>(__cvta_shared_to_generic(static_cast<uint32>(__cvta_generic_to_shared(pointer))));
}

/// Tells the compiler that a pointer is to global memory, so that an atomic on it need not be waited for.
template <class T>
T* in_global(T* pointer) {
  uint64 address;
  asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return static_cast<T*>(__cvta_global_to_generic(address));
}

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
    const SharedArray& array = (&resident<SharedArray>(shared_arrays.first))[index];
    if (!inward && !array.is_written) continue;
    void* const cached = &resident<uint8>(array.place);
    void* const to = inward ? cached : array.global_copy;
    const void* const from = inward ? array.global_copy : cached;
    const bool is_aligned = (reinterpret_cast<uint64>(array.global_copy) | array.bytes) % sizeof(uint4) == 0;
    is_aligned ? copy_words<uint4>(to, from, array.bytes) : copy_words<uint32>(to, from, array.bytes);
    if (inward && threadIdx.x == 0) resident<void*>(array.pointer) = cached;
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

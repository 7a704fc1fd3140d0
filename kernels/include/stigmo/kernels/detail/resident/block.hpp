// A block's way into the world that it runs; see residence.hpp. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/resident/description.hpp>

namespace stigmo::detail {

extern __shared__ uint4 residence[];

template <class T>
T& resident(Place place) {
  return *reinterpret_cast<T*>(reinterpret_cast<uint8*>(residence) + place);
}

inline ResidentWorld& resident_world() { return resident<ResidentWorld>(0); }

/// The same pointer, which the compiler now knows to lead into shared memory.
template <class T>
T* lodged(T* pointer) {
  return static_cast<T*>(__cvta_shared_to_generic(static_cast<uint32>(__cvta_generic_to_shared(pointer))));
}

/// The same for device memory, where an atomic then need not be waited for.
template <class T>
T* never_lodged(T* pointer) {
  uint64 address;
  asm("cvta.to.global.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return static_cast<T*>(__cvta_global_to_generic(address));
}

inline DepositTray lodged(DepositTray tray) {
  tray.tallies = lodged(tray.tallies);
  tray.marks = lodged(tray.marks);
  tray.note = lodged(tray.note);
  return tray;
}

/// Rounds begin with the run, as they do when the host queues them.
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

inline void move_lodgers(bool inward) {
  const PlacedList lodgers = resident_world().lodgers;
#pragma unroll 1
  for (uint32 index = 0; index < lodgers.count; ++index) {
    const Lodger& lodger = (&resident<Lodger>(lodgers.first))[index];
    if (!inward && !lodger.is_written) continue;
    void* const lodging = &resident<uint8>(lodger.place);
    void* const to = inward ? lodging : lodger.home;
    const void* const from = inward ? lodger.home : lodging;
    const bool is_aligned = (reinterpret_cast<uint64>(lodger.home) | lodger.bytes) % sizeof(uint4) == 0;
    is_aligned ? copy_words<uint4>(to, from, lodger.bytes) : copy_words<uint32>(to, from, lodger.bytes);
    if (inward && threadIdx.x == 0) resident<void*>(lodger.pointer) = lodging;
  }
}

inline void move_in(const ResidentLaunch& launch) {
  const uint32 start = launch.starts[blockIdx.x];
  copy_words<uint4>(residence, launch.descriptions + start, launch.starts[blockIdx.x + 1] - start);
  __syncthreads();
  move_lodgers(true);
  ResidentWorld& world = resident_world();
  if (threadIdx.x == 0) {
    const uint32 bands = max(world.quads.quotient(blockDim.x), 1U);
    world.band_rows = static_cast<int32>((world.lattice.height + bands - 1) / bands);
  }
  __syncthreads();
}

inline void move_out(const ResidentLaunch& launch) {
  move_lodgers(false);
  copy_words<uint32>(launch.outcomes + blockIdx.x, resident_world().clock, sizeof(WorldClock));
}

}  // namespace stigmo::detail

// For stages whose amount of work only the device knows, such as the number of living agents. The host
// launches a fixed number of threads, and those share out whatever there is to do.
#pragma once

#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// One of the threads that share a stage's work.
struct Thread {
  int64 index;
  int64 count;

  /// Calls `body` with this thread's share of the numbers below `items`. On a GPU neighboring threads get
  /// neighboring numbers, and on a CPU each thread gets one range.
  template <class Body>
  void for_each(int64 items, const Body& body) const {
#if STIGMO_ON_GPU
    STIGMO_ROLLED
    for (int64 item = index; item < items; item += count) body(item);
#else
    for (int64 item = items * index / count, end = items * (index + 1) / count; item < end; ++item)
      body(item);
#endif
  }
};

/// The lanes of a GPU's warp, or on a CPU one thread alone. All of them must make the same calls.
struct Warp {
  static constexpr uint32 size = STIGMO_ON_GPU ? 32 : 1;

#if STIGMO_ON_GPU
  static uint32 lane() { return threadIdx.x % size; }
  /// The sum of the values of this lane and those before it.
  static uint32 running_sum(uint32 value) {
    for (uint32 lanes = 1; lanes < size; lanes *= 2) {
      const uint32 earlier = __shfl_up_sync(~0U, value, lanes);
      if (lane() >= lanes) value += earlier;
    }
    return value;
  }
  static uint32 of_last_lane(uint32 value) { return __shfl_sync(~0U, value, size - 1); }
#else
  static uint32 lane() { return 0; }
  static uint32 running_sum(uint32 value) { return value; }
  static uint32 of_last_lane(uint32 value) { return value; }
#endif

  static uint32 sum(uint32 value) { return of_last_lane(running_sum(value)); }
  /// The warp of a launch's thread, as one of all its warps.
  static Thread of(Thread thread) { return {thread.index / size, thread.count / size}; }
};

/// Threads that can wait for each other: a block of a GPU launch, or on a CPU one thread alone. All of them
/// must make the same calls.
struct ThreadGroup {
#if STIGMO_ON_GPU
  static constexpr uint32 size = kernel_block_threads;

  static uint32 lane() { return threadIdx.x; }
  /// Returns to all the value that one of them gives.
  static uint32 broadcast(uint32 value, bool is_giver) {
    __shared__ uint32 given;
    __syncthreads();
    if (is_giver) given = value;
    __syncthreads();
    return given;
  }
  /// The sum of the values of the threads before this one. It stops growing at `limit`, which is below 2^26
  /// and which no value exceeds.
  static uint32 sum_before(uint32 value, uint32 limit) {
    __shared__ uint32 warp_sums[size / 32];
    uint32 sum = Warp::running_sum(value);
    __syncthreads();
    if (lane() % 32 == 31) warp_sums[lane() / 32] = min(sum, limit);
    __syncthreads();
    sum -= value;
    for (uint32 warp = 0; warp < lane() / 32; ++warp) sum += warp_sums[warp];
    return min(sum, limit);
  }
#else
  static constexpr uint32 size = 1;

  static uint32 lane() { return 0; }
  static uint32 broadcast(uint32 value, bool /*is_giver*/) { return value; }
  static uint32 sum_before(uint32 /*value*/, uint32 /*limit*/) { return 0; }
#endif

  /// The group of a launch's thread, as one of all its groups.
  static Thread of(Thread thread) { return {thread.index / size, thread.count / size}; }
};

}  // namespace stigmo::detail

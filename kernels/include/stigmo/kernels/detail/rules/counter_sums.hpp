// How the threads that run a rule add what they have counted to the rule's `counters` totals.
#pragma once

#include <stigmo/kernels/detail/rules/agent_traits.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

#if STIGMO_ON_GPU
template <int32 counters>
void add_counts_of_warp(const ThreadCounters& own_counters, int64* totals) {
  for (int32 k = 0; k < counters; ++k) {
    auto sum = static_cast<long long>(own_counters.values[k]);
    if (!__any_sync(~0U, sum != 0)) continue;
    for (int32 lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
    if (threadIdx.x % 32 == 0) atomic_add(totals[k], sum);
  }
}
#endif

/// All threads of a block call this. They sum in shared memory first: one global atomic per warp, all to one
/// address, is slower than most rules.
template <int32 counters>
void add_counts(const ThreadCounters& own_counters, int64* totals) {
  if constexpr (counters > 0) {
#if STIGMO_ON_GPU
    __shared__ int64 of_block[max_counters];
    const uint32 k = threadIdx.x;
    if (k < counters) of_block[k] = 0;
    __syncthreads();
    add_counts_of_warp<counters>(own_counters, of_block);
    __syncthreads();
    if (k < counters && of_block[k] != 0) atomic_add(totals[k], of_block[k]);
#else
    for (int32 k = 0; k < counters; ++k) atomic_add(totals[k], own_counters.values[k]);
#endif
  }
}

}  // namespace stigmo::detail

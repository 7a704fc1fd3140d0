#pragma once

#include <stigmo/engine/detail/device.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

namespace stigmo::detail {

/// How many threads to launch for a stage that shares out up to `max_items` items on the device. A GPU gets
/// whole blocks, enough to fill it a few times. A CPU's threads each take a range, so it gets fewer.
inline int64 threads_for_items(Device& device, int64 max_items) {
  const int64 items = max<int64>(max_items, 1);
  return device.cuda() ? min<int64>(round_up(items, kernel_block_threads), 1 << 20)
                       : min<int64>(divide_up(items, 64), 1 << 13);
}

/// Launches a kernel whose first parameters are a thread's index and the number of threads.
template <class Function, class... Argument>
void launch_over(Device& device, const Kernel<Function>& kernel, int64 max_items,
                 const Argument&... arguments) {
  const int64 threads = threads_for_items(device, max_items);
  device.launch(kernel, {threads}, threads, arguments...);
}

/// Sums all levels of a tree, with a launch for each.
inline void sum_levels(Device& device, const CountTree& counts) {
  counts.for_each_level([&](const CountTree& level, int64 /*counts*/) {
    device.launch(sum_counts_kernel, {level.groups()}, level);
  });
}

}  // namespace stigmo::detail

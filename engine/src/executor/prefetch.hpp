// Tasks pass through three threads, so a loop over many finds their memory in another core's cache.
// These functions must be inlined, since GCC deletes a call of a function that only prefetches.
#pragma once

#include <stigmo/engine/detail/task.hpp>

namespace stigmo::detail {

[[gnu::always_inline]] inline void prefetch_bytes(const void* first, std::size_t count) {
  for (std::size_t offset = 0; first && offset < count; offset += 64)
    __builtin_prefetch(static_cast<const char*>(first) + offset, 1);
}

/// Includes the state of a run, which follows its Task.
[[gnu::always_inline]] inline void prefetch_task(const Task* task) { prefetch_bytes(task, 2 * sizeof(Task)); }

/// For the i-th pass of a loop over `count` tasks: prefetches later tasks, and what the nearer of them point
/// to. `task_at(index)` may return null.
template <class TaskAt>
[[gnu::always_inline]] inline void prefetch_after(std::size_t i, std::size_t count, const TaskAt& task_at) {
  if (i + 12 < count) prefetch_task(task_at(i + 12));
  if (const Task* soon = i + 6 < count ? task_at(i + 6) : nullptr) {
    __builtin_prefetch(soon->plan.uses.data());
    __builtin_prefetch(soon->completion.get());
    __builtin_prefetch(soon->account);
    if (!soon->subject) return;
    for (std::size_t offset = 0; offset < sizeof(Resource); offset += 64)
      __builtin_prefetch(reinterpret_cast<const char*>(soon->subject) + offset);
  }
}

}  // namespace stigmo::detail

// Tasks pass through three threads, so a loop over many finds their memory in another core's cache.
// These functions must be inlined, since GCC deletes a call of a function that only prefetches.
#pragma once

#include <stigmo/engine/detail/task.hpp>

namespace stigmo::detail {

template <bool for_writing>
[[gnu::always_inline]] inline void prefetch_bytes(const void* first, std::size_t count) {
  for (std::size_t offset = 0; first && offset < count; offset += 64)
    __builtin_prefetch(static_cast<const char*>(first) + offset, for_writing ? 1 : 0);
}

[[gnu::always_inline]] inline void prefetch_task(const Task* task) {
  if (!task) return;
  prefetch_bytes<true>(task, sizeof(Task));
  // A run's state, or a callable, comes next.
  prefetch_bytes<false>(reinterpret_cast<const char*>(task) + sizeof(Task), sizeof(Task));
}

/// For the i-th pass of a loop over `count` tasks: prefetches later tasks, and what the nearer of them point
/// to. `task_at(index)` may return null.
template <class TaskAt>
[[gnu::always_inline]] inline void prefetch_after(std::size_t i, std::size_t count, const TaskAt& task_at) {
  if (i + 12 < count) prefetch_task(task_at(i + 12));
  if (const Task* soon = i + 6 < count ? task_at(i + 6) : nullptr) {
    __builtin_prefetch(soon->plan.uses.data());
    __builtin_prefetch(soon->completion.get());
    __builtin_prefetch(soon->account);
    prefetch_bytes<false>(soon->subject, sizeof(Resource));
  }
}

}  // namespace stigmo::detail

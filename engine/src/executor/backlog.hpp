#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stigmo/engine/detail/task_safe_mutex.hpp>
#include <stigmo/engine/device_info.hpp>
#include <utility>

#include "executor/spin.hpp"

namespace stigmo::detail {

/// Bounds the tasks that are accepted but unfinished, and the memory that they hold. Thread-safe.
class Backlog {
 public:
  void add(uint64 bytes) {
    ++tasks_;
    if (bytes != 0) bytes_ += bytes;
  }

  void remove(uint64 tasks, uint64 bytes) {
    tasks_ -= tasks;
    if (bytes != 0) bytes_ -= bytes;
    if (waiters_ != 0 && has_capacity_again()) wake();
  }

  /// Removes tasks that the device began at `start` and has just finished. One thread at a time calls it.
  void finish(uint64 tasks, uint64 bytes, Clock::time_point start) {
    const auto now = Clock::now();
    busy_ticks_ += (now - std::max(start, std::exchange(last_finish_, now))).count();
    finished_ += tasks;
    peak_tasks_ = std::max<uint64>(peak_tasks_, tasks_);
    remove(tasks, bytes);
  }

  EngineActivity activity() const {
    return {.queued = static_cast<int64>(tasks_),
            .peak_queued = static_cast<int64>(peak_tasks_),
            .finished = static_cast<int64>(finished_),
            .busy_seconds = std::chrono::duration<double>{Clock::duration{busy_ticks_}}.count()};
  }

  /// If the backlog is full, waits until half of it is gone, so that a producer is not woken for every task.
  bool wait_for_capacity(std::chrono::nanoseconds limit) {
    if (tasks_ < max_tasks && bytes_ < max_bytes) return true;
    const TaskSafeMutex::WaitForEngine waiting;
    std::unique_lock lock{mutex_};
    ++waiters_;
    const bool has_capacity =
        has_capacity_.wait_for(lock, limit, [this] { return is_lifted_ || has_capacity_again(); });
    --waiters_;
    return has_capacity;
  }

  /// Lets every waiter through from now on.
  void lift() {
    is_lifted_ = true;
    wake();
  }

 private:
  static constexpr uint64 max_tasks = 4096;
  static constexpr uint64 max_bytes = uint64{256} << 20;

  bool has_capacity_again() const { return tasks_ <= max_tasks / 2 && bytes_ <= max_bytes / 2; }

  void wake() {
    const std::lock_guard lock{mutex_};
    has_capacity_.notify_all();
  }

  std::atomic<uint64> tasks_{0};
  std::atomic<uint64> bytes_{0};
  std::atomic<uint64> peak_tasks_{0};
  std::atomic<uint64> finished_{0};
  std::atomic<Clock::rep> busy_ticks_{0};
  Clock::time_point last_finish_;
  std::atomic<int> waiters_{0};
  std::atomic<bool> is_lifted_{false};
  std::mutex mutex_;
  std::condition_variable has_capacity_;
};

}  // namespace stigmo::detail

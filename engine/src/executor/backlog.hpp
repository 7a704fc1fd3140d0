#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stigmo/engine/detail/task.hpp>
#include <stigmo/engine/detail/task_safe_mutex.hpp>
#include <stigmo/engine/device_info.hpp>
#include <utility>

namespace stigmo::detail {

/// Bounds the tasks that are accepted but unfinished, and the memory that they hold. Thread-safe.
class Backlog {
 public:
  void add(Task& task) {
    const uint64 bytes = task.plan.staged_bytes;
    task.is_excess = task.subject && is_full();
    if (task.is_excess) {
      ++task.account->excess_tasks;
      task.account->excess_bytes += bytes;
    }
    ++tasks_;
    if (task.stepper()) ++runs_;
    if (bytes != 0) bytes_ += bytes;
  }

  /// Takes back tasks that were added.
  void remove(std::span<const std::unique_ptr<Task>> tasks) {
    uint64 bytes = 0;
    uint64 runs = 0;
    for (const auto& task : tasks) {
      bytes += task->plan.staged_bytes;
      runs += task->stepper() ? 1 : 0;
      if (!task->is_excess) continue;
      --task->account->excess_tasks;
      task->account->excess_bytes -= task->plan.staged_bytes;
    }
    tasks_ -= tasks.size();
    if (runs != 0) runs_ -= runs;
    if (bytes != 0) bytes_ -= bytes;
    if (waiters_ != 0 && has_capacity_again()) wake();
  }

  /// Removes tasks that the device has finished. One thread at a time calls it.
  void finish(std::span<const std::unique_ptr<Task>> tasks) {
    finished_ += tasks.size();
    peak_tasks_ = std::max<uint64>(peak_tasks_, tasks_);
    remove(tasks);
  }

  EngineActivity activity() const {
    return {.queued = static_cast<int64>(tasks_),
            .peak_queued = static_cast<int64>(peak_tasks_),
            .finished = static_cast<int64>(finished_),
            .runs = static_cast<int64>(runs_)};
  }

  /// If the backlog is full, waits until half of it is gone, so that a producer is not woken for every task.
  /// An object that has added little since the backlog filled up does not wait.
  bool wait_for_capacity(const Account* account, std::chrono::nanoseconds limit) {
    if (!is_full()) return true;
    if (account && account->excess_tasks < max_excess_tasks && account->excess_bytes < max_excess_bytes)
      return true;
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
  static constexpr uint64 max_excess_tasks = 16;
  static constexpr uint64 max_excess_bytes = uint64{16} << 20;

  bool is_full() const { return tasks_ >= max_tasks || bytes_ >= max_bytes; }
  bool has_capacity_again() const { return tasks_ <= max_tasks / 2 && bytes_ <= max_bytes / 2; }

  void wake() {
    const std::lock_guard lock{mutex_};
    has_capacity_.notify_all();
  }

  std::atomic<uint64> tasks_{0};
  std::atomic<uint64> runs_{0};
  std::atomic<uint64> bytes_{0};
  std::atomic<uint64> peak_tasks_{0};
  std::atomic<uint64> finished_{0};
  std::atomic<int> waiters_{0};
  std::atomic<bool> is_lifted_{false};
  std::mutex mutex_;
  std::condition_variable has_capacity_;
};

}  // namespace stigmo::detail

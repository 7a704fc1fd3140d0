#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <stigmo/kernels/portable.hpp>
#include <thread>
#include <vector>

namespace stigmo::detail {

/// Threads that run a parallel loop together with the one thread that owns the pool.
class WorkerPool {
 public:
  /// `threads` counts the owner.
  explicit WorkerPool(int32 threads);
  ~WorkerPool();

  int32 threads() const { return static_cast<int32>(workers_.size()) + 1; }
  /// The threads that a loop started now would use. A nested loop runs on its calling thread alone.
  int32 free_threads() const { return is_in_loop_ ? 1 : threads(); }

  /// Calls `body(part)` for each part in [0, parts), each thread taking the next one that is left. Throws the
  /// first error once all have returned.
  void for_each(int64 parts, const std::function<void(int64)>& body);

 private:
  struct Loop;

  void work();
  void end_workers();

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable is_idle_;
  std::atomic<uint64> generation_{0};
  Loop* loop_ = nullptr;  // null once the owner has run out of parts, so that a late worker stays out
  std::atomic<int32> busy_workers_{0};
  bool is_in_loop_ = false;
  bool is_ending_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace stigmo::detail

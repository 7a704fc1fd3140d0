#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// Threads that take jobs in order, with a limit on the memory of unfinished jobs. A job that throws does not
/// keep later ones from running.
class ThreadPool {
 public:
  explicit ThreadPool(std::size_t threads, int64 max_bytes = INT64_MAX);
  /// Waits for all jobs.
  ~ThreadPool();

  /// Waits until the job's `bytes` fit within the limit, or no other job is left.
  void post(int64 bytes, std::function<void()> job);
  void raise_limit(int64 max_bytes);
  void wait();
  /// Throws the first error of any job so far.
  void throw_if_failed() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stigmo::detail

#pragma once

#include <stigmo/engine/future.hpp>
#include <stigmo/kernels/portable.hpp>

namespace stigmo {
namespace detail {

struct RunProgress {
  std::atomic<int64> steps_done{0};
  std::atomic<int64> steps_issued{0};
  std::atomic<bool> is_cancelled{false};
};

}  // namespace detail

/// Steps that are queued or under way. Dropping it neither waits nor cancels.
class Run {
 public:
  Run(Future<void> future, std::shared_ptr<detail::RunProgress> progress)
      : future_{std::move(future)}, progress_{std::move(progress)} {}

  bool ready() const { return future_.ready(); }
  void wait() const { future_.wait(); }
  bool wait_for(std::chrono::nanoseconds limit) const { return future_.wait_for(limit); }

  /// Waits, then throws the run's error or returns the steps that it took.
  int64 get() const {
    future_.get();
    return steps_done();
  }

  /// The steps that the device is known to have finished.
  int64 steps_done() const { return ready() ? progress_->steps_issued : progress_->steps_done; }

  /// Ends the run soon, between two steps. Safe in a signal handler.
  void cancel() const noexcept { progress_->is_cancelled = true; }

 private:
  Future<void> future_;
  std::shared_ptr<detail::RunProgress> progress_;
};

}  // namespace stigmo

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

  // These work as those of a Future do.

  template <class Continuation>
  void on_ready(Continuation continuation) const {
    future_.on_ready(std::move(continuation));
  }
  bool await_ready() const { return future_.await_ready(); }
  template <class Coroutine>
  bool await_suspend(Coroutine coroutine) const {
    return future_.await_suspend(coroutine);
  }
  int64 await_resume() const { return get(); }

 private:
  friend std::shared_ptr<detail::Completion> completion_of(const Run& run) {
    return completion_of(run.future_);
  }

  Future<void> future_;
  std::shared_ptr<detail::RunProgress> progress_;
};

}  // namespace stigmo

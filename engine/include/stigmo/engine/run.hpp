#pragma once

#include <stigmo/engine/detail/team.hpp>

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

namespace detail {

/// Issues the next `steps` steps and returns how many they were. Fewer than asked for ends the run.
using Advance = std::function<int64(Device& device, int64 steps)>;

/// One object's part in a chunk of a batch.
struct Share {
  void* object;
  int64 steps;
  int64 taken = 0;  ///< fewer than `steps` ends that run
  std::exception_ptr error;
};

/// Marks a run as too small to fill a device. An engine gathers the queued small runs of different objects:
/// a CPU gives each a thread, and a GPU hands those of one key and function to `advance_together`.
struct Batching {
  void* object = nullptr;
  uint64 key = 0;
  void (*advance_together)(Device& device, std::span<Share> shares) = nullptr;
};

/// Queues a run. It is cut into chunks of some milliseconds, each a multiple of 8 steps but for the last.
Run submit_run(Executor& executor, std::vector<Use> uses, int64 steps, Advance advance,
               Batching batching = {});

struct MemberRun {
  Member member;
  std::vector<Use> uses;
  Advance advance;
};

/// The same for the members of a team in this process. All take the same chunks, so a run that is cancelled
/// on any rank ends on each, at one step.
Run submit_run(std::vector<MemberRun> runs, int64 steps);

}  // namespace detail
}  // namespace stigmo

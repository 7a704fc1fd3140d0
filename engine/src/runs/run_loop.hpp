#pragma once

#include "executor/spin.hpp"
#include "runs/run_task.hpp"

namespace stigmo::detail {

struct EndedRun {
  RunTask* run;
  std::exception_ptr error;
};
using OnEnded = std::function<void(std::span<const EndedRun>)>;

/// Steps runs together, a chunk of steps at a time. The host stays one chunk ahead of the device, so the
/// device is never idle and a cancellation takes effect soon.
class RunLoop {
 public:
  /// Without `is_together` there is one run. With it, all runs have the same `advance_together` and key.
  RunLoop(Device& device, bool is_together) : device_{device}, is_together_{is_together} {}

  /// Issues the first chunk of some more runs, and does not wait for it.
  void join(std::span<RunTask* const> runs);
  /// Takes every run to its end, and reports each run once, as soon as its last step is issued.
  void finish(const OnEnded& on_ended);

 private:
  /// Runs whose present chunk was issued in one go.
  struct Group {
    std::vector<RunTask*> runs;
    std::vector<RunChunk> chunks;
    Continuation continuation;
  };

  int64 next_steps(const RunTask& run) const;
  void issue_chunk(std::span<RunTask* const> runs);
  void issue_group(std::span<RunTask* const> runs);
  void conclude(Group& group);
  /// Returns the group's runs that have ended, and adds the others to `going_on`.
  std::vector<EndedRun> take_ended(const Group& group, std::vector<RunTask*>& going_on) const;

  Device& device_;
  bool is_together_;
  int64 chunk_ = 0;
  Clock::time_point chunk_start_;
  std::vector<Group> groups_;
  std::shared_ptr<Event> last_end_;
};

}  // namespace stigmo::detail

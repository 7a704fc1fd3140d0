#pragma once

#include <map>

#include "runs/run_loop.hpp"

namespace stigmo::detail {

/// Small runs, none of which writes what another uses. A GPU steps the runs of one kind together, and a CPU
/// gives each run a thread.
class RunBatch {
 public:
  explicit RunBatch(Device& device) : device_{device} {}

  /// Runs of one kind must be adjacent. A GPU starts on them at once.
  void join(std::span<RunTask* const> runs);
  /// Takes every run to its end, and leaves the batch empty. `on_ended` is called by one thread at a time.
  void finish(const OnEnded& on_ended);

 private:
  Device& device_;
  std::map<RunKind, RunLoop> together_;
  std::vector<RunTask*> alone_;
};

}  // namespace stigmo::detail

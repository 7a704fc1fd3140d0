#pragma once

#include <stigmo/engine/detail/submit_run.hpp>

#include "recycler.hpp"

namespace stigmo::detail {

struct RunTask final : Task {
  static void* operator new(std::size_t /*bytes*/) { return Recycler<RunTask>{}.allocate(1); }
  static void operator delete(void* task) { Recycler<RunTask>{}.deallocate(static_cast<RunTask*>(task), 1); }

  void run(Device& device) override;
  RunTask* as_small_run() override { return batching.object ? this : nullptr; }

  int64 steps = 0;
  Advance advance;
  Batching batching;
  Member member;
  RunProgress* progress = nullptr;  ///< lives as long as the completion
};

struct EndedRun {
  RunTask* run;
  std::exception_ptr error;
};
using OnEnded = std::function<void(std::span<const EndedRun>)>;

/// Takes every run to its end, and reports each once, as soon as it is all issued. `on_ended` is called by
/// one thread at a time.
void run_batch(Device& device, std::span<RunTask* const> runs, const OnEnded& on_ended);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/engine/detail/submit_run.hpp>

#include "executor/recycler.hpp"

namespace stigmo::detail {

/// Equal for runs that can be stepped together.
using RunKind = std::pair<std::uintptr_t, uint64>;

struct RunTask final : Task {
  static void* operator new(std::size_t /*bytes*/) { return Recycler<RunTask>{}.allocate(1); }
  static void operator delete(void* task) { Recycler<RunTask>{}.deallocate(static_cast<RunTask*>(task), 1); }

  void run(Device& device) override;
  RunTask* as_small_run() override { return batching.object ? this : nullptr; }
  RunKind kind() const { return {reinterpret_cast<std::uintptr_t>(batching.advance_together), batching.key}; }

  int64 steps = 0;
  Advance advance;
  Batching batching;
  EngineRank engine_rank;
  RunProgress* progress = nullptr;  ///< lives as long as the completion
};

}  // namespace stigmo::detail

// How a CPU runs a rule so that a division by 0 or a bad address fails the run, and not the process.
// For the host only.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

/// Some agents or cells of one launch. An index is an agent's slot, or counts cells along `params.rows`.
struct RulePiece {
  const KernelParams& params;
  const AgentColumns* agents;  ///< null for a cell rule
  Phase phase;
  const void* launch;
  /// Runs the rule for the indices from `first` up to `end`, and calls mark_progress before each.
  void (*run)(const void* launch, int64 first, int64 end, volatile int64& progress);
  int64 first;
  int64 end;
  RunGroup run_group = nullptr;  ///< null if they cannot run in lanes
};

inline void mark_progress(volatile int64& progress, int64 index) {
  progress = index;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);  // keeps the rule's loads from moving above the store
}

/// The library implements this. A rule that is loaded at run time cannot link to it, but can call through it.
class RuleGuard {
 public:
  /// Runs the piece unless its step is skipped, and reports undefined behavior as a fault.
  virtual void run(const RulePiece& piece) = 0;
  /// Calls `body`, which runs a rule. Returns false, and reports nothing, if it met undefined behavior.
  virtual bool survives(void (*body)(void* state, volatile int64& progress), void* state) = 0;

 protected:
  ~RuleGuard() = default;
};

/// What a rule that is loaded at run time calls when a check fails, and at each checked random draw.
struct CheckHooks {
  /// Does not return.
  void (*on_undefined)(Undefined what, const char* file, uint32 line);
  /// Does not return if this step has drawn the number before.
  void (*on_draw)(uint64 number, const char* key);
};

}  // namespace stigmo::detail

#pragma once

#include <mutex>
#include <stigmo/kernels/detail/rules/rule_guard.hpp>
#include <unordered_set>

#include "rules/lane_choice.hpp"
#include "rules/trap.hpp"

namespace stigmo::detail {

/// Runs the rules of one world on a CPU, and turns their traps into faults.
///
/// A trap may occur while a rule is linking a take or a child into a list. So the rest of the step is
/// skipped, once the launch that trapped has run on to find the lowest agent ID or cell index that traps.
class TrappingGuard final : public RuleGuard {
 public:
  explicit TrappingGuard(LaneChoice& lane_choice) : lane_choice_{lane_choice} {}

  void run(const RulePiece& piece) override;
  bool survives(void (*body)(void* state, volatile int64& progress), void* state) override {
    return !call_trapping(body, state);
  }

  /// Between launches: the trap behind the fault, if this guard has seen it.
  std::optional<Trap> trap_behind(Fault fault) const;

  /// For rules that are loaded at run time.
  static const CheckHooks hooks;

 private:
  void run_singly(const RulePiece& piece, int64 first, int64 end);
  void run_in_lanes(const RulePiece& piece, int64 first, int64 end);
  void report(const RulePiece& piece, uint64 subject, const Trap& trap);
  static void check_draw(uint64 number, const char* key);
  /// False if this step has drawn the number before.
  bool note_draw(int64 step, uint64 number);

  LaneChoice& lane_choice_;
  std::mutex mutex_;
  uint64 first_fault_ = 0;  ///< packed
  Trap first_trap_{};
  int64 drawing_step_ = -1;
  /// A random number is a hash of all its inputs, so equal numbers have the same subject, key and index.
  std::unordered_set<uint64> drawn_;
};

}  // namespace stigmo::detail

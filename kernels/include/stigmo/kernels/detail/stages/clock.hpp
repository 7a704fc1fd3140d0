// A world's time, kept on its device so that the host can queue steps without knowing how they turn out.
//
// Steps are queued in rounds. A launch knows only its step's offset in the round, so the launches of one
// round are like those of the next. Once the clock is halted, whatever is still queued does nothing.
#pragma once

#include <stigmo/kernels/atomics.hpp>
#include <stigmo/kernels/detail/rules/fault.hpp>

namespace stigmo::detail {

inline constexpr int32 steps_in_round = 32;

/// The value of `halted` when a split world pauses to grow its storage. A stop or a fault makes it 1.
inline constexpr uint32 halted_for_capacity = 2;
/// Its value when a fused pass is discarded; see fused/report.hpp.
inline constexpr uint32 halted_for_replay = 3;

/// The actions that rounding can distort without causing an error, and of which a run therefore warns.
enum Rounded : int32 { rounded_moves, rounded_deposits, rounded_kinds };

struct WorldClock {
  int64 steps;   ///< taken before this round, or in total once the world has stopped
  uint64 fault;  ///< packed, or 0
  uint32 halted;
  int32 last_offset;    ///< of the step that has the fault, or that must be replayed
  uint32 is_cut_short;  ///< undefined behavior has left that step unfinished
  /// For each kind in Rounded: 0, or 1 plus the index of a population whose results rounding has distorted.
  uint32 rounded[rounded_kinds];
  /// For each offset in the round: not 0 if that step does nothing. Each step reads a word of its own, so a
  /// fault can end the run after its step without racing with the rest of that step.
  uint32 skips[steps_in_round + 1];

  /// Steps from `offset` on will do nothing.
  void skip_from(int32 offset) {
    STIGMO_ROLLED
    for (; offset <= steps_in_round; ++offset) store_racing(skips[offset], 1U);
  }
  void halt(uint32 reason) {
    halted = reason;
    skip_from(0);
  }
  /// Between rounds: the steps whose results the world holds.
  constexpr int64 steps_taken() const {
    if (halted == halted_for_replay) return steps + last_offset;
    return fault == 0 ? steps : steps + last_offset + 1 - is_cut_short;
  }
};

/// One step of a round.
struct Tick {
  WorldClock* clock;
  int32 offset;
  bool is_muted;  ///< set for ghosts, since the strip that owns an agent reports its faults

  bool is_halted() const { return clock->skips[offset] != 0; }
  /// The steps before this one.
  int64 number() const { return clock->steps + offset; }
  /// Ends the run after this step.
  void report(Fault fault) const {
    if (is_muted || atomic_max(clock->fault, fault.packed()) != 0) return;
    clock->last_offset = offset;
    clock->skip_from(offset + 1);
  }
};

}  // namespace stigmo::detail

// A world's time, kept on its device so that the host can queue steps without knowing how they turn out.
//
// Steps are queued in rounds. A launch knows only its step's offset in the round, so the launches of one
// round are like those of the next. Once the clock is halted, whatever is still queued does nothing.
#pragma once

#include <stigmo/kernels/atomics.hpp>

namespace stigmo::detail {

inline constexpr int32 steps_in_round = 32;
inline constexpr int32 most_populations = 16;
inline constexpr int32 most_cell_rules = 64;
inline constexpr int32 id_bits = 48;

/// What a rule can do wrong. The act itself is left undone, so the step goes on, alike on every engine.
enum class Misdeed : uint32 {
  not_finite,
  past_reach,
  deposit_overflow,
  value_overflow,
  no_room,
  undeclared_claim,
  undeclared_birth,
  late_request,
};

/// Of several faults the earliest is reported, and among those the lowest rule's and subject's.
struct Fault {
  int32 offset;    ///< in the round
  int32 rule;      ///< a population's index, or most_populations and a cell rule's
  uint64 subject;  ///< an agent's ID or a cell's index
  Misdeed misdeed;

  /// Never 0, and larger for the fault that comes first.
  constexpr uint64 packed() const {
    const auto moment = static_cast<uint64>(offset << 7 | rule);
    return ~(moment << (id_bits + 4) | subject << 4 | static_cast<uint64>(misdeed));
  }
  static constexpr Fault unpacked(uint64 packed) {
    const uint64 bits = ~packed;
    return {static_cast<int32>(bits >> (id_bits + 11)), static_cast<int32>(bits >> (id_bits + 4) & 127),
            bits >> 4 & ((uint64{1} << id_bits) - 1), static_cast<Misdeed>(bits & 15)};
  }
};

/// What `halted` is when a split world pauses to make room. A stop or a fault makes it 1.
inline constexpr uint32 halted_for_room = 2;

struct WorldClock {
  int64 steps;  ///< taken before this round; once stopped, in all
  uint32 halted;
  uint64 fault;  ///< packed, or 0
};

/// One step of a round.
struct Tick {
  WorldClock* clock;
  int32 offset;
  bool is_muted;  ///< for ghosts, whose faults are their own strip's to report

  bool is_halted() const { return clock->halted != 0; }
  /// The steps before this one.
  int64 number() const { return clock->steps + offset; }
  void report(int32 rule, uint64 subject, Misdeed misdeed) const {
    if (!is_muted) atomic_max(clock->fault, Fault{offset, rule, subject, misdeed}.packed());
  }
};

}  // namespace stigmo::detail

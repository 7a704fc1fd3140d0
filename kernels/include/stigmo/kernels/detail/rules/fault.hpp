// What a rule can do wrong, in a form that many threads can report at once.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

inline constexpr int32 max_populations = 16;
inline constexpr int32 max_cell_rules = 64;
inline constexpr int32 id_bits = 48;

/// The offending action is not carried out, so the step goes on in the same way on every engine. Of several
/// violations by one agent, the first in this list is reported. The comments say what a fault's `detail` is.
enum class Violation : uint32 {
  undefined_behavior,  ///< an Undefined; in a C++ rule, only a CPU finds it
  state_not_finite,    ///< the word of the state
  child_not_finite,    ///< the word of the child's state
  move_not_finite,
  claim_not_finite,
  deposit_not_finite,  ///< the field's index among the Env's fields, as in the next two
  take_not_finite,
  value_not_finite,
  call_not_finite,  ///< a Call, as in the next one and the last three
  past_reach,
  deposit_overflow,
  value_overflow,
  no_room,
  undeclared,
  not_in_start,
  late_request,
};

/// What a rule was doing when it went wrong.
enum class Call : uint32 {
  look,
  claim,
  birth,
  move,
  die,
  search,
  measure,
  capture,
  send,
  jump,
  exchange,
  take
};

enum class Undefined : uint32 {
  division,
  bad_index,
  bad_cast,
  overflow,
  bad_shift,
  bad_address,
  illegal_instruction,
  reused_key,  ///< defined behavior in C++, but nearly always a mistake
  // Only rules in Python have these.
  raised,
  bad_operand,
  too_large,
};

/// Of the faults in one step, the lowest rule's is reported, and among those the lowest subject's.
struct Fault {
  /// A larger detail is reported as this one.
  static constexpr uint32 max_detail = 31;
  static constexpr uint32 code_limit = 512;  ///< above every code

  int32 rule;      ///< a population's index, or max_populations plus a cell rule's index
  uint64 subject;  ///< an agent's ID or a cell's index
  uint32 code;

  static constexpr uint32 code_of(Violation violation, uint32 detail = 0) {
    return static_cast<uint32>(violation) << 5 | min(detail, max_detail);
  }
  constexpr Violation violation() const { return static_cast<Violation>(code >> 5); }
  constexpr uint32 detail() const { return code & max_detail; }

  /// Never 0. Of two faults, the one to report has the larger packed value.
  constexpr uint64 packed() const { return ~((static_cast<uint64>(rule) << id_bits | subject) << 9 | code); }
  static constexpr Fault unpacked(uint64 packed) {
    const uint64 bits = ~packed;
    return {static_cast<int32>(bits >> (id_bits + 9)), bits >> 9 & ((uint64{1} << id_bits) - 1),
            static_cast<uint32>(bits % code_limit)};
  }
};

/// A remark is the worst thing that an agent or a cell has done so far, and a lower one is worse. All kinds
/// share one register, so a rule that does nothing wrong pays for only one comparison at its end.
namespace remark {

// Lower values than these are fault codes.
inline constexpr uint32 imprecise_deposit = Fault::code_limit;
inline constexpr uint32 shortest_move = imprecise_deposit + 1;
inline constexpr uint32 none = ~0U;

/// The remark for a move. A shorter move is worse, but a move of length 0 gives `none`.
inline uint32 of_move(float length) { return max(bits_of(length) - 1, shortest_move); }
inline float length_of(uint32 move) { return float_of(move + 1); }

}  // namespace remark
}  // namespace stigmo::detail

#include "rules/trapping_guard.hpp"

#include <span>
#include <utility>

namespace stigmo::detail {
namespace {

/// The state of a trapping call.
struct GuardedRange {
  TrappingGuard& guard;
  const RulePiece& piece;
  int64 first;
  int64 end;

  std::optional<Trap> run() {
    const auto body = [](void* state, volatile int64& progress) {
      const auto& range = *static_cast<GuardedRange*>(state);
      progress = range.first;
      range.piece.run(range.piece.launch, range.first, range.end, progress);
    };
    return call_trapping(body, this);
  }
};

uint64 subject_at(const RulePiece& piece, int64 index) {
  if (piece.agents) return piece.agents->id(index);
  const Lattice& lattice = piece.params.lattice;
  const int64 row = piece.params.rows.at(static_cast<int32>(index / lattice.width), lattice.height);
  return row * lattice.width + index % lattice.width;
}

/// The value that a trap leaves in its step's entry of WorldClock::skips. It makes every launch of the step
/// skip, except the one that trapped.
uint32 skip_mark_of(const RulePiece& piece) {
  const KernelParams& params = piece.params;
  return 2 + 4 * (2 * params.rule + params.tick.is_muted) + static_cast<uint32>(piece.phase);
}

/// 0 unless the step is halted.
uint32 skip_mark_in(const RulePiece& piece) {
  const Tick tick = piece.params.tick;
  return load_racing(tick.clock->skips[tick.offset]);
}

bool is_skipped(const RulePiece& piece) {
  if (piece.phase == Phase::start) return false;
  const uint32 mark = skip_mark_in(piece);
  return mark != 0 && mark != skip_mark_of(piece);
}

/// The outermost ghosts may get wrong outcomes of contests, so a ghost's trap while settling means nothing.
bool may_trap_harmlessly(const RulePiece& piece) {
  return piece.params.tick.is_muted && piece.phase == Phase::settle;
}

}  // namespace

const CheckHooks TrappingGuard::hooks{[](Undefined what, const char* file, uint32 line) {
                                        if (state_of_trapping_call()) raise_trap({what, file, line});
                                      },
                                      check_draw};

void TrappingGuard::run(const RulePiece& piece) {
  if (!piece.run_group) return run_singly(piece, piece.first, piece.end);
  lane_choice_.run(piece, [&](int64 first, int64 end, bool in_lanes) {
    in_lanes ? run_in_lanes(piece, first, end) : run_singly(piece, first, end);
  });
}

void TrappingGuard::run_in_lanes(const RulePiece& piece, int64 first, int64 end) {
  struct Group {
    const RulePiece& piece;
    int64 first;
    int64 end;
    int32 left_count;
    std::array<uint32, lane_group_size> left;
  } group{piece, first, end, 0, {}};
  const auto run_group = [](void* state, volatile int64& /*progress*/) {
    auto& [of, from, to, left_count, left] = *static_cast<Group*>(state);
    const auto count = static_cast<int32>(min<int64>(to - from, lane_group_size));
    left_count = of.run_group(of.launch, static_cast<uint32>(from), count, left.data());
  };
  // After a trap the agents run one at a time, which shows who caused it.
  for (; group.first < end && skip_mark_in(piece) == 0 && survives(run_group, &group);
       group.first += lane_group_size) {
    for (const uint32 slot : std::span{group.left}.first(group.left_count)) run_singly(piece, slot, slot + 1);
  }
  run_singly(piece, group.first, end);
}

void TrappingGuard::run_singly(const RulePiece& piece, int64 first, int64 end) {
  if (first >= end || is_skipped(piece)) return;
  GuardedRange range{*this, piece, first, end};
  std::optional<Trap> trap = range.run();
  while (trap && may_trap_harmlessly(piece)) {
    range.first = trap->progress + 1;
    trap = range.run();
  }
  if (!trap) return;

  // A trap takes microseconds, so from here on only lower subjects run, which would be reported instead.
  uint64 lowest = subject_at(piece, trap->progress);
  for (int64 index = trap->progress + 1; index < end; ++index) {
    const uint64 subject = subject_at(piece, index);
    if (subject > lowest) continue;
    if (const auto other = GuardedRange{*this, piece, index, index + 1}.run()) {
      trap = other;
      lowest = subject;
    }
  }
  report(piece, lowest, *trap);
}

void TrappingGuard::report(const RulePiece& piece, uint64 subject, const Trap& trap) {
  const Fault fault{piece.params.rule, subject,
                    Fault::code_of(Violation::undefined_behavior, static_cast<uint32>(trap.what))};
  // A ghost's trap is reported too. The owning strip reports the same fault, and this strip must not go on.
  const Tick tick{piece.params.tick.clock, piece.params.tick.offset, false};
  tick.report(fault);
  store_racing(tick.clock->is_cut_short, 1U);
  store_racing(tick.clock->skips[tick.offset], skip_mark_of(piece));

  const std::lock_guard lock{mutex_};
  if (fault.packed() < first_fault_) return;
  first_fault_ = fault.packed();
  first_trap_ = trap;
}

std::optional<Trap> TrappingGuard::trap_behind(Fault fault) const {
  return fault.packed() == first_fault_ ? std::optional{first_trap_} : std::nullopt;
}

void TrappingGuard::check_draw(uint64 number, const char* key) {
  const auto& range = *static_cast<GuardedRange*>(state_of_trapping_call());
  const Tick tick = range.piece.params.tick;
  if (!tick.is_muted && !range.guard.note_draw(tick.number(), number))
    raise_trap({Undefined::reused_key, key});
}

bool TrappingGuard::note_draw(int64 step, uint64 number) {
  const std::lock_guard lock{mutex_};
  if (std::exchange(drawing_step_, step) != step) drawn_.clear();
  return drawn_.insert(number).second;
}

}  // namespace stigmo::detail

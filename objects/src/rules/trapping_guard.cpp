#include "rules/trapping_guard.hpp"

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

bool is_skipped(const RulePiece& piece) {
  if (piece.phase == Phase::start) return false;
  const Tick tick = piece.params.tick;
  const uint32 mark = __atomic_load_n(&tick.clock->skips[tick.offset], __ATOMIC_RELAXED);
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
  if (piece.first == piece.end || is_skipped(piece)) return;
  GuardedRange range{*this, piece, piece.first, piece.end};
  std::optional<Trap> trap = range.run();
  while (trap && may_trap_harmlessly(piece)) {
    range.first = trap->progress + 1;
    trap = range.run();
  }
  if (!trap) return;

  // A trap takes microseconds, so from here on only lower subjects run, which would be reported instead.
  uint64 lowest = subject_at(piece, trap->progress);
  for (int64 index = trap->progress + 1; index < piece.end; ++index) {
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

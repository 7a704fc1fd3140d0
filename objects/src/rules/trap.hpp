// Survives a division by 0, a bad address or a failed check in a rule that runs on a CPU.
//
// The first call of `call_trapping` installs handlers for the signals that such faults raise. A signal from
// anywhere else goes on to the handler that the program had, so a JVM or a crash reporter keeps working.
#pragma once

#include <optional>
#include <stigmo/kernels/detail/rules/fault.hpp>

namespace stigmo::detail {

struct Trap {
  Undefined what;
  const char* text = nullptr;  ///< the rule's source file, or the key that was used again; may be null
  uint32 line = 0;
  int64 progress = 0;  ///< the body's progress when it trapped
};

/// Calls `body(state, progress)`, which is abandoned if it traps. So it must own nothing that needs a
/// destructor.
std::optional<Trap> call_trapping(void (*body)(void* state, volatile int64& progress), void* state);

/// Returns the `state` of the body that this thread is running, or null outside a body.
void* state_of_trapping_call();
/// Abandons the body that this thread is running. Only a body may call it.
[[noreturn]] void raise_trap(const Trap& trap);

}  // namespace stigmo::detail

// Ctrl-C and SIGTERM. Either ends the process at once with 128 + its number, unless it is deferred.
#pragma once

#include <string>

namespace stigmo::command {

void handle_interrupts();

/// From now on a signal is only recorded, so that work can end cleanly. A second signal, at least a second
/// later, still exits. The first signal prints `waiting` to stderr at once, unless that is empty. Call this
/// only once.
void defer_interrupts(const std::string& waiting);

/// The exit status for the recorded signal, or 0 if there has been none.
int interrupt_status();

}  // namespace stigmo::command

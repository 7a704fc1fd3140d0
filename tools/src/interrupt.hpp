// Ctrl-C and SIGTERM. Either ends the process at once with 128 + its number, unless it is deferred.
#pragma once

#include <string>

namespace stigmo::command {

void handle_interrupts();

/// From now on a signal is only noted, so that work can end in order. Another, a second later, still exits.
/// The first is answered at once on stderr with `waiting`, unless that is empty. Call this only once.
void defer_interrupts(const std::string& waiting);

/// The exit status that the noted signal calls for, or 0 if there has been none.
int interrupt_status();

}  // namespace stigmo::command

// Ctrl-C and SIGTERM. Either ends the process at once with 128 + its number, unless it is deferred.
#pragma once

namespace stigmo::command {

void handle_interrupts();

/// From now on a signal is only noted, so that work can end in order. Another, a second later, still exits.
void defer_interrupts();

/// The exit status that the noted signal calls for, or 0 if there has been none.
int interrupt_status();

}  // namespace stigmo::command

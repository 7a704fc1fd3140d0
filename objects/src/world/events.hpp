// Events happen inside a run, between its steps, so they keep their place among the world's queued work.
//
// An event makes a new plan, and each strip takes that plan in place of any older one that a queued task has;
// see WorldState::standing. A call that edits the plan first waits for the runs that may still reach an
// event.
#pragma once

#include <stigmo/objects/detail/changes.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Inside a task, on each strip: makes the events happen that are due at the world's step. Throws RuleError
/// if one cannot happen.
void let_events_happen(Device& device, WorldState& strip, const std::shared_ptr<const WorldPlan>& queued);

/// Gives a plan the set-up that its events leave at `step`, which may be an earlier one. Returns the changes
/// whose work is still to be done.
std::vector<Change> skip_to_step(WorldPlan& plan, int64 step);

void do_work(const std::vector<Change>& changes, Device& device, WorldState& strip, const WorldPlan& plan);

}  // namespace stigmo::detail

// Detects agents' moves and deposits that are too small for float32, and warns of them.
#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Sets which moves and deposits the agents' kernel checks. Each check is off once it has given a warning.
void set_rounding_checks(AgentKernelParams& params, const WorldPlan& plan, const WorldClock& time);

/// Warns of each kind of rounding that the world's clock records now and did not record `before`.
void warn_of_rounding(const WorldState& world, const WorldPlan& plan, const WorldClock& before);

}  // namespace stigmo::detail

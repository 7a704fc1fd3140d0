// Where float32 is too coarse for what agents do: the checks that a launch makes, and the warnings.
#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Fills in which moves and deposits the scene's agents check. What the world has warned of is not checked
/// again.
void set_rounding_checks(AgentKernelParams& params, const WorldPlan& plan, const WorldClock& time);

/// Warns of what the world's clock shows, and did not show `before`.
void warn_of_rounding(const WorldState& world, const WorldPlan& plan, const WorldClock& before);

}  // namespace stigmo::detail

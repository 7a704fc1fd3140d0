#pragma once

#include "rules/trapping_guard.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {

/// The fault that the world's clock has shown, in the words of a RuleError. `moment` leads them: "in step 7".
/// It is for tasks, and every strip of a split world calls it and gets the same words.
std::string describe_fault(Device& device, const WorldState& world, const WorldPlan& plan,
                           const TrappingGuard& guard, const std::string& moment);

}  // namespace stigmo::detail

#pragma once

#include "rules/trapping_guard.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {

/// The message of the RuleError for the fault in the world's clock. It starts with `moment`, such as "in step
/// 7". Only tasks may call this. Every strip of a split world calls it, and gets the same message.
std::string describe_fault(Device& device, const WorldState& world, const WorldPlan& plan,
                           const TrappingGuard& guard, const std::string& moment);

}  // namespace stigmo::detail

// Running the `start` of a rule that has just been added, if it has one. Only tasks may call these functions,
// which throw RuleError.
#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Agents keep their slots.
void start_agents(Device& device, WorldState& world, const WorldPlan& plan, std::size_t population);
/// Also sets the rule's counters to 0.
void start_cells(Device& device, WorldState& world, const WorldPlan& plan, std::size_t cell_rule);

}  // namespace stigmo::detail

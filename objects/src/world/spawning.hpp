// Placing and checking new agents. All of these functions throw InputError.
#pragma once

#include <stigmo/objects/detail/stored_map.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// The population's `room`: the given value, or else the default.
int64 room_for(const RulePart& part, const SpawnOptions& options);
/// Enlarges a population's `room` for `count` agents, if that room was not given and is too small.
void make_room(const std::shared_ptr<WorldState>& world, std::size_t population, int64 count);

/// Inside a task: the sorted, distinct indexes of the cells that agents which claim or jump occupy.
std::vector<int64> claimed_cells(Device& device, const WorldState& strip, const WorldPlan& plan);

/// Whether the table has a value for each agent, in which case no agent can be left out.
bool tells_agents_apart(const AgentTable& agents);
/// The checked positions, IDs and state columns that the options give or imply. IDs that are not given count
/// from `first_id`. Agents outside `rows` may be left out. Agents that are placed at random avoid the
/// `claimed` cells.
WorldSnapshot::Population new_agents(const WorldPlan& plan, const RulePart& part, const SpawnOptions& options,
                                     Rows rows, const std::vector<int64>& claimed, uint64 first_id = 0);
/// Inside a task: replaces a population's agents with new ones, runs their `start`, and then gives them the
/// table's state columns.
void load_and_start_agents(Device& device, WorldState& strip, const WorldPlan& plan, std::size_t population,
                           const WorldSnapshot::Population& all);

/// Checks that `count` is within the population's `room`.
void check_count(const RulePart& part, int64 count);
/// Checks that the population can be loaded. `walls` must cover all rows in which it has agents.
void check_agents(const WorldPlan& plan, const RulePart& part, const WorldSnapshot::Population& population,
                  const MapBand& walls);

}  // namespace stigmo::detail

// Placing and checking new agents. All of these functions throw InputError.
#pragma once

#include <stigmo/objects/detail/stored_map.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// The population's `room`: the given value, or else the default.
int64 room_for(const RulePart& part, const SpawnOptions& options);

/// The sorted, distinct indexes of the cells that agents which claim or jump occupy. If there is such a
/// population, this waits for the world's queued work.
std::vector<int64> claimed_cells(const std::shared_ptr<WorldState>& world,
                                 const std::shared_ptr<const WorldPlan>& plan);

/// The checked positions, IDs and state columns that the options give or imply. Agents outside `rows` may be
/// left out. Agents that are placed at random avoid the `claimed` cells.
WorldSnapshot::Population first_agents(const WorldPlan& plan, const RulePart& part,
                                       const SpawnOptions& options, Rows rows,
                                       const std::vector<int64>& claimed);

/// Checks that `count` is within the population's `room`.
void check_count(const RulePart& part, int64 count);
/// Checks that the population can be loaded. `walls` must cover all rows in which it has agents.
void check_agents(const WorldPlan& plan, const RulePart& part, const WorldSnapshot::Population& population,
                  const MapBand& walls);

}  // namespace stigmo::detail

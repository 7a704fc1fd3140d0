// Agents on their way into a world. All of this throws InputError.
#pragma once

#include <stigmo/objects/detail/stored_map.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// The room that a population gets.
int64 room_for(const RulePart& part, const SpawnOptions& options);

/// The cells in which the agents of populations that claim stand, each once and in order of index. It waits
/// for the world's queued work if there is such a population.
std::vector<int64> claimed_cells(const std::shared_ptr<WorldState>& world,
                                 const std::shared_ptr<const WorldPlan>& plan);

/// The positions and IDs that the options give or imply, and their state columns; checked.
/// Agents outside `rows` may be left out. Those placed at random keep off the `claimed` cells.
WorldSnapshot::Population first_agents(const WorldPlan& plan, const RulePart& part,
                                       const SpawnOptions& options, Rows rows,
                                       const std::vector<int64>& claimed);

/// Checks that the population has room for so many.
void check_count(const RulePart& part, int64 count);
/// Checks that the population can be loaded. `walls` are those of all rows in which it has agents.
void check_agents(const WorldPlan& plan, const RulePart& part, const WorldSnapshot::Population& population,
                  const MapBand& walls);

}  // namespace stigmo::detail

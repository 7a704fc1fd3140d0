// Agents on their way into a world. All of this throws InputError.
#pragma once

#include <stigmo/objects/detail/stored_map.hpp>

#include "plan.hpp"

namespace stigmo::detail {

/// The room that a population gets.
int64 room_for(const RulePart& part, const SpawnOptions& options);

/// The positions and IDs that the options give or imply, and their state columns; checked.
/// Agents outside `rows` may be left out.
WorldSnapshot::Population first_agents(const WorldPlan& plan, const RulePart& part,
                                       const SpawnOptions& options, Rows rows);

/// Checks that the population has room for so many.
void check_count(const RulePart& part, int64 count);
/// Checks that the population can be loaded. `walls` are those of all rows in which it has agents.
void check_agents(const WorldPlan& plan, const RulePart& part, const WorldSnapshot::Population& population,
                  const MapBand& walls);

}  // namespace stigmo::detail

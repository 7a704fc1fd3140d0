#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Queues the steps of a split world on each of its strips in this process.
Run submit_split_run(const std::shared_ptr<WorldState>& world, const std::shared_ptr<const WorldPlan>& plan,
                     int64 steps);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/engine/detail/submit_run.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Queues steps of a world with its current plan. A small world may be batched with others.
Run submit_world_run(const std::shared_ptr<WorldState>& world, int64 steps);

}  // namespace stigmo::detail

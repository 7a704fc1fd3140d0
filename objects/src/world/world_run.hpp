#pragma once

#include <stigmo/engine/detail/submit_run.hpp>

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Queues steps of a world as it is set up now. A small one may share its launches with others.
Run submit_world_run(const std::shared_ptr<WorldState>& world, int64 steps);

}  // namespace stigmo::detail

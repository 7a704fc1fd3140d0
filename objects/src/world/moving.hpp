#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

void move_world(const Handle<WorldState>& world, Engine& target);

}  // namespace stigmo::detail

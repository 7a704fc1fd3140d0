#pragma once

#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// Gives the table the float32 positions that stand for these in the world. Each lies in the cell that a grid
/// would take the position for. With fine positions, the table also gets what the float32 lacks.
void set_positions(const World& world, Items<Position> positions, AgentTable& agents);

}  // namespace stigmo::detail

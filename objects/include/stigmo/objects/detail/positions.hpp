#pragma once

#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// Converts rows of x, y and in a volume z to float32 and appends them to `agents`. Each result lies in the
/// cell that a grid would find for the original. With fine positions, the table also gets the rounding
/// remainders. The options must give the world's size and edges themselves.
void set_positions(const WorldOptions& world, std::span<const double> coordinates, AgentTable& agents);

}  // namespace stigmo::detail

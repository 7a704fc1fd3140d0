// Where agents are put when a caller gives their positions.
#pragma once

#include "plan/plan.hpp"

namespace stigmo::detail {

/// The float32 nearest to `cell + fraction` that still lies in the cell.
float coordinate_in(int32 cell, double fraction);

/// Wraps the positions that lie beyond joined edges.
void wrap_positions(const WorldPlan& plan, AgentTable& agents);

}  // namespace stigmo::detail

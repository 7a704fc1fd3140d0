#pragma once

#include "partition/migration.hpp"
#include "plan/stage.hpp"

namespace stigmo::detail {

/// The pass for a strip of a split world. It adds the stages that exchange halos and agents, and tells each
/// stage how far beyond the strip it must work. Returns the depths of halos and ghosts that this needs.
Depths insert_exchanges(StepProgram& program, const WorldPlan& plan);

}  // namespace stigmo::detail

#pragma once

#include "plan/stage.hpp"

namespace stigmo::detail {

/// The stages of one step, in their order, before any pass has changed them.
StepProgram build_program(const WorldPlan& plan);

}  // namespace stigmo::detail

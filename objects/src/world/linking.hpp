#pragma once

#include "plan/plan.hpp"

namespace stigmo::detail {

/// Looks up the populations and quantities that the plan's rules name, and notes what follows for each
/// population. Throws InputError if a name is wrong. A part that is only missing sets `plan.link_error`.
void link_rules(WorldPlan& plan);

}  // namespace stigmo::detail

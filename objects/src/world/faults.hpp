#pragma once

#include "plan.hpp"

namespace stigmo::detail {

/// What a rule did wrong, in the words of a RuleError. `moment` leads them: "in step 7".
std::string describe_fault(const Fault& fault, const WorldPlan& plan, const std::string& moment);

}  // namespace stigmo::detail

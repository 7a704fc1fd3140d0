// Binding a rule to a world. All of these functions throw InputError.
#pragma once

#include "world/plan_edit.hpp"

namespace stigmo::detail {

/// A rule with its default Env, whose fields are not yet bound.
RulePart unbound_rule(const std::string& name, const Rule& rule, int64 every, const WorldState& world);

/// Sets members of the Env by name, and binds any field that is still unbound to the one of its own name.
void set_parameters(RulePart& part, const Parameters& parameters, const WorldPlan& plan);
/// Takes a whole Env of the rule's own type.
void set_env(RulePart& part, const void* env, const WorldPlan& plan, uint64 world_serial);

/// Evaluates the rule's reach and claims, and notes in the plan which fields a cell rule sets.
void finish_binding(RulePart& part, WorldPlan& plan);

}  // namespace stigmo::detail

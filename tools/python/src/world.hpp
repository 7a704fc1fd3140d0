// What the bindings of worlds, rules and populations share.
#pragma once

#include "pending.hpp"

namespace stigmo::python {

using HeldWorld = Held<World>;
using RuleClass = nb::type_object;
/// A rule, a class that is one or, as in a model file, a bundled rule's name or the path of a rule's file.
using RuleOrName = std::variant<Rule, RuleClass, std::string, Path>;

/// A Population does not expose its engine, so this also holds its world.
struct Agents : Population {
  HeldWorld world;
};

template <class T>
std::vector<T> column_of(nb::handle values, const std::string& name) {
  const auto array = packed<T>(values, name, {{-1}});
  return {array.data(), array.data() + array.size()};
}

Rule rule_of(const RuleOrName& rule);
/// The name of a field, which must belong to `world`. `what` is the argument that gave it.
std::string name_in(const World& world, const Grid& field, const std::string& what);
Parameters parameters_of(const World& world, const nb::kwargs& given);
/// Takes a keyword out of a rule's parameters, unless the rule has a parameter of that name. A value that is
/// no number gives NaN.
std::optional<double> take_keyword(const Rule& rule, Parameters& parameters, const char* name);
int64 take_every(const Rule& rule, Parameters& parameters);

void bind_rules(nb::module_& module);
void bind_population(nb::module_& module);
void bind_spawn(nb::class_<HeldWorld>& type);
void bind_output(nb::module_& module, nb::class_<HeldWorld>& type);

}  // namespace stigmo::python

// Rules, and their parameters as keywords.
#include <stigmo/objects/detail/python_rules.hpp>

#include "world.hpp"

namespace stigmo::python {
namespace {

Typed<"dict[str, float | str]"> defaults_of(const std::vector<RuleMember>& members) {
  nb::dict defaults;
  for (const RuleMember& member : members) {
    const nb::object number = nb::cast(member.initial);
    defaults[member.name.c_str()] = member.takes_name()                  ? nb::cast(member.initial_name)
                                    : member.type == MemberType::flag    ? nb::object{nb::bool_{number}}
                                    : member.type == MemberType::integer ? nb::object{nb::int_{number}}
                                                                         : number;
  }
  return {defaults};
}

Rule from_class(const RuleClass& rule) {
  const nb::object made = nb::module_::import_("stigmo._rules").attr("translation_of")(rule);
  const auto text_of = [&](const char* name) { return nb::cast<std::string>(made.attr(name)); };
  const std::array texts{text_of("text"), text_of("name"), text_of("place")};
  const auto fingerprint = nb::cast<uint64>(made.attr("fingerprint"));
  return without_gil([&] { return detail::rule_from_python(texts[0], texts[1], texts[2], fingerprint); });
}

}  // namespace

Rule rule_of(const RuleOrName& rule) {
  if (const auto* given = std::get_if<Rule>(&rule)) return *given;
  if (const auto* given = std::get_if<RuleClass>(&rule)) return from_class(*given);
  const auto* text = std::get_if<std::string>(&rule);
  if (!text || text->find_first_of("./") != text->npos)
    return without_gil([&] { return Rule::from_file(text ? Path{*text} : std::get<Path>(rule)); });
  std::vector<std::string> names;
  for (const auto& [name, bundled] : bundled_rules()) names.push_back(name);
  return bundled_rules().at(names[keyword(nb::cast(*text), "rule", names)]);
}

std::string name_in(const World& world, const Grid& field, const std::string& what) {
  if (field.id() != world.id() || &field.engine() != &world.engine())
    throw InputError{what + " must be a field of this world, from its add_field"};
  return field.field_name;
}

Parameters parameters_of(const World& world, const nb::kwargs& given) {
  Parameters parameters;
  for (const auto [key, item] : given) {
    const nb::object value = support("plain")(item);
    const auto name = nb::cast<std::string>(key);
    if (nb::isinstance<nb::str>(value)) {
      parameters.emplace(name, nb::cast<std::string>(value));
    } else if (nb::isinstance<Grid>(value)) {
      const Grid& field = nb::cast<const Grid&>(value);
      parameters.emplace(name, name_in(world, field, name));
    } else if (nb::isinstance<Agents>(value)) {
      const Agents& agents = nb::cast<const Agents&>(value);
      if (agents.world.id() != world.id() || &agents.world.engine() != &world.engine())
        throw InputError{name + " must be a population of this world, from its spawn"};
      parameters.emplace(name, agents.name());
    } else if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) {
      const auto elements = column_of<double>(value, name);
      for (std::size_t k = 0; k < elements.size(); ++k)
        parameters.emplace(name + '[' + std::to_string(k) + ']', elements[k]);
    } else if (nb::isinstance<nb::bool_>(value)) {
      parameters.emplace(name, nb::cast<bool>(value));
    } else if (double number = 0; nb::try_cast(value, number)) {
      parameters.emplace(name, number);
    } else {
      throw InputError{
          name +
          " must be a number, a flag, a field or its name, a population or its name, or a list for an array"};
    }
  }
  return parameters;
}

std::optional<double> take_keyword(const Rule& rule, Parameters& parameters, const char* name) {
  if (std::ranges::count(rule.parameters(), name, &RuleMember::name) != 0) return {};
  const auto given = parameters.extract(name);
  if (!given) return {};
  const double* const value = std::get_if<double>(&given.mapped().value);
  return value ? *value : NAN;
}

int64 take_every(const Rule& rule, Parameters& parameters) {
  const double every = take_keyword(rule, parameters, "every").value_or(1);
  if (every != std::floor(every) || std::abs(every) > 0x1p62)
    throw InputError{"every must be a whole number of steps"};
  return static_cast<int64>(every);
}

void bind_rules(nb::module_& module) {
  nb::class_<Rule>(module, "Rule", "What agents or cells do, compiled. It runs as native code.")
      .def_static("of", from_class, "rule"_a, "Compiles a class that has @stigmo.agent or @stigmo.cell_rule.")
      .def_static(
          "from_file",
          [](const Path& header, const std::string& name) {
            return without_gil([&] { return Rule::from_file(header, name); });
          },
          "header"_a, "name"_a = "",
          "Compiles a header or a Python file, or finds it in the cache. `name` picks among several rules.")
      .def_static(
          "from_text",
          [](const std::string& text, const std::string& name) {
            return without_gil([&] { return Rule::from_text(text, name); });
          },
          "text"_a, "name"_a = "")
      .def_prop_ro("name", &Rule::name)
      .def_prop_ro("is_cell_rule", &Rule::is_cell_rule)
      .def_prop_ro(
          "state", [](const Rule& self) { return defaults_of(self.state()); }, "With their defaults.")
      .def_prop_ro(
          "parameters", [](const Rule& self) { return defaults_of(self.parameters()); },
          "With their defaults.")
      .def_prop_ro("counters", &Rule::counters);
  module.def("use_python", detail::use_python, "interpreter"_a, "package_folders"_a,
             "For the package's own use.");
  module.def("bundled_rules", [] { return bundled_rules(); }, "The rules that come with Stigmo, by name.");
}

}  // namespace stigmo::python

// Keys that refer to a model's populations, to their members and to its quantities.

#include <algorithm>
#include <cmath>

#include "model/describe.hpp"

namespace stigmo::detail {

Names quantities_of(const ModelDescription& model) {
  Names quantities;
  for (const FieldDescription& field : model.fields) quantities.push_back("fields." + field.name + ".sum");
  for (const auto* parts : {&model.populations, &model.cell_rules}) {
    for (const RuleDescription& part : *parts) {
      if (!part.rule.is_cell_rule()) quantities.push_back(part.key_prefix() + "count");
      for (const std::string& counter : part.rule.counters())
        quantities.push_back(part.key_prefix() + counter);
    }
  }
  for (const RuleDescription& population : model.populations) {
    for (const RuleMember& member : population.rule.state()) {
      for (const char* statistic : {"sum", "mean", "min", "max"})
        quantities.push_back(population.key_prefix() + member.name + '.' + statistic);
    }
  }
  return quantities;
}

void check_names_in(const Key& table, const RuleDescription& part, const ModelDescription& model) {
  for (const RuleMember& member : part.rule.parameters()) {
    if (!member.takes_name() || member.is_field()) continue;
    const Names known = member.is_population() ? names_of(model.populations) : quantities_of(model);
    if (const Key key = table[member.name]) {
      key.keyword(known);
    } else if (std::ranges::count(known, member.initial_name) == 0) {
      const std::string kind = member.is_population() ? "population" : "quantity";
      key.expect("the name of a " + kind +
                     (member.initial_name.empty()
                          ? ""
                          : ", since the model has none named " + excerpt(member.initial_name)),
                 suggest(member.initial_name, known));
    }
  }
}

const RuleDescription& population_named(const Key& key, const ModelDescription& model) {
  if (model.populations.empty()) key.refuse("the model has no agents");
  return model.populations[key.keyword(names_of(model.populations))];
}

RuleMember member_named(const Key& key, const RuleDescription& population, const ModelDescription& model) {
  const std::vector<RuleMember> members = columns_of(model.world, population.rule);
  return members[key.keyword(names_of(members))];
}

AgentChoice describe_choice(const Key& table, const RuleDescription& population,
                            const ModelDescription& model) {
  AgentChoice choice;
  table["where"].allow(names_of(columns_of(model.world, population.rule)));
  for (const Key& key : table["where"].members()) {
    const auto bound = [](const Key& part) {
      if (part.is<bool>()) return part.flag() ? 1.0 : 0.0;
      const double* const real = std::get_if<double>(&part.setting().value);
      return real && std::isinf(*real) ? *real : part.number();
    };
    const std::vector<Key> ends =
        key.is<Setting::List>() ? key.tuple(2, "a value or [low, high]") : key.items();
    choice.where.push_back({key.name(), bound(ends.front()), bound(ends.back())});
    if (bound(ends.front()) > bound(ends.back())) key.refuse("as [low, high], it holds no value");
  }
  if (const Key key = table["ids"]) {
    std::vector<uint64>& ids = choice.ids.emplace();
    for (const Key& item : key.items()) ids.push_back(item.integer(0));
    std::ranges::sort(ids);
  }
  if (const Key key = table["one_in"]) choice.one_in = key.integer(1);
  return choice;
}

}  // namespace stigmo::detail

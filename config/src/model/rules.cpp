// The tables that name a rule: [agents.NAME] and [cells.NAME].
#include <fmt/format.h>

#include <stigmo/config/bundled_rules.hpp>

#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

Rule find_rule(const Key& table, bool for_cells, ModelFiles& files) {
  const Key key = table["rule"];
  if (!key.is<std::string>()) key.expect("the name of a bundled rule, or the path of a header");
  if (key.text().find_first_of("./") != std::string::npos) {
    const std::string name = table["rule_name"] ? table["rule_name"].text() : "";
    return *files.once(key, fmt::format("rule {} {} {}", key.is_override(), name, key.text()),
                       [&] { return Rule::from_file(files.find(key), name); });
  }
  if (!bundled_rules().contains(key.text())) {
    Names names;
    for (const auto& [name, rule] : bundled_rules()) {
      if (rule.is_cell_rule() == for_cells) names.push_back(name);
    }
    key.refuse(fmt::format("{} is no bundled rule, nor the path of a header such as \"my_rule.hpp\"{}",
                           excerpt(key.text()), suggest(key.text(), names)));
  }
  if (const Key name = table["rule_name"])
    name.refuse("picks among a header's rules, and this rule is bundled");
  return bundled_rules().at(key.text());
}

double member_value(const Key& key, MemberType type) {
  if (type == MemberType::flag) return key.flag();
  if (type == MemberType::integer) return static_cast<double>(key.integer(INT32_MIN, INT32_MAX));
  return key.amount();
}

/// The table holds its own `keys` and the rule's parameters side by side.
void allow_keys(const Key& table, const Rule& rule, Names keys) {
  const auto is_key = [&](const std::string& name) { return std::ranges::find(keys, name) != keys.end(); };
  for (const RuleMember& member : rule.parameters()) {
    if (is_key(member.name))
      table["rule"].refuse(fmt::format(
          "its Env has a member \"{}\", which is a key of this table too; rename the member", member.name));
    keys.push_back(member.name);
  }
  for (const RuleMember& member : rule.state()) {
    if (const Key key = table[member.name]; key && !is_key(member.name))
      key.refuse(
          fmt::format("is each agent's own; give its first value as state = {{ {} = ... }}", member.name));
  }
  table.allow(keys);
}

RuleDescription describe_rule(const Key& table, bool for_cells, Names keys, const ModelDescription& model) {
  keys.insert(keys.end(), {"rule", "rule_name"});
  RuleDescription part{table.name(), find_rule(table, for_cells, *model.source->files)};
  if (part.rule.is_cell_rule() != for_cells) {
    table["rule"].refuse(for_cells ? "this rule is for agents; put it under [agents.NAME]"
                                   : "this rule is for cells; put it under [cells.NAME]");
  }
  const std::vector<RuleMember> members = part.rule.parameters();
  allow_keys(table, part.rule, std::move(keys));
  const Names fields = names_of(model.fields);
  for (const RuleMember& member : members) {
    const Key key = table[member.name];
    if (!key) continue;
    if (member.is_field()) {
      part.parameters.emplace(member.name, fields[key.keyword(fields)]);
    } else if (member.type == MemberType::flag) {
      part.parameters.emplace(member.name, key.flag());
    } else {
      part.parameters.emplace(member.name, member_value(key, member.type));
    }
  }
  return part;
}

}  // namespace

RuleDescription describe_population(const Key& table, const ModelDescription& model) {
  RuleDescription part = describe_rule(table, false, {"count", "room", "region", "state"}, model);
  part.spawn.count = table["count"].integer(0);
  if (const Key key = table["room"]) part.spawn.room = key.integer(part.spawn.count);
  if (const Key key = table["region"]) part.spawn.region = describe_rectangle(key, model.world);
  const std::vector<RuleMember> state = part.rule.state();
  table["state"].allow(names_of(state));
  for (const RuleMember& member : state) {
    if (const Key key = table["state"][member.name]) {
      part.spawn.agents.state.push_back({member.name, {member_value(key, member.type)}});
    }
  }
  return part;
}

RuleDescription describe_cell_rule(const Key& table, const ModelDescription& model) {
  return describe_rule(table, true, {}, model);
}

}  // namespace stigmo::detail

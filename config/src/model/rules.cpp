// The tables that name a rule: [agents.NAME] and [cells.NAME].
#include <fmt/format.h>

#include <stigmo/config/bundled_rules.hpp>

#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

Rule find_rule(const Key& table, bool for_cells, ModelFiles& files) {
  const Key key = table["rule"];
  if (!key.is<std::string>())
    key.expect("the name of a bundled rule, or the path of a header or a Python file");
  if (key.text().find_first_of("./") != std::string::npos) {
    const std::string name = table["rule_name"] ? table["rule_name"].text() : "";
    return files.read(key, "rule " + name, [&](const auto& file) { return load_rule_file(file, name); })
        ->rule;
  }
  if (!bundled_rules().contains(key.text())) {
    Names names;
    for (const auto& [name, rule] : bundled_rules()) {
      if (rule.is_cell_rule() == for_cells) names.push_back(name);
    }
    key.refuse(fmt::format(
        "{} is no bundled rule, nor the path of a file such as \"my_rule.py\" or \"my_rule.hpp\"{}",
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

/// The name of the array that a member is an element of, or else the member's own.
std::string key_name(const RuleMember& member) { return member.name.substr(0, member.name.find('[')); }

/// Calls `visit(member, key)` for each member that the table gives. An array is given as a list.
template <class Visit>
void for_each_given(const Key& table, const std::vector<RuleMember>& members, const Visit& visit) {
  for (auto member = members.begin(); member != members.end();) {
    const std::string name = key_name(*member);
    const auto end =
        std::find_if(member, members.end(), [&](const RuleMember& next) { return key_name(next) != name; });
    if (const Key key = table[name]; key && name == member->name) {
      visit(*member, key);
    } else if (key) {
      const auto length = static_cast<std::size_t>(end - member);
      for (const Key& item : key.tuple(length, fmt::format("a list of {} values", length)))
        visit(*member++, item);
    }
    member = end;
  }
}

/// The table holds its own `keys` and the rule's parameters side by side.
void allow_keys(const Key& table, const Rule& rule, Names keys) {
  const auto is_key = [&](const std::string& name) { return std::ranges::find(keys, name) != keys.end(); };
  for (const std::string& name : key_names(rule.parameters())) {
    if (is_key(name))
      table["rule"].refuse(fmt::format(
          "its Env has a member \"{}\", which is a key of this table too; rename the member", name));
    keys.push_back(name);
  }
  for (const std::string& name : key_names(rule.state())) {
    if (const Key key = table[name]; key && !is_key(name))
      key.refuse(fmt::format("is each agent's own; give its first value as state = {{ {} = ... }}", name));
  }
  table.allow(keys);
}

/// A rule's own parameter comes before a key of the table that has been added since the first release.
bool has_parameter(const Rule& rule, const char* name) {
  return std::ranges::count(key_names(rule.parameters()), name) != 0;
}

RuleDescription describe_rule(const Key& table, bool for_cells, Names keys, const ModelDescription& model) {
  keys.insert(keys.end(), {"rule", "rule_name"});
  RuleDescription part{table.name(), find_rule(table, for_cells, *model.source->files)};
  if (part.rule.is_cell_rule() != for_cells) {
    table["rule"].refuse(for_cells ? "this rule is for agents; put it under [agents.NAME]"
                                   : "this rule is for cells; put it under [cells.NAME]");
  }
  if (!has_parameter(part.rule, "every")) {
    keys.emplace_back("every");
    if (const Key key = table["every"]) part.spawn.every = key.integer(1, max_every);
  }
  for (const char* name : {"from", "centered"}) {
    if (!for_cells && !has_parameter(part.rule, name)) keys.emplace_back(name);
  }
  allow_keys(table, part.rule, std::move(keys));
  part.parameters = describe_parameters(table, part.rule, model);
  return part;
}

AgentTable describe_agent_file(const Key& key, const Rule& rule, const ModelDescription& model) {
  const WorldOptions& world = model.world;
  const std::string purpose =
      fmt::format("agents {} {} {} {} {} {}", static_cast<const void*>(&code_of(rule)), world.width,
                  world.height, world.depth, static_cast<int>(world.edges), world.fine_positions);
  return *model.source->files->read(key, purpose,
                                    [&](const auto& file) { return read_agents(file, rule, world); });
}

}  // namespace

Names key_names(const std::vector<RuleMember>& members) {
  Names names;
  for (const RuleMember& member : members) {
    if (names.empty() || names.back() != key_name(member)) names.push_back(key_name(member));
  }
  return names;
}

Parameters describe_parameters(const Key& table, const Rule& rule, const ModelDescription& model) {
  Parameters parameters;
  for_each_given(table, rule.parameters(), [&](const RuleMember& member, const Key& key) {
    if (member.is_field()) {
      parameters.emplace(member.name, key.word_of(names_of(model.fields)));
    } else if (member.takes_name()) {
      parameters.emplace(member.name, key.text());
    } else if (member.type == MemberType::flag) {
      parameters.emplace(member.name, key.flag());
    } else {
      parameters.emplace(member.name, member_value(key, member.type));
    }
  });
  return parameters;
}

void describe_new_agents(const Key& table, bool has_parameters, const ModelDescription& model,
                         RuleDescription& part) {
  SpawnOptions& spawn = part.spawn;
  const auto is_given = [&](const char* name) {
    return table[name] && !(has_parameters && has_parameter(part.rule, name));
  };
  if (is_given("from")) {
    table.one_of({"from", "count"});
    table.one_of({"from", "region"});
    spawn.agents = describe_agent_file(table["from"], part.rule, model);
  } else {
    spawn.count = table["count"].integer(0);
  }
  spawn.centered = is_given("centered") && table["centered"].flag();
  if (const Key key = table["region"]; key && model.world.depth != 0) {
    spawn.box = describe_box(key, model.world);
  } else if (key) {
    spawn.region = describe_rectangle(key, model.world);
  }
  // These columns go first, so that they hold only where the file has no value.
  std::vector<AgentColumn> for_all;
  const std::vector<RuleMember> state = part.rule.state();
  table["state"].allow(key_names(state));
  for_each_given(table["state"], state, [&](const RuleMember& member, const Key& key) {
    for_all.push_back({member.name, {member_value(key, member.type)}});
  });
  spawn.agents.state.insert(spawn.agents.state.begin(), for_all.begin(), for_all.end());
}

RuleDescription describe_population(const Key& table, const ModelDescription& model) {
  RuleDescription part = describe_rule(table, false, {"count", "room", "region", "state"}, model);
  describe_new_agents(table, true, model, part);
  if (const Key key = table["room"]) part.spawn.room = key.integer(count_of(part.spawn));
  return part;
}

RuleDescription describe_cell_rule(const Key& table, const ModelDescription& model) {
  return describe_rule(table, true, {}, model);
}

}  // namespace stigmo::detail

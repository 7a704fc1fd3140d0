// The [[events]] tables.
#include <fmt/format.h>

#include <algorithm>

#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

/// Reads events in the order in which they happen, since each starts from the set-up that earlier ones leave.
class EventReader {
 public:
  explicit EventReader(const ModelDescription& model)
      : model_{model}, walls_{std::make_shared<WallEdit>(WallEdit{.map = model.walls})} {
    model_.walls = nullptr;  // so that a shape within the first walls draws no warning
  }

  EventDescription read(const Key& table) {
    const Names actions{"set", "walls", "paint", "remove", "spawn"};
    if (std::ranges::none_of(actions, [&](const std::string& name) { return bool{table[name]}; }))
      table.refuse("needs one of " + list_names(actions));
    EventDescription event{table["at"].integer(0), table.place()};
    for (const Key& key : table["set"].members()) read_setting(key, key.name(), event);
    for (const Key& item : table["walls"].items())
      event.walls.push_back(walls_ = describe_wall_edit(item, walls_, model_));
    for (const Key& item : table["paint"].items()) {
      Paint paint = describe_paint(item, model_, {"field"});
      event.paints.emplace_back(item["field"].word_of(names_of(model_.fields)), std::move(paint));
    }
    for (const Key& item : table["remove"].items()) event.removals.push_back(read_removal(item));
    for (const Key& item : table["spawn"].items()) event.spawns.push_back(read_spawn(item));
    return event;
  }

 private:
  /// TOML makes tables of a dotted key that has no quotes, and this joins their names again.
  void read_setting(const Key& key, const std::string& path, EventDescription& event) {
    const bool is_whole = path.ends_with(".sources") || std::ranges::count(key.name(), '.') >= 2;
    if (key.is<Setting::Table>() && !is_whole) {
      for (const Key& member : key.members()) read_setting(member, path + '.' + member.name(), event);
      return;
    }
    Names parts(1);
    for (const char c : path) c == '.' ? void(parts.emplace_back()) : parts.back().push_back(c);
    if (!settings_) settings_ = model_.source->settings;
    Setting& changed = find_or_add(*settings_, path, key.place());
    if (parts.size() < 3 || (parts[0] != "fields" && parts[0] != "agents" && parts[0] != "cells"))
      key.refuse("an event sets only a field's rates and sources, and a rule's parameters");
    if (std::ranges::count(names_in(parts[0]), parts[1]) == 0) key.refuse("the model has no such table");
    changed = {changed.name, key.setting().origin, key.setting().value, key.setting().children,
               key.is_override()};
    const Key table = Key{*settings_}[parts[0]][parts[1]];
    parts[0] == "fields" ? event.fields.push_back(read_field(key, table, parts[2]))
                         : event.rules.push_back(read_rule(key, table, parts[2]));
  }

  Names names_in(const std::string& kind) const {
    return kind == "fields" ? names_of(model_.fields)
                            : names_of(kind == "agents" ? model_.populations : model_.cell_rules);
  }

  static std::size_t index_of_key(const Key& key, const std::string& name, const Names& changeable) {
    const auto found = std::ranges::find(changeable, name);
    if (found == changeable.end())
      key.refuse(
          fmt::format("{} is no key that an event can set here{}", excerpt(name), suggest(name, changeable)));
    return found - changeable.begin();
  }

  FieldSetting read_field(const Key& key, const Key& table, const std::string& name) {
    const std::size_t index = index_of_key(
        key, name, {"diffusion", "evaporation", "diffusivity", "decay", "boundary", "wind", "sources"});
    const auto part = name == "sources"
                          ? FieldSetting::sources
                          : static_cast<FieldSetting::Part>(min<std::size_t>(index, FieldSetting::physics));
    if (part == FieldSetting::physics &&
        !std::ranges::find(model_.fields, table.name(), &FieldDescription::name)->options.physics)
      key.refuse(
          "applies only to a field that is physical from the start; give it a `diffusivity`, which may be 0");
    FieldSetting setting{part, describe_field(table, model_)};
    check_physics(table, model_, setting.field);
    if (part != FieldSetting::sources) return setting;
    for (const Key& item : table["sources"].items())
      setting.field.sources.push_back(describe_source(item, model_));
    return setting;
  }

  RuleDescription read_rule(const Key& key, const Key& table, const std::string& name) const {
    auto first = std::ranges::find(model_.populations, table.name(), &RuleDescription::name);
    if (first == model_.populations.end())
      first = std::ranges::find(model_.cell_rules, table.name(), &RuleDescription::name);
    index_of_key(key, name, key_names(first->rule.parameters()));
    RuleDescription part{first->name, first->rule, describe_parameters(table, first->rule, model_)};
    check_names_in(table, part, model_);
    std::erase_if(part.parameters,
                  [&](const auto& entry) { return entry.first.substr(0, entry.first.find('[')) != name; });
    return part;
  }

  std::pair<std::string, Removal> read_removal(const Key& item) const {
    Removal which{
        .shape = describe_shape(item, {"population", "chance", "count", "where", "ids", "one_in"}, model_)};
    const RuleDescription& population = population_named(item["population"], model_);
    which.choice = describe_choice(item, population, model_);
    if (const Key key = item["chance"]) which.chance = key.share();
    if (const Key key = item["count"]) which.count = key.integer(0);
    return {population.name, std::move(which)};
  }

  RuleDescription read_spawn(const Key& item) const {
    item.allow({"population", "count", "from", "region", "centered", "state"});
    const RuleDescription& population = population_named(item["population"], model_);
    RuleDescription part{population.name, population.rule};
    describe_new_agents(item, false, model_, part);
    part.spawn.agents.ids.clear();
    if (part.spawn.count > INT32_MAX) item["count"].expect("below 2^31");
    return part;
  }

  ModelDescription model_;
  std::optional<Setting> settings_;  ///< as the events so far have changed them
  std::shared_ptr<const WallEdit> walls_;
};

/// A population without a given room gets enough for the agents that events add.
void make_room_for_spawns(const Key& root, ModelDescription& model) {
  for (RuleDescription& part : model.populations) {
    int64 added = 0;
    for (const EventDescription& event : model.events) {
      for (const RuleDescription& more : event.spawns) {
        if (more.name != part.name) continue;
        added += count_of(more.spawn);
        if (part.spawn.room != 0 && count_of(more.spawn) > part.spawn.room)
          root["agents"][part.name]["room"].refuse("is too small for the agents of " + event.title);
      }
    }
    if (added > 0 && part.spawn.room == 0)
      part.spawn.room = default_room(part.rule, count_of(part.spawn) + added);
  }
}

}  // namespace

void describe_events(const Key& list, ModelDescription& model) {
  std::vector<Key> tables = list.items();
  if (tables.empty()) return;
  for (const Key& table : tables) {
    table.allow({"at", "set", "walls", "paint", "remove", "spawn"});
    table["at"].integer(0);
  }
  std::ranges::stable_sort(tables, {}, [](const Key& table) { return table["at"].integer(0); });
  EventReader reader{model};
  for (const Key& table : tables) model.events.push_back(reader.read(table));
  make_room_for_spawns(Key{model.source->settings}, model);
}

}  // namespace stigmo::detail

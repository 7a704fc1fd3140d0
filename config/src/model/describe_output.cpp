// The [output] table.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/describe.hpp"
#include "run/statistics.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 max_frames = 10'000;
constexpr int64 default_frames = 50;
constexpr std::size_t max_panels = 12;

void add_once(Names& names, const std::string& name) {
  if (std::ranges::count(names, name) == 0) names.push_back(name);
}

/// Whether an override has replaced the world, a field or a rule, which the file's views may depend on.
bool has_replaced_parts(const Key& root) {
  const auto is_replaced = [](const Key& key) { return key && key.is_override(); };
  for (const char* kind : {"fields", "agents"}) {
    if (is_replaced(root[kind])) return true;
    for (const Key& table : root[kind].members()) {
      if (is_replaced(table) || is_replaced(table["rule"]) || is_replaced(table["rule_name"])) return true;
    }
  }
  return is_replaced(root["world"]) || is_replaced(root["world"]["depth"]);
}

void describe_views(const Key& root, ModelDescription& model) {
  std::set<std::string> taken{"stats"};
  for (const FieldDescription& field : model.fields) taken.insert(lower_case(field.name));
  for (const Key& table : root["output"]["views"].items()) {
    try {
      ViewDescription view = describe_view(table, model);
      if (!taken.insert(lower_case(view.name)).second)
        table["name"].refuse(
            fmt::format("a field, the chart or another view has the name {}", excerpt(view.name)));
      model.output.views.push_back(std::move(view));
    } catch (const InputError& error) {
      // Trying another rule in a model should not need its views to be rewritten.
      if (table.is_override() || !has_replaced_parts(root)) throw;
      model.source->files->warn_once(table, std::string{"a view is left out: "} + error.what());
    }
  }
}

/// A panel for all populations' counts, and one for each measure, each rule's counters and each field's sum.
std::vector<Names> default_chart(const ModelDescription& model) {
  std::vector<Names> panels(1);
  for (const RuleDescription& part : model.populations) panels[0].push_back(part.key_prefix() + "count");
  for (const std::string& measure : model.output.measures) panels.push_back({measure});
  for (const FieldDescription& field : model.fields) panels.push_back({"fields." + field.name + ".sum"});
  for (const auto* parts : {&model.populations, &model.cell_rules}) {
    for (const RuleDescription& part : *parts) {
      Names& panel = panels.emplace_back();
      for (const std::string& counter : part.rule.counters()) panel.push_back(part.key_prefix() + counter);
    }
  }
  std::erase(panels, Names{});
  panels.resize(min(panels.size(), max_panels));
  return panels;
}

void describe_chart(const Key& key, ModelDescription& model) {
  std::vector<Names>& chart = model.output.chart;
  const bool is_name_free = std::ranges::count(names_of(model.fields), "stats", lower_case) == 0;
  if (!key || key.is<bool>()) {
    if (key ? key.flag() : is_name_free && !model.output.views.empty()) chart = default_chart(model);
  } else {
    for (const Key& panel : key.items()) {
      Names& names = chart.emplace_back();
      for (const Key& item : panel.items()) add_once(names, item.word_of(statistics_of(model)));
      if (names.empty()) panel.expect("a column of stats.csv, or a list of them");
    }
  }
  if (chart.size() > max_panels) key.refuse(fmt::format("a chart has at most {} panels", max_panels));
  if (!chart.empty() && !is_name_free)
    key.refuse("the chart is stats.png, and so is the picture of the field \"stats\"");
}

void describe_animations(const Key& table, ModelDescription& model) {
  OutputDescription& output = model.output;
  output.frames = table["frames"]        ? table["frames"].integer(0, max_frames)
                  : output.views.empty() ? 0
                                         : default_frames;
  if (const Key key = table["frame_rate"]) output.frame_rate = static_cast<int>(key.integer(1, 50));
  Names names = names_of(model.fields);
  for (const ViewDescription& view : output.views) names.push_back(view.name);
  if (!table["animate"]) output.animated = table["frames"] ? names : names_of(output.views);
  for (const Key& item : table["animate"].items()) add_once(output.animated, item.word_of(names));
  if (table["animate"] && !table["frames"] && output.views.empty())
    table["frames"].expect("the number of frames to animate");
  if (output.frames == 0) output.animated.clear();
}

Names tunable_keys(const ModelDescription& model) {
  Names keys;
  for (const FieldDescription& field : model.fields) {
    for (const std::string& name :
         field.options.physics ? Names{"diffusivity", "decay", "wind"} : Names{"diffusion", "evaporation"})
      keys.push_back(fmt::format("fields.{}.{}", field.name, name));
  }
  for (const auto* parts : {&model.populations, &model.cell_rules}) {
    for (const RuleDescription& part : *parts) {
      for (const std::string& name : key_names(part.rule.parameters()))
        keys.push_back(part.key_prefix() + name);
    }
  }
  return keys;
}

/// A dotted key without quotes makes tables, whose names `prefix` joins again.
void describe_controls(const Key& table, const std::string& prefix, ModelDescription& model) {
  for (const Key& key : table.members()) {
    const std::string path = prefix + key.name();
    if (key.is<Setting::Table>()) {
      describe_controls(key, path + '.', model);
      continue;
    }
    if (std::ranges::count(tunable_keys(model), path) == 0) {
      if (!key.is_override() && has_replaced_parts(Key{model.source->settings})) continue;
      key.refuse("is no parameter or rate of the model" + suggest(path, tunable_keys(model)));
    }
    std::vector<double>& range = model.output.controls[path] = {};
    for (const Key& item : key.items()) range.push_back(item.number());
    if (range.size() < 2 || range.size() > 3 || range[0] >= range[1] || (range.size() == 3 && range[2] <= 0))
      key.expect("[low, high] or [low, high, step]");
  }
}

RecordedAgents describe_recorded_agents(const Key& item, int64 every, const ModelDescription& model) {
  const bool is_table = item.is<Setting::Table>();
  if (is_table) item.allow({"population", "name", "every", "members", "where", "ids", "one_in"});
  const RuleDescription& population = population_named(is_table ? item["population"] : item, model);
  RecordedAgents table{population.name, population.name, every, columns_of(model.world, population.rule)};
  if (!is_table) return table;
  if (const Key key = item["name"]) check_plain_name(key, table.name = key.text());
  if (const Key key = item["every"]) table.every = key.integer(1);
  if (item["members"]) table.members.clear();
  for (const Key& key : item["members"].items()) {
    if (key.is<std::string>() && key.text() == "id") continue;  // every table has it
    const RuleMember member = member_named(key, population, model);
    if (std::ranges::count(table.members, member.name, &RuleMember::name) == 0)
      table.members.push_back(member);
  }
  table.choice = describe_choice(item, population, model);
  return table;
}

}  // namespace

void describe_depth(const Key& table, const WorldOptions& world, Viewport& viewport) {
  const Key key = table.one_of({"slice", "projection"});
  if (!key) return;
  if (world.depth == 0) key.refuse("applies only to a volume");
  if (key.name() == "slice") {
    viewport.projection = Projection::slice;
    viewport.layer = static_cast<int32>(key.integer(0, world.depth - 1));
  } else {
    viewport.projection = key.keyword({"max", "mean"}) == 0 ? Projection::max : Projection::mean;
  }
}

RecordDescription describe_record(const Key& table, int64 every, const ModelDescription& model) {
  table.allow({"fields", "agents", "paraview"});
  RecordDescription record{.every = every, .for_paraview = table["paraview"] && table["paraview"].flag()};
  if (!table["fields"]) record.fields = names_of(model.fields);
  for (const Key& item : table["fields"].items())
    add_once(record.fields, item.word_of(names_of(model.fields)));
  for (const RuleDescription& part : model.populations) {
    if (!table["agents"])
      record.agents.push_back({part.name, part.name, every, columns_of(model.world, part.rule)});
  }
  std::set<std::string> taken;
  for (const std::string& field : record.fields) taken.insert(lower_case(field));
  for (const Key& item : table["agents"].items()) {
    const RecordedAgents& added = record.agents.emplace_back(describe_recorded_agents(item, every, model));
    if (!taken.insert(lower_case(added.name)).second)
      item.refuse(
          fmt::format("the record has {} already; give this table another `name`", excerpt(added.name)));
    const auto has = [&](const char* axis) {
      return std::ranges::count(added.members, axis, &RuleMember::name) != 0;
    };
    if (record.for_paraview && !(has("x") && has("y") && (model.world.depth == 0 || has("z"))))
      item["members"].refuse("ParaView needs each agent's position, so list its coordinates too");
  }
  if (record.fields.empty() && record.agents.empty()) table.refuse("the record would hold nothing");
  return record;
}

void describe_output(const Key& root, ModelDescription& model) {
  const Key table = root["output"];
  table.allow({"every", "frames", "frame_rate", "animate", "slice", "projection", "measures", "record_every",
               "record", "views", "chart", "formats", "controls"});
  OutputDescription& output = model.output;
  output.every = table["every"] ? table["every"].integer(1) : (std::max<int64>(model.steps, 1) - 1) / 100 + 1;
  for (const Key& item : table["measures"].items()) {
    // The other quantities are statistics anyway.
    if (const std::string name = item.word_of(quantities_of(model));
        std::ranges::count(statistics_of(model), name) == 0)
      output.measures.push_back(name);
  }
  if (const Key key = table["record_every"]; key || table["record"]) {
    const int64 every = key.integer(0);
    RecordDescription record = describe_record(table["record"], every, model);
    if (every > 0) output.record = std::move(record);
  }
  describe_depth(table, model.world, output.viewport);
  describe_views(root, model);
  describe_chart(table["chart"], model);
  describe_animations(table, model);
  describe_controls(table["controls"], "", model);
  if (table["formats"]) output.formats.clear();
  for (const Key& item : table["formats"].items())
    add_once(output.formats, item.word_of({"png", "pdf", "svg"}));
}

}  // namespace stigmo::detail

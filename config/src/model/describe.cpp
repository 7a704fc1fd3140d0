#include "model/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {
namespace {

constexpr int64 longest_world_side = 1 << 30;

/// Names become file names, so they are distinct even where a file system ignores case.
void check_part_names(const Key& root) {
  std::set<std::string> taken;
  for (const char* kind : {"fields", "agents", "cells"}) {
    for (const Key& part : root[kind].members()) {
      if (!part.is<Setting::Table>())
        part.refuse(fmt::format("belongs in a table with a name, [{}.NAME]", kind));
      check_plain_name(part, part.name());
      const std::string name = lower_case(part.name());
      if (!taken.insert(name).second) part.refuse("another field, population or cell rule has this name");
      if (name == "stats" && kind == std::string_view{"agents"})
        part.refuse("this name is kept for stats.csv");
    }
  }
  if (taken.empty()) root.refuse("the model is empty; add a table such as [fields.trail]");
}

void describe_graph(const Key& table, ModelDescription& model) {
  for (const Key& member : table.members()) {
    if (member.name() != "graph" && member.name() != "weights" && member.name() != "named_nodes")
      member.refuse("does not apply to a graph, whose links give its whole shape");
  }
  GraphOptions options{.named_nodes = table["named_nodes"] && table["named_nodes"].flag()};
  std::string choice;
  if (const Key weights = table["weights"]; weights.is<std::string>()) {
    options.weights = weights.text();
    choice = "column " + weights.text();
  } else if (weights) {
    if (!weights.is<bool>()) weights.expect("true, false or the name of a column of the graph's file");
    options.weights = weights.flag();
    choice = weights.flag() ? "true" : "false";
  }
  model.graph =
      model.source->files->read(table["graph"], fmt::format("graph {} {}", options.named_nodes, choice),
                                [&](const auto& file) { return read_graph(file, options); });
  model.world.width = model.graph->node_count();
  model.world.height = 1;
}

void describe_world(const Key& table, ModelDescription& model) {
  table.allow({"width", "height", "depth", "cell_size", "dt", "edges", "walls", "lattice", "graph", "weights",
               "named_nodes", "fine_positions"});
  if (table["graph"]) return describe_graph(table, model);
  for (const char* name : {"weights", "named_nodes"}) {
    if (table[name]) table[name].refuse("applies only to a graph");
  }
  WorldOptions& world = model.world;
  if (const Key key = table["width"]) world.width = key.integer(1, longest_world_side);
  if (const Key key = table["height"]) world.height = key.integer(1, longest_world_side);
  if (const Key key = table["depth"]) world.depth = key.integer(1, longest_world_side);
  for (const auto& [name, unit] : {std::pair{"cell_size", &world.cell_size}, {"dt", &world.dt}}) {
    const Key key = table[name];
    if (key) *unit = key.number();
    if (*unit < 1e-30 || *unit > 1e30) key.expect("a number from 1e-30 to 1e30");
  }
  if (const Key key = table["edges"]) world.edges = static_cast<Edges>(key.keyword(edge_names()));
  if (const Key key = table["lattice"]) model.is_hexagonal = key.keyword({"square", "hexagonal"}) == 1;
  if (model.is_hexagonal && world.depth != 0)
    table["lattice"].refuse("a volume has cubic cells, not hexagons");
  if (const Key key = table["fine_positions"]) world.fine_positions = key.flag();
  if (const Key key = table["walls"]) model.walls = describe_walls(key, model);
}

/// Runs after the fields are described, since a field's map may give the world its size.
void complete_world(const Key& table, ModelDescription& model) {
  WorldOptions& world = model.world;
  for (const auto& [name, side] : {std::pair{"width", world.width}, {"height", world.height}}) {
    if (side == 0) table[name].expect("a number of cells, unless a map gives the size");
  }
  if (world.depth != 0)
    at_place(table.place(), [&] {
      return checked_shape({.width = world.width, .height = world.height, .depth = world.depth});
    });
  if (!model.graph && !model.walls && !model.is_hexagonal) return;
  const std::string purpose =
      fmt::format("table {} {} {} {} {} {}", static_cast<const void*>(model.graph.get()),
                  static_cast<const void*>(model.walls.get()), model.is_hexagonal, world.width, world.height,
                  static_cast<int>(world.edges));
  world.table = *model.source->files->once(table, purpose, [&] {
    if (model.graph)
      return NeighborTable::weighted_graph(world.width, model.graph->links, model.graph->weights);
    if (!model.walls) return NeighborTable::hexagonal(world.width, world.height, world.edges);
    return table_with_walls(model.walls, world.edges, model.is_hexagonal);
  });
}

StopCondition describe_stop(const Key& table, const ModelDescription& model) {
  table.allow({"quantity", "at_most", "at_least"});
  StopCondition condition{table["quantity"].word_of(quantities_of(model))};
  if (!table["at_most"] && !table["at_least"]) table.refuse("needs a bound: at_most or at_least");
  if (const Key key = table["at_most"]) condition.at_most = key.number();
  if (const Key key = table["at_least"]) condition.at_least = key.number();
  if (condition.at_least <= condition.at_most) {
    table.refuse("either bound alone stops the run, so at_least must lie above at_most");
  }
  return condition;
}

}  // namespace

void check_plain_name(const Key& key, const std::string& name) {
  if (name.empty() || name.size() > 64 || name.front() == '-' ||
      lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != name.npos) {
    key.refuse("a name has 1 to 64 ASCII letters, digits, _ and -, and does not start with -");
  }
}

FieldDescription describe_field(const Key& table, ModelDescription& model) {
  table.allow({"diffusion", "evaporation", "neighbors", "initial", "paint", "sources", "transient",
               "diffusivity", "decay", "boundary", "wind"});
  FieldDescription field{.name = table.name()};
  if (const Key key = table["diffusion"]) field.options.diffusion = key.share();
  if (const Key key = table["evaporation"]) field.options.evaporation = key.share();
  if (const Key key = table["transient"]) field.options.transient = key.flag();
  if (const Key key = table["neighbors"]) {
    if (model.graph || model.is_hexagonal) key.refuse("applies only to square cells");
    if (model.world.depth != 0) key.refuse("applies only to a plane; a cell of a volume has 6 neighbors");
    if (key.number() != 4 && key.number() != 8) key.expect("4 or 8");
    field.options.neighbors = static_cast<int32>(key.number());
  }
  if (const Key key = table["initial"]; key.is<std::string>()) {
    field.initial_map = describe_map(key, model, MapUse::values);
  } else if (key) {
    field.initial = key.amount();
  }
  describe_physics(table, model, field);
  return field;
}

std::shared_ptr<const StoredMap> describe_map(const Key& key, ModelDescription& model, MapUse use) {
  const MapSize size = size_of(model.world);
  const std::string purpose =
      fmt::format("map {} {} {} {}", static_cast<int>(use), size.width, size.height, size.depth);
  auto map = *model.source->files->read(
      key, purpose, [&](const auto& file) { return std::make_shared<const StoredMap>(file, use, size); });
  model.world.width = map->size().width;
  model.world.height = map->size().height;
  return map;
}

ModelDescription describe_model(std::shared_ptr<const ModelSource> source) {
  const Key root{source->settings};
  ModelDescription model{.source = std::move(source)};
  root.allow(top_keys());
  check_part_names(root);
  if (const Key key = root["seed"]) model.world.seed = static_cast<uint64>(key.integer(0));

  describe_world(root["world"], model);
  const std::vector<Key> fields = root["fields"].members();
  for (const Key& table : fields) model.fields.push_back(describe_field(table, model));
  complete_world(root["world"], model);
  for (std::size_t index = 0; FieldDescription & field : model.fields) {
    const Key& table = fields[index++];
    check_physics(table, model, field);
    for (const Key& item : table["paint"].items()) field.paints.push_back(describe_paint(item, model));
    for (const Key& item : table["sources"].items()) field.sources.push_back(describe_source(item, model));
  }
  for (const Key& table : root["agents"].members())
    model.populations.push_back(describe_population(table, model));
  for (const Key& table : root["cells"].members())
    model.cell_rules.push_back(describe_cell_rule(table, model));
  for (const RuleDescription& part : model.populations)
    check_names_in(root["agents"][part.name], part, model);
  for (const RuleDescription& part : model.cell_rules) check_names_in(root["cells"][part.name], part, model);
  for (const Key& table : root["stop"].items()) model.stop.push_back(describe_stop(table, model));
  model.steps = root["steps"].integer(0);
  describe_events(root["events"], model);
  describe_output(root, model);
  return model;
}

}  // namespace stigmo::detail

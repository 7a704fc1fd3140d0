// A table of [[output.views]].
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "figure/colors.hpp"
#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t longest_label = 200;
constexpr std::size_t max_view_layers = 24;

std::string describe_label(const Key& key, const std::string& otherwise) {
  if (!key) return otherwise;
  const std::string& text = key.text();
  if (text.size() > longest_label || std::ranges::any_of(text, [](unsigned char c) { return c < ' '; }))
    key.refuse(fmt::format("a label is one line of at most {} bytes", longest_label));
  // An override may hold any bytes, and Cairo takes only UTF-8.
  try {
    return nlohmann::json::parse(nlohmann::json(text).dump());
  } catch (const nlohmann::json::exception&) {
    key.refuse("is not valid UTF-8");
  }
}

Color describe_color(const Key& key) {
  if (const std::optional<Color> color = find_color(key.text())) return *color;
  key.refuse(fmt::format("{} is no color such as \"#ff8000\", nor the name of one{}", excerpt(key.text()),
                         suggest(key.text(), color_names())));
}

/// Keeps what the table does not give.
void describe_coloring(const Key& table, Coloring& coloring) {
  if (const Key key = table["colors"]; key.is<Setting::List>()) {
    coloring.colors.clear();
    for (const Key& item : key.items()) coloring.colors.push_back(describe_color(item));
    if (coloring.colors.size() < 2) key.expect("the name of a color map, or a list of two or more colors");
  } else if (key) {
    coloring.colors = color_map(key.word_of(color_map_names()));
  }
  if (const Key key = table["scale"])
    coloring.scale = static_cast<ScaleKind>(key.keyword({"auto", "linear", "sqrt", "log"}));
  if (const Key key = table["range"]) {
    const std::vector<Key> ends = key.tuple(2, "[low, high]");
    coloring.range = {ends[0].amount(), ends[1].amount()};
    if (coloring.range->low >= coloring.range->high)
      key.refuse("as [low, high], the first number must be the lower");
    if (coloring.scale == ScaleKind::log && coloring.range->low <= 0)
      key.refuse("a logarithmic scale starts above 0");
  }
}

ViewLayer describe_bottom_layer(const Key& table, const ModelDescription& model) {
  ViewLayer layer;
  const Key key = table["field"];
  if (key.is<bool>() ? key.flag() && !model.fields.empty() : !key && !model.fields.empty())
    layer.name = model.fields[0].name;
  if (key && !key.is<bool>()) layer.name = key.word_of(names_of(model.fields));
  layer.coloring = {describe_label(table["label"], layer.name),
                    color_map(layer.name.empty() ? "grays" : "ember")};
  describe_coloring(table, layer.coloring);
  return layer;
}

ViewLayer describe_overlay(const Key& item, Color color, const ModelDescription& model) {
  const bool is_table = item.is<Setting::Table>();
  if (is_table) item.allow({"field", "color", "range", "scale", "label"});
  const std::string name = (is_table ? item["field"] : item).word_of(names_of(model.fields));
  ViewLayer layer{ViewLayer::Kind::overlay, name, name, color, {name}};
  if (!is_table) return layer;
  if (const Key key = item["color"]) layer.color = describe_color(key);
  layer.coloring.label = describe_label(item["label"], name);
  describe_coloring(item, layer.coloring);
  return layer;
}

ViewLayer default_agent_layer(const RuleDescription& population, Color color) {
  ViewLayer layer{
      ViewLayer::Kind::agents, population.name, population.name, color, {population.name + " in a cell"}};
  const Names state = names_of(population.rule.state());
  for (const Names& heading : {Names{"vx", "vy"}, Names{"heading"}}) {
    if (std::ranges::all_of(heading,
                            [&](const std::string& name) { return std::ranges::count(state, name) != 0; }))
      layer.heading = heading;
  }
  return layer;
}

ViewLayer describe_agent_layer(const Key& item, Color color, const ModelDescription& model) {
  if (!item.is<Setting::Table>()) return default_agent_layer(population_named(item, model), color);
  item.allow({"population", "label", "color", "color_by", "colors", "range", "scale", "heading", "size",
              "size_by", "density", "where", "ids", "one_in"});
  const RuleDescription& population = population_named(item["population"], model);
  ViewLayer layer = default_agent_layer(population, color);
  layer.label = describe_label(item["label"], layer.label);
  layer.coloring.label = layer.label + " in a cell";
  layer.choice = describe_choice(item, population, model);
  if (const Key key = item.one_of({"color", "color_by"}); key && key.name() == "color") {
    layer.color = describe_color(key);
  } else if (key) {
    layer.color_by = member_named(key, population, model);
    layer.has_categories = layer.color_by->type != MemberType::real && !item["colors"].is<std::string>();
    layer.coloring = {describe_label(item["label"], population.name + ": " + layer.color_by->name),
                      layer.has_categories ? category_colors() : color_map("viridis")};
  }
  if (const Key key = item["colors"]; key && !layer.color_by)
    key.refuse("needs `color_by`; one color for all is `color`");
  describe_coloring(item, layer.coloring);
  if (const Key key = item["heading"]) {
    layer.heading.clear();
    if (key.is<bool>() ? key.flag() : key.items().size() > 2)
      key.expect("a member, two members that make a vector, or false");
    for (const Key& part : key.is<bool>() ? std::vector<Key>{} : key.items())
      layer.heading.push_back(member_named(part, population, model).name);
  }
  if (const Key key = item["size"]) layer.size = key.amount();
  if (layer.size.value_or(1) <= 0) item["size"].expect("above 0");
  if (const Key key = item["size_by"]) layer.size_by = member_named(key, population, model).name;
  if (const Key key = item["density"]) layer.density = key.flag();
  return layer;
}

}  // namespace

ViewDescription describe_view(const Key& table, const ModelDescription& model) {
  table.allow({"name", "title", "field", "label", "colors", "range", "scale", "overlays", "agents", "region",
               "slice", "projection"});
  if (model.graph) table.refuse("a graph's nodes have no positions to draw");
  ViewDescription view{"view", describe_label(table["title"], ""), model.output.viewport};
  if (const Key key = table["name"]) check_plain_name(key, view.name = key.text());
  if (const Key key = table["region"]) view.viewport.region = describe_rectangle(key, model.world);
  describe_depth(table, model.world, view.viewport);

  std::vector<ViewLayer>& layers = view.layers = {describe_bottom_layer(table, model)};
  const auto next_color = [&] { return contrasting_color(layers[0].coloring.colors[0], layers.size() - 1); };
  for (const Key& item : table["overlays"].items())
    layers.push_back(describe_overlay(item, next_color(), model));
  for (const Key& item : table["agents"].items())
    layers.push_back(describe_agent_layer(item, next_color(), model));
  for (const RuleDescription& part : model.populations) {
    if (!table["agents"]) layers.push_back(default_agent_layer(part, next_color()));
  }
  if (layers.size() > max_view_layers)
    table.refuse(fmt::format("a view has at most {} layers", max_view_layers));
  return view;
}

}  // namespace stigmo::detail

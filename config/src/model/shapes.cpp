// Shapes, and the paint and sources that fill them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/objects/detail/graph_file.hpp>

#include "model/describe.hpp"

namespace stigmo::detail {
namespace {

struct Interval {
  int64 first;
  int64 count;
};

/// The cells from `low` to `high` of an axis, clipped at its ends or wrapped around them.
std::vector<Interval> fit_to_axis(double low, double high, int64 length, bool wraps) {
  const auto size = static_cast<double>(length);
  low = std::ceil(wraps ? low : std::max(low, 0.0));
  high = std::floor(wraps ? high : std::min(high, size - 1));
  if (high < low) return {};
  if (high - low + 1 >= size) return {{0, length}};
  const int64 first = (static_cast<int64>(low) % length + length) % length;
  const auto count = static_cast<int64>(high - low + 1);
  if (first + count <= length) return {{first, count}};
  return {{first, length - first}, {0, first + count - length}};
}

/// Calls `visit(at, distance)` for each coordinate within `radius` of `center` along an axis.
template <class Visit>
void for_each_section(double center, double radius, int64 length, bool wraps, const Visit& visit) {
  for (const Interval part : fit_to_axis(center - radius, center + radius, length, wraps)) {
    for (int64 at = part.first; at < part.first + part.count; ++at) {
      double away = std::abs(static_cast<double>(at) - center);
      if (wraps) away = std::min(away, static_cast<double>(length) - away);
      visit(at, away);
    }
  }
}

/// A disc of a plane, or a ball of a volume.
Shape describe_ball(const Key& key, const WorldOptions& world) {
  const std::vector<Key> parts =
      world.depth == 0 ? key.tuple(3, "[x, y, radius]") : key.tuple(4, "[x, y, z, radius]");
  const auto coordinate = [](const Key& part, int64 length) {
    if (part.number() < 0 || part.number() >= static_cast<double>(length)) {
      part.expect(fmt::format("within the world, from 0 to {}", length - 1));
    }
    return part.number();
  };
  const double x = coordinate(parts[0], world.width);
  const double y = coordinate(parts[1], world.height);
  const double z = world.depth == 0 ? 0 : coordinate(parts[2], world.depth);
  const double radius = parts.back().amount();
  if (radius < 0) parts.back().expect("a radius of 0 or more");
  const bool wraps_x = world.edges == Edges::torus || world.edges == Edges::wrap_x;
  const bool wraps_y = world.edges == Edges::torus || world.edges == Edges::wrap_y;
  const auto half_chord = [&](double squared) { return std::sqrt(std::max(0.0, radius * radius - squared)); };
  Shape shape;
  for_each_section(
      z, radius, max<int64>(world.depth, 1), world.edges == Edges::torus, [&](int64 layer, double dz) {
        for_each_section(y, dz == 0 ? radius : half_chord(dz * dz), world.height, wraps_y,
                         [&](int64 row, double dy) {
                           const double half = half_chord(dz * dz + dy * dy);
                           for (const Interval run : fit_to_axis(x - half, x + half, world.width, wraps_x))
                             shape.push_back({run.first, layer * world.height + row, run.count, 1});
                         });
      });
  return shape;
}

Rectangle describe_cell(const Key& key, const WorldOptions& world) {
  const std::vector<Key> parts = world.depth == 0
                                     ? key.tuple(2, "[x, y], in a list such as [[3, 0], [4, 0]]")
                                     : key.tuple(3, "[x, y, z], in a list such as [[3, 0, 1], [4, 0, 1]]");
  const int64 x = parts[0].integer(0, world.width - 1);
  const int64 y = parts[1].integer(0, world.height - 1);
  const int64 layer = world.depth == 0 ? 0 : parts[2].integer(0, world.depth - 1);
  return {x, layer * world.height + y, 1, 1};
}

Rectangle describe_named_node(const Key& key, const Graph& graph) {
  const std::string name = key.is<int64>() ? std::to_string(key.integer(INT64_MIN)) : key.text();
  const auto found = std::ranges::lower_bound(graph.names, name, name_precedes);
  if (found == graph.names.end() || *found != name) {
    // A large graph has too many names to list, so the hint draws on those that sort next to this one.
    const Names near{found - min<int64>(found - graph.names.begin(), 5),
                     found + min<int64>(graph.names.end() - found, 5)};
    key.expect("a name that the graph's file holds", suggest(name, near));
  }
  return {found - graph.names.begin(), 0, 1, 1};
}

Rectangle describe_node(const Key& key, const Graph& graph) {
  if (!graph.names.empty()) return describe_named_node(key, graph);
  const int64 id = key.integer(0);
  const auto found = std::lower_bound(graph.ids.begin(), graph.ids.end(), id);
  if (found == graph.ids.end() || *found != id) key.expect("an ID that the edge list holds");
  return {found - graph.ids.begin(), 0, 1, 1};
}

bool holds_open_cell(Shape shape, const StoredMap* walls) {
  if (shape.empty() || walls == nullptr) return !shape.empty();
  // Either no two of the shape's rectangles share a row, or each is one row high.
  std::ranges::sort(shape, {}, &Rectangle::y);
  const Rows rows{static_cast<int32>(shape.front().y),
                  static_cast<int32>(shape.back().y + shape.back().height - shape.front().y)};
  bool is_found = false;
  auto first = shape.begin();
  walls->for_each_row(rows, [&](int32 y, MapRow row) {
    while (first->y + first->height <= y) ++first;
    for (auto area = first; area != shape.end() && area->y <= y && !is_found; ++area) {
      for (int64 x = area->x; x < area->x + area->width && !is_found; ++x) is_found = !is_wall_in(row, x);
    }
    return !is_found;
  });
  return is_found;
}

}  // namespace

Shape describe_shape(const Key& table, Names other_keys, const ModelDescription& model) {
  const Names kinds = model.graph              ? Names{"nodes"}
                      : model.world.depth != 0 ? Names{"ball", "box", "cells"}
                                               : Names{"disc", "rectangle", "cells"};
  other_keys.insert(other_keys.end(), kinds.begin(), kinds.end());
  table.allow(other_keys);
  const Key key = table.one_of(kinds);
  if (!key) return {{0, 0, model.world.width, rows_of(model.world)}};
  Shape shape;
  if (key.name() == "disc" || key.name() == "ball") {
    shape = describe_ball(key, model.world);
  } else if (key.name() == "box") {
    const Box box = describe_box(key, model.world);
    for (int64 z = box.z; z < box.z + box.depth; ++z)
      shape.push_back({box.x, z * model.world.height + box.y, box.width, box.height});
  } else if (key.name() == "rectangle") {
    shape = {describe_rectangle(key, model.world)};
  } else {
    for (const Key& item : key.items()) {
      shape.push_back(model.graph ? describe_node(item, *model.graph) : describe_cell(item, model.world));
    }
  }
  if (!holds_open_cell(shape, model.walls.get()))
    model.source->files->warn_once(
        key, key.place() + " holds no open cell; x is the column and y the row, from 0");
  return shape;
}

Rectangle describe_rectangle(const Key& key, const WorldOptions& world) {
  const std::vector<Key> parts = key.tuple(4, "[x, y, width, height]");
  const int64 x = parts[0].integer(0, world.width - 1);
  const int64 y = parts[1].integer(0, world.height - 1);
  const Rectangle area{x, y, parts[2].integer(1), parts[3].integer(1)};
  if (area.width > world.width - x || area.height > world.height - y) {
    key.refuse(fmt::format("as [x, y, width, height], it reaches beyond the world of {} x {}", world.width,
                           world.height));
  }
  return area;
}

Box describe_box(const Key& key, const WorldOptions& world) {
  const std::vector<Key> parts = key.tuple(6, "[x, y, z, width, height, depth]");
  const Box box{parts[0].integer(0, world.width - 1),
                parts[1].integer(0, world.height - 1),
                parts[2].integer(0, world.depth - 1),
                parts[3].integer(1),
                parts[4].integer(1),
                parts[5].integer(1)};
  if (box.width > world.width - box.x || box.height > world.height - box.y ||
      box.depth > world.depth - box.z) {
    key.refuse(fmt::format("as [x, y, z, width, height, depth], it reaches beyond the world of {} x {} x {}",
                           world.width, world.height, world.depth));
  }
  return box;
}

Paint describe_paint(const Key& table, const ModelDescription& model, Names other_keys) {
  const Names kinds = {"value", "uniform", "choice"};
  other_keys.insert(other_keys.end(), {"value", "uniform", "choice", "chance"});
  Paint paint{describe_shape(table, std::move(other_keys), model)};
  if (const Key chance = table["chance"]) paint.chance = chance.share();
  const Key key = table.one_of(kinds);
  if (!key) table.refuse("needs one of value, uniform and choice");
  paint.is_range = key.name() == "uniform";
  const auto items = paint.is_range           ? key.tuple(2, "[low, high]")
                     : key.name() == "choice" ? key.items()
                                              : std::vector{key};
  for (const Key& item : items) paint.values.push_back(item.amount());
  if (items.empty()) key.expect("a list of numbers");
  return paint;
}

ShapedSource describe_source(const Key& table, const ModelDescription& model) {
  const Names kinds = {"add", "hold"};
  Shape shape = describe_shape(table, kinds, model);
  const Key key = table.one_of(kinds);
  if (!key) table.refuse("needs one of add and hold");
  return {std::move(shape), key.amount(), key.name() == "hold"};
}

}  // namespace stigmo::detail

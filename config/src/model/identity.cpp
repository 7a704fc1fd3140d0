#include "model/identity.hpp"

#include <fmt/ranges.h>

#include <charconv>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/faces.hpp>
#include <stigmo/objects/detail/rule_files.hpp>
#include <stigmo/objects/detail/wording.hpp>

namespace stigmo::detail {
namespace {

std::string hash_text(uint64 hash) { return fmt::format("#{:016x}", hash); }

template <class T>
std::string hash_text(const std::vector<T>& items) {
  return hash_text(checksum({reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)}));
}

/// The checksum of a list of all the shape's cells.
uint64 checksum_of_cells(const Shape& shape) {
  RunningChecksum sum;
  std::vector<Cell> row;
  for (const Rectangle area : shape) {
    for (int64 y = area.y; y < area.y + area.height; ++y, row.clear()) {
      for (int64 x = area.x; x < area.x + area.width; ++x)
        row.push_back({static_cast<int32>(x), static_cast<int32>(y)});
      sum.add(std::as_bytes(std::span{row}));
    }
  }
  return sum.value();
}

std::string text_of(const AgentChoice& choice) {
  std::string text = fmt::format("one in {}", choice.one_in);
  if (choice.ids) text += " of " + hash_text(*choice.ids);
  for (const auto& [member, low, high] : choice.where)
    text += fmt::format(" with {} from {} to {}", member, low, high);
  return text;
}

/// The step of the event that a key of a listing belongs to, and otherwise 0.
int64 step_of(std::string_view key) {
  constexpr std::string_view prefix = "events.at ";
  int64 step = 0;
  if (key.starts_with(prefix)) std::from_chars(key.data() + prefix.size(), key.data() + key.size(), step);
  return step;
}

class Listing {
 public:
  template <class Value>
  void add(const std::string& key, const Value& value) {
    text += fmt::format("{} = {}\n", key, value);
  }

  void add_world(const ModelDescription& model) {
    add("seed", model.world.seed);
    add("world.width", model.world.width);
    add("world.height", model.world.height);
    if (model.world.depth != 0) add("world.depth", model.world.depth);
    if (model.world.cell_size != 1) add("world.cell_size", model.world.cell_size);
    if (model.world.dt != 1) add("world.dt", model.world.dt);
    add("world.edges", edge_names()[static_cast<int>(model.world.edges)]);
    if (model.is_hexagonal) add("world.lattice", "hexagonal");
    if (model.world.fine_positions) add("world.fine_positions", "true");
    if (model.walls) add("world.walls", hash_text(model.walls->checksum()));
    if (model.graph) add("world.graph", hash_text(model.graph->links));
    if (model.graph && !model.graph->weights.empty()) add("world.weights", hash_text(model.graph->weights));
  }

  void add_field(const std::string& prefix, const FieldDescription& field) {
    add(prefix + "diffusion", field.options.diffusion);
    add(prefix + "evaporation", field.options.evaporation);
    add(prefix + "neighbors", field.options.neighbors);
    if (field.options.transient) add(prefix + "transient", "true");
    if (field.options.physics) add_physics(prefix, *field.options.physics, field.diffusivities.get());
    field.initial_map ? add(prefix + "initial", hash_text(field.initial_map->checksum()))
                      : add(prefix + "initial", field.initial);
    for (int index = 0; const Paint& paint : field.paints)
      add_paint(fmt::format("{}paint.{}", prefix, index++), paint);
    add_sources(prefix, field.sources);
  }

  void add_rule(const RuleDescription& part) {
    const std::string prefix = part.key_prefix();
    const uint64 source = source_hash(part.rule);
    add(prefix + "rule",
        source == 0 ? part.rule.name() : fmt::format("{} #{:016x}", part.rule.name(), source));
    if (part.spawn.every != 1) add(prefix + "every", part.spawn.every);
    for (const RuleMember& member : part.rule.parameters())
      add_parameter(prefix, member, part.value_of(member));
  }

  void add_spawn(const std::string& prefix, const SpawnOptions& spawn) {
    add(prefix + "count", spawn.count);
    if (spawn.centered) add(prefix + "centered", "true");
    if (const auto& area = spawn.region)
      add(prefix + "region", fmt::format("[{}, {}, {}, {}]", area->x, area->y, area->width, area->height));
    if (const auto& box = spawn.box)
      add(prefix + "region", fmt::format("[{}, {}, {}, {}, {}, {}]", box->x, box->y, box->z, box->width,
                                         box->height, box->depth));
    const AgentTable& agents = spawn.agents;
    if (agents.x.empty()) {
      for (const AgentColumn& column : agents.state) {
        if (!column.values.empty()) add(prefix + "state." + column.name, column.values[0]);
      }
      return;
    }
    std::string columns =
        hash_text(agents.ids) + hash_text(agents.x) + hash_text(agents.y) + hash_text(agents.z);
    for (const AgentColumn& column : agents.state) columns += column.name + hash_text(column.values);
    add(prefix + "from", hash_text(checksum(columns)));
  }

  void add_event(const std::string& prefix, const EventDescription& event) {
    for (const auto& [part, field] : event.fields) {
      const std::string key = prefix + "fields." + field.name + '.';
      if (part == FieldSetting::diffusion) add(key + "diffusion", field.options.diffusion);
      if (part == FieldSetting::evaporation) add(key + "evaporation", field.options.evaporation);
      if (part == FieldSetting::physics) add_physics(key, *field.options.physics, field.diffusivities.get());
      if (part == FieldSetting::sources) add(key + "sources", field.sources.size());
      add_sources(key, field.sources);
    }
    for (const RuleDescription& part : event.rules) {
      for (const RuleMember& member : part.rule.parameters()) {
        if (part.parameters.contains(member.name))
          add_parameter(prefix + part.name + '.', member, part.parameters.at(member.name));
      }
    }
    int index = 0;
    const auto key = [&](const char* action, const std::string& name) {
      return fmt::format("{}{}.{}.{}", prefix, action, index++, name);
    };
    for (const auto& edit : event.walls) {
      edit->map ? add(key("walls", "map"), hash_text(edit->map->checksum()))
                : add(key("walls", edit->opens ? "open" : "shape"), hash_text(edit->shape));
    }
    for (const auto& [field, paint] : event.paints) add_paint(key("paint", field), paint);
    for (const auto& [population, which] : event.removals) {
      add(key("remove", population),
          fmt::format("{} on {} by chance {}, at most {}", text_of(which.choice), hash_text(which.shape),
                      which.chance, which.count.value_or(INT64_MAX)));
    }
    for (const RuleDescription& part : event.spawns) add_spawn(key("spawn", part.name) + '.', part.spawn);
  }

  std::string text;

 private:
  void add_paint(const std::string& key, const Paint& paint) {
    add(key, fmt::format("{} {} on {}{}", paint.is_range ? "uniform" : "choice", hash_text(paint.values),
                         hash_text(paint.shape),
                         paint.chance < 1 ? fmt::format(" by chance {}", paint.chance) : ""));
  }

  void add_sources(const std::string& prefix, const std::vector<ShapedSource>& sources) {
    for (int index = 0; const ShapedSource& source : sources) {
      add(fmt::format("{}sources.{}", prefix, index++),
          fmt::format("{} {} on {}", source.holds ? "hold" : "add", source.value,
                      hash_text(checksum_of_cells(source.shape))));
    }
  }

  void add_physics(const std::string& prefix, const Physics& physics, const StoredMap* diffusivities) {
    diffusivities ? add(prefix + "diffusivity", hash_text(diffusivities->checksum()))
                  : add(prefix + "diffusivity", std::get<double>(physics.diffusivity));
    add(prefix + "decay", physics.decay);
    for (std::size_t face = 0; face < face_names().size(); ++face) {
      if (const std::optional<float> value = face_of(physics.boundary, face))
        add(prefix + "boundary." + face_names()[face], *value);
    }
    for (int axis = 0; const auto& part : physics.wind)
      std::visit([&](const auto& value) { add(fmt::format("{}wind.{}", prefix, axis++), value); }, part);
  }

  void add_parameter(const std::string& prefix, const RuleMember& member, const Parameter& parameter) {
    const std::string key = prefix + member.name;
    const auto& value = parameter.value;
    if (const auto* name = std::get_if<std::string>(&value)) return add(key, *name);
    const double number =
        std::holds_alternative<bool>(value) ? std::get<bool>(value) : std::get<double>(value);
    if (member.type == MemberType::flag) return add(key, number != 0);
    member.type == MemberType::real ? add(key, static_cast<float>(number)) : add(key, number);
  }
};

std::map<std::string_view, std::string_view> entries_of(std::string_view listing) {
  std::map<std::string_view, std::string_view> entries;
  while (!listing.empty()) {
    const std::string_view line = listing.substr(0, listing.find('\n'));
    listing.remove_prefix(std::min(line.size() + 1, listing.size()));
    if (const std::size_t equals = line.find('='); equals != line.npos)
      entries[trim(line.substr(0, equals))] = trim(line.substr(equals + 1));
  }
  return entries;
}

}  // namespace

std::string identity_of(const ModelDescription& model) {
  Listing listing;
  listing.add_world(model);
  for (const FieldDescription& field : model.fields) listing.add_field("fields." + field.name + '.', field);
  for (const RuleDescription& part : model.populations) {
    listing.add_rule(part);
    listing.add_spawn(part.key_prefix(), part.spawn);
  }
  for (const RuleDescription& part : model.cell_rules) listing.add_rule(part);
  for (int index = 0; const StopCondition& stop : model.stop) {
    listing.add(fmt::format("stop.{}", index++),
                fmt::format("{} outside ({}, {})", stop.quantity, stop.at_most, stop.at_least));
  }
  std::map<int64, int> counts;
  for (const EventDescription& event : model.events)
    listing.add_event(fmt::format("events.at {}.{}.", event.at, counts[event.at]++), event);
  return listing.text;
}

std::string identity_of(const RecordDescription& record) {
  Listing listing;
  listing.add("output.record_every", record.every);
  listing.add("output.record.fields", fmt::to_string(fmt::join(record.fields, " ")));
  listing.add("output.record.paraview", record.for_paraview);
  for (const RecordedAgents& table : record.agents) {
    listing.add("output.record.agents." + table.name,
                fmt::format("{} of {} {}, every {}", fmt::join(names_of(table.members), " "),
                            table.population, text_of(table.choice), table.every));
  }
  return listing.text;
}

std::string first_difference(std::string_view there, std::string_view here, int64 last_step) {
  auto theirs = entries_of(there);
  auto ours = entries_of(here);
  for (const auto& entry : theirs) ours.emplace(entry.first, "absent");
  std::string found;
  for (const auto& [key, value] : ours) {
    const std::string_view other = theirs.emplace(key, "absent").first->second;
    if (other == value || step_of(key) > last_step) continue;
    // Prefer a key that both listings have, since a missing key may only follow from a changed rule or field.
    const bool has_both = other != "absent" && value != "absent";
    if (has_both || found.empty()) found = fmt::format("{} is {} there and {} here", key, other, value);
    if (has_both) break;
  }
  return found;
}

void check_same_on_all_ranks(Network& network, std::string listing, const ModelDescription& model) {
  Listing own{std::move(listing)};
  own.add("steps", model.steps);
  own.add("output.every", model.output.every);
  own.add("output.frames", model.output.frames);
  own.add("output.measures", fmt::to_string(fmt::join(model.output.measures, " ")));
  if (model.output.record) own.text += identity_of(*model.output.record);
  for (const ViewDescription& view : model.output.views) {
    const PixelGrid grid = view.viewport.grid(size_of(model.world), 1);
    std::string layers =
        fmt::format("{} {} {} {} {} {}", grid.x, grid.y, grid.z, grid.width, grid.height, grid.depth);
    for (const ViewLayer& layer : view.layers) {
      layers += fmt::format(", {} {} {} {} {} {} {}", layer.name, text_of(layer.choice),
                            layer.color_by ? layer.color_by->name : "", fmt::join(layer.heading, " "),
                            layer.size_by, layer.density == true, layer.density == false);
    }
    own.add("the view " + view.name, layers);
  }
  for (const std::string& field : model.output.animated) own.add("the animation of " + field, "wanted");
  for (const RuleDescription& part : model.populations) own.add(part.key_prefix() + "room", part.spawn.room);
  const std::vector<Bytes> all = all_gather(network, own.text);
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (const std::string difference = first_difference(all[rank], all[0]); !difference.empty())
      throw InputError{fmt::format("rank {} has another model than rank 0: {}", rank, difference)};
  }
}

}  // namespace stigmo::detail

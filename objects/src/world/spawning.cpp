#include "world/spawning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stigmo/objects/detail/world_share.hpp>

#include "agents/agent_tables.hpp"
#include "agents/open_cells.hpp"
#include "field/arguments.hpp"
#include "field/topology.hpp"
#include "program/starting.hpp"
#include "world/plan_edit.hpp"
#include "world/positions.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 max_agents = (int64{1} << 31) - 1;

Box checked_box(const WorldPlan& plan, const RulePart& part, const SpawnOptions& options) {
  const FieldShape& shape = plan.domain.shape;
  if (options.region) throw InputError{part.title() + ": the region of a volume is a box, not a rectangle"};
  const Box box = options.box.value_or(Box{0, 0, 0, shape.width, shape.layers.height, shape.layers.depth});
  try {
    check_box(shape, box);
  } catch (const InputError& error) {
    throw InputError{part.title() + ": " + error.what()};
  }
  if (box.width * box.height * box.depth == 0)
    throw InputError{part.title() + ": the box of its region is empty"};
  return box;
}

/// In a plane, a box of one layer.
Box checked_region(const WorldPlan& plan, const RulePart& part, const SpawnOptions& options) {
  if (plan.domain.shape.is_volume()) return checked_box(plan, part, options);
  if (options.box) throw InputError{part.title() + ": the region of a plane is a rectangle, not a box"};
  const Rectangle all{0, 0, plan.domain.shape.width, plan.domain.shape.height};
  const Rectangle region = options.region.value_or(all);
  if (region.x < 0 || region.y < 0 || region.width < 1 || region.height < 1 ||
      region.width > all.width - region.x || region.height > all.height - region.y) {
    throw InputError{
        fmt::format("{}: a region of {} × {} at ({}, {}) is empty or sticks out of the {} × {} world",
                    part.title(), region.width, region.height, region.x, region.y, all.width, all.height)};
  }
  return {region.x, region.y, 0, region.width, region.height, 1};
}

/// Places agents at random, and leaves out those that fall outside `rows`.
void scatter(const WorldPlan& plan, const RulePart& part, const SpawnOptions& options, Rows rows,
             const std::vector<int64>& claimed, uint64 first_id, AgentTable& agents) {
  const bool has_ids = !agents.ids.empty();
  const Layers layers = plan.domain.shape.layers;
  const Box region = checked_region(plan, part, options);
  // An agent whose cell is claimed may end up in any row.
  const OpenCells cells{plan.options.table, layers, region,
                        claimed.empty() ? rows : Rows{0, plan.domain.shape.height}};
  const int64 width = plan.domain.shape.width;
  const int64 taken = std::ranges::count_if(claimed, [&](int64 index) {
    const auto [x, y, z] =
        layers.cell_at({static_cast<int32>(index % width), static_cast<int32>(index / width)});
    const auto is_within = [](int64 at, int64 first, int64 count) {
      return at >= first && at < first + count;
    };
    return is_within(x, region.x, region.width) && is_within(y, region.y, region.height) &&
           is_within(z, region.z, region.depth);
  });
  if (part.keeps_apart() ? options.count > cells.size() - taken : options.count > 0 && cells.size() == 0) {
    throw InputError{fmt::format(
        "{}: {} agents{} do not fit on {} open cells{}", part.title(), options.count,
        part.claims        ? " that claim a cell each"
        : part.code->jumps ? " that jump to a cell each"
                           : "",
        cells.size(),
        taken == 0 ? "" : fmt::format(", of which other agents that claim or jump hold {}", taken))};
  }
  const uint64 key = derive(plan.random_key(part.name), hash_name("place") + first_id);

  int64 spare = options.count;  // the first place in the shuffled order that no agent has
  for (int64 index = 0; index < options.count; ++index) {
    const uint64 bits = derive(key, index);
    std::optional<Cell> cell = cells.find(part.keeps_apart() ? shuffled(index, cells.size(), ~key)
                                                             : static_cast<int64>(mix(bits) % cells.size()));
    while (cell && std::ranges::binary_search(claimed, cell->y * width + cell->x))
      cell = cells.find(shuffled(spare++, cells.size(), ~key));
    if (!cell || !rows.contain(cell->y, plan.domain.shape.height)) continue;
    if (!has_ids) agents.ids.push_back(first_id + index);
    const auto within = [&](int32 at, uint32 draw) {
      return coordinate_in(at, options.centered ? 0.5F : unit_float(draw));
    };
    agents.x.push_back(within(cell->x, static_cast<uint32>(bits)));
    const Cell3 found = layers.cell_at(*cell);
    agents.y.push_back(within(found.y, upper_half(bits)));
    if (layers.is_volume()) agents.z.push_back(within(found.z, upper_half(derive(bits, 1))));
  }
}

void check_ids(const RulePart& part, const std::vector<uint64>& given, uint64 next_id) {
  std::vector<uint64> ids = given;
  if (!std::is_sorted(ids.begin(), ids.end())) std::sort(ids.begin(), ids.end());
  if (const auto duplicate = std::adjacent_find(ids.begin(), ids.end()); duplicate != ids.end()) {
    throw InputError{fmt::format("{}: two agents have the ID {}", part.title(), *duplicate)};
  }
  if (next_id > uint64{1} << id_bits || (!ids.empty() && ids.back() >= next_id)) {
    throw InputError{fmt::format("{}: IDs must be below 2^{}, and below the next one to be given out",
                                 part.title(), id_bits)};
  }
}

}  // namespace

int64 room_for(const RulePart& part, const SpawnOptions& options) {
  const int64 count = count_of(options);
  if (count < 0 || count > max_agents) {
    throw InputError{
        fmt::format("{}: the count must be from 0 to {}, not {}", part.title(), max_agents, count)};
  }
  if (options.room != 0 && (options.room < count || options.room > max_agents)) {
    throw InputError{fmt::format("{}: the room must be from {} to {}, not {}", part.title(), count,
                                 max_agents, options.room)};
  }
  return options.room != 0 ? options.room : default_room(part.rule, count);
}

int64 default_room(const Rule& rule, int64 count) {
  count = std::min(count, max_agents);
  return code_of(rule).gives_birth ? std::min(4 * count + 1024, max_agents) : count;
}

void make_room(const std::shared_ptr<WorldState>& world, std::size_t population, int64 count) {
  if (const auto plan = world->plan(); count <= plan->populations[population].room) return;
  PlanEdit edit{world};
  const WorldPlan& plan = edit.plan;
  RulePart& part = edit.plan.populations[population];
  if (!part.is_room_given) part.room = max(part.room, default_room(part.rule, count));
  check_count(part, count);
  // The strips of a split world size their own storage.
  if (!world->engine_rank.is_alone()) return void(edit.commit());
  const std::shared_ptr<AgentStore> old = std::exchange(
      part.agents,
      std::make_shared<AgentStore>(world->executor(), part.name, part.rule, part.room, plan.domain.shape,
                                   plan.domain.held_rows, plan.options.fine_positions));
  edit.commit([old, population](Device& device, WorldState& state, const WorldPlan& next) {
    state.load_agents(device, next, population, old->save(device));
  });
}

std::vector<int64> claimed_cells(Device& device, const WorldState& strip, const WorldPlan& plan) {
  std::vector<int64> cells;
  for (const RulePart& part : plan.populations) {
    if (!part.keeps_apart()) continue;
    const AgentTable agents = part.agents->save(device).agents;
    for (std::size_t i = 0; i < agents.size(); ++i) {
      const Cell place = place_of(agents, i, plan.domain.shape.layers);
      cells.push_back(int64{place.y} * plan.domain.shape.width + place.x);
    }
  }
  cells = strip.engine_rank.concatenate(std::move(cells), EngineRank::Recipients::all);
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return cells;
}

void load_and_start_agents(Device& device, WorldState& strip, const WorldPlan& plan, std::size_t population,
                           const WorldSnapshot::Population& all) {
  strip.load_agents(device, plan, population, all);
  start_agents(device, strip, plan, population);
  if (all.agents.state.empty()) return;
  plan.populations[population].agents->overwrite(
      device,
      strip.subdomain() ? strip.subdomain()->edit_agents().own_part(all.agents).state : all.agents.state);
}

bool tells_agents_apart(const AgentTable& agents) {
  const auto is_for_all = [](const AgentColumn& column) { return column.values.size() == 1; };
  return !agents.ids.empty() || !agents.x.empty() || !agents.y.empty() || !agents.z.empty() ||
         !std::ranges::all_of(agents.state, is_for_all);
}

WorldSnapshot::Population new_agents(const WorldPlan& plan, const RulePart& part, const SpawnOptions& options,
                                     Rows rows, const std::vector<int64>& claimed, uint64 first_id) {
  WorldSnapshot::Population population{part.name, options.agents};
  AgentTable& agents = population.agents;
  wrap_positions(plan, agents);
  if (tells_agents_apart(agents)) rows = {0, plan.domain.shape.height};
  if (agents.x.empty() && agents.y.empty() && agents.z.empty()) {
    scatter(plan, part, options, rows, claimed, first_id, agents);
  } else if (options.region || options.box || (options.count != 0 && options.count != std::ssize(agents.x))) {
    throw InputError{part.title() + ": give either positions, or a count and a region"};
  } else if (options.centered) {
    throw InputError{part.title() + ": only agents that are placed at random can be centered"};
  }
  if (agents.ids.empty()) {
    agents.ids.resize(agents.size());
    std::iota(agents.ids.begin(), agents.ids.end(), first_id);
  }
  population.next_id = first_id + count_of(options);
  if (!options.agents.ids.empty())
    population.next_id = *std::max_element(agents.ids.begin(), agents.ids.end()) + 1;
  check_agents(plan, part, population, walls_in(plan.options.table, rows));
  return population;
}

void check_count(const RulePart& part, int64 count) {
  if (count <= part.room) return;
  throw InputError{fmt::format("{} has room for {} agents, not {}", part.title(), part.room, count)};
}

void check_agents(const WorldPlan& plan, const RulePart& part, const WorldSnapshot::Population& population,
                  const MapBand& walls) {
  const AgentTable& agents = population.agents;
  const std::string title = part.title();
  const auto check_length = [&](const std::string& column, std::size_t length) {
    if (length == agents.size()) return;
    throw InputError{fmt::format("{}: column \"{}\" has {} values, and \"x\" has {}", title, column, length,
                                 agents.size())};
  };
  check_length("y", agents.y.size());
  const FieldShape& shape = plan.domain.shape;
  if (shape.is_volume()) check_length("z", agents.z.size());
  if (!shape.is_volume() && !agents.z.empty())
    throw InputError{title + ": the agents have a z, but the world has no depth"};
  check_length("id", agents.ids.size());
  check_count(part, std::ssize(agents.x));
  check_ids(part, agents.ids, population.next_id);

  for (std::size_t i = 0; i < agents.size(); ++i) {
    const auto lies_within = [](double at, int32 length) { return at >= 0 && at < length; };
    const bool is_inside = lies_within(agents.x[i], shape.width) &&
                           lies_within(agents.y[i], shape.layer_height()) &&
                           (!shape.is_volume() || lies_within(agents.z[i], shape.layers.depth));
    if (is_inside && !walls.is_wall(place_of(agents, i, shape.layers))) continue;
    throw InputError{fmt::format("{}: agent {} at {} is {}", title, agents.ids[i], position_text(agents, i),
                                 is_inside ? "in a wall" : "outside the world")};
  }
  const std::vector<PlacedMember>& members = part.agents->members();
  for (const AgentColumn& column : agents.state) {
    const PlacedMember& member = members[index_of(members, column.name, title, "state")];
    if (column.values.size() != 1) check_length(column.name, column.values.size());
    const bool is_remainder =
        plan.options.fine_positions && &member >= &members.back() + 1 - (shape.is_volume() ? 3 : 2);
    for (const double value : column.values) {
      if (is_missing(value)) continue;
      member.check(value, title);
      if (value < 0 && column.name.ends_with(".rate"))
        throw InputError{fmt::format("{}: \"{}\" cannot be negative, as {} is", title, column.name, value)};
      if (is_remainder && std::abs(value) > max_remainder)
        throw InputError{
            fmt::format("{}: \"{}\" must be within ±{}, not {}", title, column.name, max_remainder, value)};
    }
  }
}

}  // namespace stigmo::detail

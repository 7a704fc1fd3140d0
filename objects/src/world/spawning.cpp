#include "world/spawning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "agents/open_cells.hpp"
#include "field/topology.hpp"
#include "world/positions.hpp"

namespace stigmo::detail {
namespace {

constexpr int64 max_agents = (int64{1} << 31) - 1;

Rectangle checked_region(const WorldPlan& plan, const RulePart& part, const std::optional<Rectangle>& given) {
  const Rectangle all{0, 0, plan.domain.shape.width, plan.domain.shape.height};
  const Rectangle region = given.value_or(all);
  if (region.x < 0 || region.y < 0 || region.width < 1 || region.height < 1 ||
      region.width > all.width - region.x || region.height > all.height - region.y) {
    throw InputError{
        fmt::format("{}: a region of {} × {} at ({}, {}) is empty or sticks out of the {} × {} world",
                    part.title(), region.width, region.height, region.x, region.y, all.width, all.height)};
  }
  return region;
}

/// Whether the table has a value for each agent, in which case no agent can be left out.
bool tells_agents_apart(const AgentTable& agents) {
  const auto is_for_all = [](const AgentColumn& column) { return column.values.size() == 1; };
  return !agents.ids.empty() || !agents.x.empty() || !agents.y.empty() ||
         !std::ranges::all_of(agents.state, is_for_all);
}

/// Places agents at random, and leaves out those that fall outside `rows`.
void scatter(const WorldPlan& plan, const RulePart& part, const SpawnOptions& options, Rows rows,
             const std::vector<int64>& claimed, AgentTable& agents) {
  const bool has_ids = !agents.ids.empty();
  const Rectangle region = checked_region(plan, part, options.region);
  // An agent whose cell is claimed may end up in any row.
  const OpenCells cells{plan.options.table, region,
                        claimed.empty() ? rows : Rows{0, plan.domain.shape.height}};
  const int64 width = plan.domain.shape.width;
  const int64 taken = std::ranges::count_if(claimed, [&](int64 index) {
    const int64 x = index % width - region.x;
    const int64 y = index / width - region.y;
    return x >= 0 && x < region.width && y >= 0 && y < region.height;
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
  const uint64 key = derive(plan.random_key(part.name), hash_name("place"));

  int64 spare = options.count;  // the first place in the shuffled order that no agent has
  for (int64 index = 0; index < options.count; ++index) {
    const uint64 bits = derive(key, index);
    std::optional<Cell> cell = cells.find(part.keeps_apart() ? shuffled(index, cells.size(), ~key)
                                                             : static_cast<int64>(mix(bits) % cells.size()));
    while (cell && std::ranges::binary_search(claimed, cell->y * width + cell->x))
      cell = cells.find(shuffled(spare++, cells.size(), ~key));
    if (!cell || !rows.contain(cell->y, plan.domain.shape.height)) continue;
    if (!has_ids) agents.ids.push_back(index);
    agents.x.push_back(coordinate_in(cell->x, unit_float(static_cast<uint32>(bits))));
    agents.y.push_back(coordinate_in(cell->y, unit_float(upper_half(bits))));
  }
}

void check_ids(const RulePart& part, const std::vector<uint64>& given, uint64 next_id) {
  std::vector<uint64> ids = given;
  if (!std::is_sorted(ids.begin(), ids.end())) std::sort(ids.begin(), ids.end());
  if (const auto twin = std::adjacent_find(ids.begin(), ids.end()); twin != ids.end()) {
    throw InputError{fmt::format("{}: two agents have the ID {}", part.title(), *twin)};
  }
  if (next_id > uint64{1} << id_bits || (!ids.empty() && ids.back() >= next_id)) {
    throw InputError{fmt::format("{}: IDs must be below 2^{}, and below the next one to be given out",
                                 part.title(), id_bits)};
  }
}

}  // namespace

int64 room_for(const RulePart& part, const SpawnOptions& options) {
  const int64 count = options.agents.x.empty() ? options.count : std::ssize(options.agents.x);
  if (count < 0 || count > max_agents) {
    throw InputError{
        fmt::format("{}: the count must be from 0 to {}, not {}", part.title(), max_agents, count)};
  }
  if (options.room != 0 && (options.room < count || options.room > max_agents)) {
    throw InputError{fmt::format("{}: the room must be from {} to {}, not {}", part.title(), count,
                                 max_agents, options.room)};
  }
  if (options.room != 0) return options.room;
  return part.code->gives_birth ? std::min(4 * count + 1024, max_agents) : count;
}

std::vector<int64> claimed_cells(const std::shared_ptr<WorldState>& world,
                                 const std::shared_ptr<const WorldPlan>& plan) {
  if (std::ranges::none_of(plan->populations, &RulePart::keeps_apart)) return {};
  const auto list_cells = [](Device& device, const WorldState& strip, const WorldPlan& local) {
    std::vector<int64> cells;
    for (const RulePart& part : local.populations) {
      if (!part.keeps_apart()) continue;
      const AgentTable agents = part.agents->save(device).agents;
      for (std::size_t i = 0; i < agents.size(); ++i)
        cells.push_back(static_cast<int64>(agents.y[i]) * local.domain.shape.width +
                        static_cast<int64>(agents.x[i]));
    }
    return strip.engine_rank.concatenate(std::move(cells));
  };
  std::vector<int64> cells = submit_on(world, plan, false, list_cells).get();
  std::ranges::sort(cells);
  cells.erase(std::unique(cells.begin(), cells.end()), cells.end());
  return cells;
}

WorldSnapshot::Population first_agents(const WorldPlan& plan, const RulePart& part,
                                       const SpawnOptions& options, Rows rows,
                                       const std::vector<int64>& claimed) {
  WorldSnapshot::Population population{part.name, options.agents};
  AgentTable& agents = population.agents;
  wrap_positions(plan, agents);
  if (tells_agents_apart(agents)) rows = {0, plan.domain.shape.height};
  if (agents.x.empty() && agents.y.empty()) {
    scatter(plan, part, options, rows, claimed, agents);
  } else if (options.region || (options.count != 0 && options.count != std::ssize(agents.x))) {
    throw InputError{part.title() + ": give either positions, or a count and a region"};
  }
  if (agents.ids.empty()) {
    agents.ids.resize(agents.size());
    std::iota(agents.ids.begin(), agents.ids.end(), 0);
  }
  population.next_id = options.agents.x.empty() ? options.count : agents.size();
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
  check_length("id", agents.ids.size());
  check_count(part, std::ssize(agents.x));
  check_ids(part, agents.ids, population.next_id);

  for (std::size_t i = 0; i < agents.size(); ++i) {
    const double x = agents.x[i];
    const double y = agents.y[i];
    const bool is_inside = x >= 0 && x < plan.domain.shape.width && y >= 0 && y < plan.domain.shape.height;
    if (is_inside && !walls.is_wall({static_cast<int32>(x), static_cast<int32>(y)})) continue;
    throw InputError{fmt::format("{}: agent {} at ({}, {}) is {}", title, agents.ids[i], agents.x[i],
                                 agents.y[i], is_inside ? "in a wall" : "outside the world")};
  }
  const std::vector<PlacedMember>& members = part.agents->members();
  for (const AgentColumn& column : agents.state) {
    const PlacedMember& member = members[index_of(members, column.name, title, "state")];
    if (column.values.size() != 1) check_length(column.name, column.values.size());
    const bool is_remainder =
        plan.options.fine_positions && &member >= &members.back() + 1 - remainder_columns;
    for (const double value : column.values) {
      member.check(value, title);
      if (is_remainder && std::abs(value) > max_remainder)
        throw InputError{
            fmt::format("{}: \"{}\" must be within ±{}, not {}", title, column.name, max_remainder, value)};
    }
  }
}

}  // namespace stigmo::detail

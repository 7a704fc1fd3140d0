// Adding, editing and removing the agents of a population. Each strip reads its agents into a table on the
// host, changes that table and loads it again, as it would for a snapshot.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "agents/agent_tables.hpp"
#include "agents/choosing.hpp"
#include "field/topology.hpp"
#include "program/starting.hpp"
#include "world/events.hpp"
#include "world/positions.hpp"
#include "world/spawning.hpp"

namespace stigmo {
namespace detail {
namespace {

/// One strip's agents of a population. Every strip makes the same calls, and throws the same InputErrors.
class StripAgents {
 public:
  StripAgents(Device& device, WorldState& strip, const WorldPlan& plan, std::size_t index)
      : device_{device}, strip_{strip}, plan_{plan}, index_{index}, own_{read()} {}

  const AgentTable& table() const { return own_.agents; }

  /// Returns the first new ID.
  uint64 add(const SpawnOptions& options) {
    const std::vector<int64> living = strip_.engine_rank.all_gather(std::ssize(table()));
    check_count(part(), std::reduce(living.begin(), living.end()) + count_of(options));
    const bool needs_free_cells = part().keeps_apart() && options.agents.x.empty();
    WorldSnapshot::Population added = new_agents(
        plan_, part(), options, plan_.domain.own_rows(),
        needs_free_cells ? claimed_cells(device_, strip_, plan_) : std::vector<int64>{}, own_.next_id);
    added.counters = own_.counters;
    const uint64 first_id = own_.next_id;
    // Only the new agents are loaded while `start` runs, and they read every measure as 0, as the first did.
    refill_scratch(device_, plan_);
    load_and_start_agents(device_, strip_, plan_, index_, added);
    const AgentTable earlier = std::exchange(own_, read()).agents;
    append_agents(own_.agents, earlier);
    load();
    return first_id;
  }

  void edit(const AgentTable& given) {
    const std::vector<uint32> order = order_of_ids(given.ids);
    const AgentTable sorted = pick_agents(given, order);
    WorldSnapshot::Population edited = take_out(sorted.ids);
    AgentTable& agents = edited.agents;
    const auto overwrite = [&](const std::string& name, const std::vector<double>& values) {
      auto& column = agents.state[index_of(agents.state, name, part().title(), "state")].values;
      for (std::size_t row = 0; row < column.size(); ++row)
        column[row] = values[values.size() == 1 ? 0 : row];
    };
    if (!given.x.empty()) {
      std::tie(agents.x, agents.y, agents.z) = std::tie(sorted.x, sorted.y, sorted.z);
      wrap_positions(plan_, agents);
      const int32 axes = plan_.domain.shape.is_volume() ? 3 : 2;
      for (int32 axis = 0; plan_.options.fine_positions && axis < axes; ++axis)
        overwrite(remainder_names[axis], {0});
    }
    for (const AgentColumn& column : sorted.state) overwrite(column.name, column.values);
    check_agents(plan_, part(), edited, walls_in(plan_.options.table, {0, plan_.domain.shape.height}));
    append_agents(own_.agents, agents);
    load();
  }

  /// Takes the agents with these sorted IDs out of all strips' tables, and returns them to every strip.
  WorldSnapshot::Population take_out(const std::vector<uint64>& ids) {
    const auto is_listed = [&](std::size_t row) { return std::ranges::binary_search(ids, table().ids[row]); };
    WorldSnapshot::Population taken =
        gather_agents(strip_.engine_rank, {own_.name, agents_where(table(), is_listed), own_.next_id},
                      EngineRank::Recipients::all);
    if (const auto absent = std::ranges::mismatch(ids, taken.agents.ids).in1; absent != ids.end())
      throw InputError{fmt::format("{} has no living agent with the ID {}", part().title(), *absent)};
    own_.agents = agents_where(table(), std::not_fn(is_listed));
    return taken;
  }

  void remove_if(const std::function<bool(std::size_t row)>& is_removed) {
    own_.agents = agents_where(table(), std::not_fn(is_removed));
    load();
  }

  void load() const { strip_.load_agents(device_, plan_, index_, own_); }

 private:
  const RulePart& part() const { return plan_.populations[index_]; }
  WorldSnapshot::Population read() const {
    WorldSnapshot::Population own = part().agents->save(device_);
    sum_counters(strip_.engine_rank, own.counters);
    return own;
  }

  Device& device_;
  WorldState& strip_;
  const WorldPlan& plan_;
  std::size_t index_;
  WorldSnapshot::Population own_;  ///< with the counters of the whole population
};

/// `runs` must be merged.
bool runs_contain(const std::vector<CellRun>& runs, Cell cell) {
  const auto run = std::ranges::partition_point(
      runs, [&](CellRun earlier) { return std::pair{earlier.y, earlier.end} <= std::pair{cell.y, cell.x}; });
  return run != runs.end() && run->y == cell.y && run->x <= cell.x;
}

/// The sorted IDs of a strip's agents that a removal takes.
std::vector<uint64> ids_to_remove(Device& device, const WorldState& strip, const WorldPlan& plan,
                                  const RulePart& part, const Removal& which) {
  const Layers layers = plan.domain.shape.layers;
  const ChosenAgents chosen = Chooser{device, strip.executor(), *part.agents, which.choice}.copy(
      {"x", "y", layers.is_volume() ? "z" : "y"});
  const std::vector<CellRun> shape = merged_runs(runs_of(which.shape));
  const uint64 key = derive(plan.random_key(part.name), which.random_key);
  std::vector<uint64> ids;
  for (std::size_t row = 0; row < chosen.size(); ++row) {
    const auto cell = [&](std::size_t axis) { return static_cast<int32>(chosen.value(row, axis)); };
    if (runs_contain(shape, layers.place_of({cell(0), cell(1), cell(2)})) &&
        chance_from(derive(key, chosen.id(row)), which.chance))
      ids.push_back(chosen.id(row));
  }
  if (which.count) {
    // No two IDs have the same random key, so all strips agree on the agents with the lowest keys.
    const auto keep_lowest = [&] {
      std::ranges::sort(ids, {}, [&](uint64 id) { return derive(~key, id); });
      ids.resize(min(std::ssize(ids), *which.count));
    };
    keep_lowest();
    ids = strip.engine_rank.concatenate(std::move(ids), EngineRank::Recipients::all);
    keep_lowest();
  }
  std::ranges::sort(ids);
  return ids;
}

/// Runs `change(agents)` on each strip, and waits for it. An InputError leaves the world usable.
template <class Work>
uint64 change_agents(const std::shared_ptr<WorldState>& world, std::size_t index, const Work& change) {
  const auto attempt = [=](Device& device, WorldState& strip, const WorldPlan& plan) {
    std::pair<uint64, std::string> outcome;
    try {
      StripAgents agents{device, strip, plan, index};
      outcome.first = change(agents);
    } catch (const InputError& error) {
      outcome.second = error.what();
    }
    return outcome;
  };
  const auto [result, refusal] = submit_writing(world, attempt).get();
  if (!refusal.empty()) throw InputError{refusal};
  return result;
}

void check_distinct(const std::string& title, std::vector<uint64>& ids) {
  std::ranges::sort(ids);
  if (const auto duplicate = std::ranges::adjacent_find(ids); duplicate != ids.end())
    throw InputError{fmt::format("{}: the ID {} is given twice", title, *duplicate)};
}

}  // namespace

Change addition(const std::string& population, const SpawnOptions& options) {
  return {.work = [=](Device& device, WorldState& strip, const WorldPlan& plan) {
    StripAgents{device, strip, plan, plan.population_index(population)}.add(options);
  }};
}

Change removal(const std::string& population, const Removal& which) {
  return {.work = [=](Device& device, WorldState& strip, const WorldPlan& plan) {
    const std::size_t index = plan.population_index(population);
    const std::vector<uint64> ids = ids_to_remove(device, strip, plan, plan.populations[index], which);
    StripAgents agents{device, strip, plan, index};
    agents.remove_if(
        [&](std::size_t row) { return std::ranges::binary_search(ids, agents.table().ids[row]); });
  }};
}

Change removal_from_walls() {
  return {.work = [](Device& device, WorldState& strip, const WorldPlan& plan) {
    const MapBand walls = walls_in(plan.options.table, plan.domain.own_rows());
    for (std::size_t index = 0; index < plan.populations.size(); ++index) {
      StripAgents agents{device, strip, plan, index};
      agents.remove_if([&](std::size_t row) {
        return walls.is_wall(place_of(agents.table(), row, plan.domain.shape.layers));
      });
    }
  }};
}

}  // namespace detail

std::vector<uint64> Population::add(const SpawnOptions& options) const {
  using namespace detail;
  const auto world = world_.lock();
  const std::string title = world->plan()->populations[index_].title();
  if (!options.agents.ids.empty()) throw InputError{title + ": added agents get new IDs, so give none"};
  if (options.room != 0 || options.every != 1)
    throw InputError{title + ": `room` and `every` belong to the whole population, and are given to spawn"};
  const int64 count = count_of(options);
  if (count < 0) throw InputError{fmt::format("{}: the count cannot be negative, as {} is", title, count)};
  make_room(world, index_, summary().get().count + min<int64>(count, INT32_MAX + int64{1}));
  const uint64 first_id =
      change_agents(world, index_, [options](StripAgents& agents) { return agents.add(options); });
  std::vector<uint64> ids(count);
  std::iota(ids.begin(), ids.end(), first_id);
  return ids;
}

void Population::edit(const AgentTable& agents) const {
  using namespace detail;
  const auto world = world_.lock();
  const std::string title = world->plan()->populations[index_].title();
  std::vector<uint64> ids = agents.ids;
  check_distinct(title, ids);
  const auto check_length = [&](const std::string& column, std::size_t length) {
    if (length != ids.size())
      throw InputError{
          fmt::format("{}: column \"{}\" has {} values, for {} IDs", title, column, length, ids.size())};
  };
  if (!agents.x.empty() || !agents.y.empty() || !agents.z.empty()) {
    check_length("x", agents.x.size());
    check_length("y", agents.y.size());
    if (world->shape().is_volume() || !agents.z.empty()) check_length("z", agents.z.size());
  }
  for (const AgentColumn& column : agents.state) {
    if (column.values.size() != 1) check_length(column.name, column.values.size());
  }
  change_agents(world, index_, [agents](StripAgents& own) { return own.edit(agents), 0; });
}

void Population::remove(Items<uint64> ids) const {
  using namespace detail;
  std::vector<uint64> sorted{ids.begin(), ids.end()};
  check_distinct(world_->plan()->populations[index_].title(), sorted);
  change_agents(world_.lock(), index_, [sorted](StripAgents& agents) {
    agents.take_out(sorted);
    agents.load();
    return 0;
  });
}

}  // namespace stigmo

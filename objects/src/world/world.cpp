// A world, and its fields and rules. Sources, stop conditions, runs and snapshots have files of their own.
#include <fmt/format.h>

#include <stigmo/objects/detail/world_share.hpp>

#include "field/arguments.hpp"
#include "field/partition.hpp"
#include "field/topology.hpp"
#include "program/starting.hpp"
#include "world/binding.hpp"
#include "world/moving.hpp"
#include "world/spawning.hpp"
#include "world/world_run.hpp"

namespace stigmo {
namespace {

using namespace detail;

using SetEnv = std::function<void(RulePart&, const PlanEdit&)>;

SetEnv by_name(const Parameters& parameters) {
  return [&parameters](RulePart& part, const PlanEdit& edit) { set_parameters(part, parameters, edit.plan); };
}

SetEnv by_type(const void* env) {
  return [env](RulePart& part, const PlanEdit& edit) { set_env(part, env, edit.plan, edit.world->serial()); };
}

void check_part_limit(const std::vector<RulePart>& parts, int32 limit, const char* what) {
  if (std::ssize(parts) == limit) throw InputError{fmt::format("a world has at most {} {}", limit, what)};
}

std::size_t add_population(const std::shared_ptr<WorldState>& world, const std::string& name,
                           const Rule& rule, const SpawnOptions& options, const SetEnv& set_env) {
  if (rule.is_cell_rule()) throw InputError{rule.name() + " is a cell rule, and has no agents"};
  RulePart part = unbound_rule(name, rule, options.every, *world);
  const Rows rows = world->first_rows_here();
  PlanEdit edit{world};
  edit.check_new_name(name);
  check_part_limit(edit.plan.populations, max_populations, "populations");
  set_env(part, edit);
  part.room = room_for(part, options);
  part.is_room_given = options.room != 0;
  part.agents = std::make_shared<AgentStore>(
      world->executor(), name, rule, world->engine_rank.is_alone() ? part.room : 0, edit.plan.domain.shape,
      edit.plan.domain.held_rows, edit.plan.options.fine_positions);
  finish_binding(part, edit.plan);
  std::vector<int64> claimed;
  if (part.keeps_apart() && options.agents.x.empty() &&
      std::ranges::any_of(edit.plan.populations, &RulePart::keeps_apart))
    claimed = submit_reading(world, &claimed_cells).get();
  auto first =
      std::make_shared<const WorldSnapshot::Population>(new_agents(edit.plan, part, options, rows, claimed));

  const std::size_t index = edit.plan.populations.size();
  edit.plan.populations.push_back(std::move(part));
  // In a job of several ranks, `first` holds only the agents in this rank's initial rows. If a run has moved
  // the seams since, a strip must place its agents again.
  const bool is_partial = rows.count != world->shape().height && !tells_agents_apart(options.agents);
  edit.commit([=, recipe = is_partial ? options : SpawnOptions{}](Device& device, WorldState& state,
                                                                  const WorldPlan& plan) {
    const Rows own = plan.domain.own_rows();
    if (!is_partial || overlap(own, rows).count == own.count)
      return load_and_start_agents(device, state, plan, index, *first);
    load_and_start_agents(device, state, plan, index,
                          new_agents(plan, plan.populations[index], recipe, own, claimed));
  });
  return index;
}

void add_rule_of_cells(const std::shared_ptr<WorldState>& world, const std::string& name, const Rule& rule,
                       const CellRuleOptions& options, const SetEnv& set_env) {
  if (!rule.is_cell_rule()) throw InputError{rule.name() + " is a rule for agents, not for cells"};
  RulePart part = unbound_rule(name, rule, options.every, *world);
  PlanEdit edit{world};
  edit.check_new_name(name);
  check_part_limit(edit.plan.cell_rules, max_cell_rules, "cell rules");
  set_env(part, edit);
  finish_binding(part, edit.plan);
  const std::size_t index = edit.plan.cell_rules.size();
  const bool needs_start = part.counts || part.code->has_active_start;
  edit.plan.cell_rules.push_back(std::move(part));
  if (!needs_start) {
    edit.commit();
    return;
  }
  edit.commit([index](Device& device, WorldState& state, const WorldPlan& plan) {
    start_cells(device, state, plan, index);
  });
}

/// Keeps the walls of this process's strips in memory, with a margin beyond any likely halo, so that a large
/// map is read only once.
void hold_walls_here(const WorldState& world) {
  const auto plan = world.plan();
  if (!plan->options.table) return;
  if (const auto& walls = topology_of(plan->options.table)->walls)
    walls->hold(plan->domain.strips.widened(world.first_rows_here(), world.shape().is_volume() ? 16 : 256));
}

}  // namespace

void detail::check_field(const WorldOptions& world, const std::string& name, const FieldOptions& options,
                         std::shared_ptr<const StoredMap> diffusivities) {
  medium_of(world, checked_shape(world), name, options, std::move(diffusivities));
}

StepPaths& detail::paths_of(const World& world) { return state_of(world)->paths; }

World::World(Registry& registry, const WorldOptions& options)
    : state_{create_whole_or_split<WorldState, move_world>(
          registry, {.traits = {.kind = "world", .bytes = options.expected_bytes}, .allocates_later = true},
          options, checked_shape(options))} {
  hold_walls_here(*state_.lock());
  PlanEdit{state_.lock()}.commit(
      [](Device& device, WorldState& state, const WorldPlan&) { state.set_clock(device, 0, false); });
}

int32 World::width() const { return state_->shape().width; }
int32 World::height() const { return state_->shape().layer_height(); }
int32 World::depth() const { return state_->shape().layers.depth; }

bool World::is_split() const { return !state_->engine_rank.is_alone(); }

WorldField World::add_field(const std::string& name, const FieldOptions& options) const {
  detail::add_field(*this, name, options, nullptr);
  return field(name);
}

void detail::add_field(const World& owner, const std::string& name, const FieldOptions& options,
                       std::shared_ptr<const StoredMap> diffusivities) {
  const PlanLock lock{state_of(owner)};
  lock.check_new_name(name);
  const WorldOptions& world = lock.current().options;
  const auto medium = medium_of(world, lock.world->shape(), name, options, std::move(diffusivities));
  const GridOptions grid{.width = world.width,
                         .height = world.height,
                         .diffusion = options.diffusion,
                         .evaporation = options.evaporation,
                         .edges = world.edges,
                         .neighbors = options.neighbors,
                         .table = world.table,
                         .depth = world.depth};
  const auto strip_for = [&](const WorldState& strip) {
    auto made =
        std::make_shared<Field>(strip.executor(), fmt::format("field \"{}\" of {}", name, lock.world->name()),
                                grid, strip.engine_rank);
    made->belongs_to_world = true;
    made->is_physical = medium != nullptr;
    return made;
  };
  const auto leader = strip_for(*lock.world);
  for (const auto& follower : lock.world->followers) leader->followers.push_back(strip_for(*follower));
  warn_of_tiny_rates(*leader, options.diffusion, options.evaporation);
  lock.add_field({.name = name, .field = leader, .is_transient = options.transient, .medium = medium});
}

Population World::spawn(const std::string& name, const Rule& rule, const SpawnOptions& options,
                        const Parameters& parameters) const {
  return {state_, add_population(state_.lock(), name, rule, options, by_name(parameters))};
}

Population World::spawn_typed(const std::string& name, const Rule& rule, const SpawnOptions& options,
                              const void* env) const {
  return {state_, add_population(state_.lock(), name, rule, options, by_type(env))};
}

void World::add_cell_rule(const std::string& name, const Rule& rule, const Parameters& parameters) const {
  add_cell_rule(name, rule, parameters, {});
}

void World::add_cell_rule(const std::string& name, const Rule& rule, const Parameters& parameters,
                          const CellRuleOptions& options) const {
  add_rule_of_cells(state_.lock(), name, rule, options, by_name(parameters));
}

void World::add_typed_cell_rule(const std::string& name, const Rule& rule, const void* env,
                                const CellRuleOptions& options) const {
  add_rule_of_cells(state_.lock(), name, rule, options, by_type(env));
}

Run World::run(int64 steps) const { return submit_world_run(state_.lock(), steps); }

WorldField World::field(const std::string& name) const {
  const std::size_t index = state_->field_index(name);
  const auto select = [index](const WorldState& world) { return world.field(index); };
  return {part_of<Field>(state_, select), name, {state_->serial(), static_cast<int32>(index)}};
}

Population World::population(const std::string& name) const {
  return {state_, state_->plan()->population_index(name)};
}

std::vector<WorldField> World::fields() const {
  const auto plan = state_->plan();
  std::vector<WorldField> all;
  for (const FieldPart& part : plan->fields) all.push_back(field(part.name));
  return all;
}

std::vector<Population> World::populations() const {
  const std::size_t count = state_->plan()->populations.size();
  std::vector<Population> all;
  all.reserve(count);
  for (std::size_t index = 0; index < count; ++index) all.push_back({state_, index});
  return all;
}

}  // namespace stigmo

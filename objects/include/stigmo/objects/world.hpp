#pragma once

#include <stigmo/objects/pheromone_grid.hpp>
#include <stigmo/objects/world_options.hpp>

namespace stigmo {

/// A grid that belongs to a world and shares its walls. It converts to the field references of a rule's Env.
class WorldField : public PheromoneGrid {
 public:
  const std::string& name() const { return name_; }

  operator ConstFieldRef() const { return {key_}; }
  operator FieldRef() const { return {{key_}}; }
  operator StockRef() const { return {{key_}}; }
  operator ExchangeRef() const { return {{key_}}; }

 private:
  friend class World;
  WorldField(Handle<detail::Field> field, std::string name, detail::FieldKey key)
      : PheromoneGrid{std::move(field)}, name_{std::move(name)}, key_{key} {}

  std::string name_;
  detail::FieldKey key_;
};

/// Fields and populations that interact and step together on one engine, with the same bits on every engine.
///
/// This is a handle: copies share one world, from any thread. Calls queue their work in order and copy their
/// arguments first. A wrong argument throws InputError at once and changes nothing. Names consist of letters,
/// digits, '_' and '-', and no two parts of a world share one.
///
///   stigmo::World world{registry, {.width = 4096, .height = 4096, .seed = 42}};
///   auto trail = world.add_field("trail", {.diffusion = 0.2f, .evaporation = 0.01f});
///   world.spawn<Ant>("ants", 1'000'000, {.trail = trail});
///   world.run(10'000).get();
class World {
 public:
  World(Registry& registry, const WorldOptions& options);

  uint64 id() const { return state_.id(); }
  Engine& engine() const { return state_.engine(); }
  /// Waits for queued work, then moves the world to another engine of its registry. Handles stay valid, but
  /// views do not.
  void move_to(Engine& target) const;
  /// See Handle::set_priority.
  void set_priority(int32 priority) const { state_.set_priority(priority); }
  int32 width() const;
  int32 height() const;
  /// 0 for a plane.
  int32 depth() const;
  /// Whether the world is split over engines. If so, `engine()` is that of this process's first strip.
  bool is_split() const;

  /// Starts at 0 everywhere.
  WorldField add_field(const std::string& name, const FieldOptions& options = {}) const;
  void add_source(const std::string& field, const Source& source) const;

  /// Adds a population, of which a world has at most 16, and runs the rule's `start` for each agent.
  template <class Agent>
  Population spawn(const std::string& name, const SpawnOptions& options,
                   const typename Agent::Env& env) const {
    return spawn_typed(name, Rule::of<Agent>(), options, &env);
  }
  template <class Agent>
  Population spawn(const std::string& name, int64 count, const typename Agent::Env& env) const {
    return spawn<Agent>(name, SpawnOptions{.count = count}, env);
  }
  Population spawn(const std::string& name, const Rule& rule, const SpawnOptions& options,
                   const Parameters& parameters = {}) const;
  /// Reads agents of `rule` from a CSV file, for `spawn` or Population::add; see docs/events.md. An empty
  /// cell gives a NaN that those two calls take for "keep the rule's value". Throws InputError.
  AgentTable read_agents(const std::filesystem::path& path, const Rule& rule) const;

  /// Runs the rule's `start` for each cell, if it has one. No two cell rules may set the same field.
  template <class CellRule>
  void add_cell_rule(const std::string& name, const typename CellRule::Env& env) const {
    add_typed_cell_rule(name, Rule::of<CellRule>(), &env);
  }
  void add_cell_rule(const std::string& name, const Rule& rule, const Parameters& parameters = {}) const;
  template <class CellRule>
  void add_cell_rule(const std::string& name, const typename CellRule::Env& env,
                     const CellRuleOptions& options) const {
    add_typed_cell_rule(name, Rule::of<CellRule>(), &env, options);
  }
  void add_cell_rule(const std::string& name, const Rule& rule, const Parameters& parameters,
                     const CellRuleOptions& options) const;

  /// Changes the given members of the Env of the cell rule or population `name`, for the steps queued from
  /// now on.
  void set_parameters(const std::string& name, const Parameters& parameters) const;
  /// Replaces the walls, and an empty raster removes them all. The values and the agents in a new wall's cell
  /// are lost.
  void set_walls(const Walls& walls) const;

  /// Makes later summaries hold these measures, such as "agents.sheep.energy.mean", in place of any others.
  void set_measures(Items<std::string> measures) const;

  /// After the first step that meets any of these conditions, the world takes no more steps, in that run or a
  /// later one, until stop_when is called again.
  void stop_when(Items<StopCondition> conditions) const;

  Run step() const { return run(1); }
  /// The run's `get` returns the steps taken, or throws RuleError. Results do not depend on how the steps are
  /// divided into runs.
  Run run(int64 steps) const;

  /// These throw InputError for an unknown name.
  WorldField field(const std::string& name) const;
  Population population(const std::string& name) const;
  /// In the order in which they were added.
  std::vector<WorldField> fields() const;
  std::vector<Population> populations() const;

  Future<WorldSummary> summary() const;

  Future<WorldSnapshot> snapshot() const;
  /// Loads a snapshot of a world that was set up like this one, on any engine. The agents may be in any
  /// order. Throws InputError if the snapshot does not fit.
  Future<void> restore(WorldSnapshot snapshot) const;

 private:
  friend std::shared_ptr<detail::WorldState> state_of(const World& world) { return world.state_.lock(); }

  Population spawn_typed(const std::string& name, const Rule& rule, const SpawnOptions& options,
                         const void* env) const;
  void add_typed_cell_rule(const std::string& name, const Rule& rule, const void* env,
                           const CellRuleOptions& options = {}) const;

  Handle<detail::WorldState> state_;
};

}  // namespace stigmo

#pragma once

#include <stigmo/objects/grid_options.hpp>
#include <stigmo/objects/rule.hpp>

namespace stigmo {
namespace detail {
class WorldState;

/// The most steps between two in which a rule acts.
inline constexpr int64 max_every = int64{1} << 40;
}  // namespace detail

/// One member of the agents' state. A double holds each of the types exactly.
struct AgentColumn {
  std::string name;
  std::vector<double> values;
  MemberType type = MemberType::real;  ///< set in tables that Stigmo returns, and ignored in input
  bool operator==(const AgentColumn&) const = default;
};

/// Agents on the host, a row each.
struct AgentTable {
  std::vector<uint64> ids{};
  std::vector<float> x{};
  std::vector<float> y{};
  std::vector<AgentColumn> state{};
  std::vector<float> z{};  ///< empty in a plane

  std::size_t size() const { return x.size(); }
  /// Throws InputError if there is no such column.
  const std::vector<double>& operator[](const std::string& name) const;
  bool operator==(const AgentTable&) const = default;
};

struct SpawnOptions {
  /// How many agents to place at random on open cells. Agents that claim cells or jump get a cell each.
  int64 count = 0;
  /// Where to place the agents; by default anywhere.
  std::optional<Rectangle> region{};
  /// Explicit positions, in place of a count. With either, the table may give IDs, which are otherwise 0, 1,
  /// 2..., and state columns. A column of one value applies to all agents. The columns overwrite what the
  /// rule's `start` sets.
  AgentTable agents{};
  /// The most agents that may be alive at once, for a rule with births; by default 4 × count + 1024.
  int64 room = 0;
  std::optional<Box> box{};  ///< in a volume, in place of `region`
  int64 every = 1;           ///< the rule acts in steps 0, `every`, 2 × `every` and so on
  bool centered = false;     ///< agents that are placed at random stand in the centers of their cells
};

struct CounterValue {
  std::string name;
  int64 value = 0;
  bool operator==(const CounterValue&) const = default;
};

struct PopulationSummary {
  std::string name;
  int64 count = 0;
  std::vector<CounterValue> counters;
  uint64 digest = 0;  ///< of the agents, counters and next ID

  /// Throws InputError if there is no such counter.
  int64 counter(const std::string& counter_name) const;
  bool operator==(const PopulationSummary&) const = default;
};

/// The counters of a cell rule.
struct CellRuleSummary {
  std::string name;
  std::vector<CounterValue> counters;
  bool operator==(const CellRuleSummary&) const = default;
};

/// The agents of one rule in a world. This is a handle that shares the world's lifetime and order of work. It
/// converts to the PopulationRef or OffspringRef of a rule's Env.
class Population {
 public:
  std::string name() const;
  Rule rule() const;

  /// The living agents, in order of ID.
  Future<AgentTable> download() const;
  Future<PopulationSummary> summary() const;

  /// Changes the given members of the Env for the steps that are queued from now on.
  void set(const Parameters& parameters) const;

  // The next three calls wait for the world's queued work, and take time in proportion to the population. If
  // they throw InputError, no agent has changed.

  /// Adds agents as `spawn` does, runs the rule's `start` for each, and returns their new IDs. The options
  /// give no IDs, `room` or `every`. The population's room grows as needed, unless `spawn` was given one.
  std::vector<uint64> add(const SpawnOptions& options) const;
  /// Overwrites the agents that have the table's IDs with its state columns, and with its positions if it has
  /// any. A column of one value applies to all of those agents.
  void edit(const AgentTable& agents) const;
  void remove(Items<uint64> ids) const;

 private:
  friend class World;
  /// Lets a rule's Env take this handle.
  friend detail::FieldKey key_of(const Population& population) { return population.key(); }
  detail::FieldKey key() const;

  Population(Handle<detail::WorldState> world, std::size_t index) : world_{std::move(world)}, index_{index} {}

  Handle<detail::WorldState> world_;
  std::size_t index_;
};

}  // namespace stigmo

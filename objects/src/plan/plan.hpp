// What a world consists of. A plan that a task can see never changes: a call that sets something up makes a
// new one, and a task keeps the plan that stood when it was queued.
#pragma once

#include <map>

#include "agents/agent_store.hpp"
#include "physics/medium.hpp"
#include "plan/arrays.hpp"
#include "plan/domain.hpp"
#include "plan/quantity.hpp"
#include "plan/sources.hpp"

namespace stigmo::detail {

struct StepProgram;
struct WorldEvent;

struct FieldPart {
  std::string name;
  std::shared_ptr<Field> field;
  std::vector<SourcePart> sources;
  std::string setter;  ///< the cell rule that sets it, if any
  bool is_transient = false;
  std::shared_ptr<const Medium> medium{};  ///< of a physical field
};

/// A member of an Env that names a field.
struct FieldBinding {
  PlacedMember member;
  std::size_t field;
};

/// A member of an Env that names a population or a quantity. The population may be spawned later, so every
/// edit of the plan looks the name up again; see world/linking.hpp.
struct NamedBinding {
  PlacedMember member;
  std::string name;
  std::size_t index = 0;  ///< in the plan's populations or measures
  bool is_linked = false;
  bool captures = false;  ///< the rule's captures(...) lists the member
  bool sends = false;     ///< the same for sends(...)
};

/// What other rules do to a population, as linking has found.
struct Exposure {
  int32 band_rows = 0;  ///< of its cell list; 0 if no rule sees it
  bool is_captured = false;
  bool is_sent_to = false;
  bool has_foreign_parents = false;
  // Every so many steps, some rule may look at the population, or give it children.
  int64 seen_every = 0;
  int64 born_every = 0;
};

/// A population or a cell rule.
struct RulePart {
  std::string name;
  Rule rule;
  const RuleCode* code;  ///< fit for the world's engine
  StructImage env;
  std::vector<FieldBinding> bindings;
  std::vector<NamedBinding> named;
  float reach = 0;
  float max_move = 0;  ///< at most the reach
  bool claims = false;
  bool counts = false;  ///< it has counters
  int64 every = 1;
  Exposure exposure;

  int64 room = 0;  ///< the most agents that the whole world may have
  bool is_room_given = false;
  std::shared_ptr<AgentStore> agents;
  /// On a strip: copies of other strips' agents, which act for their effect on this strip alone.
  std::shared_ptr<AgentStore> ghosts;

  /// For messages: `population "ants"`.
  std::string title() const;
  bool settles() const;
  /// Whether it has a PopulationRef.
  bool sees() const;
  /// Whether its agents are spawned on cells of their own.
  bool keeps_apart() const { return claims || code->jumps; }
  /// Every so many steps the rule's own code may run. An agent settles in any step in which others act on it.
  int64 runs_every() const { return exposure.is_captured || exposure.is_sent_to ? 1 : every; }
  bool is_listed() const { return exposure.band_rows != 0; }
  /// Calls `visit(binding)` for each linked member of one type.
  template <class Visit>
  void for_each_linked(MemberType type, const Visit& visit) const {
    for (const NamedBinding& binding : named) {
      if (binding.is_linked && binding.member.type == type) visit(binding);
    }
  }
  /// The farthest, in rows or layers, that an agent can look and move in a step. A position may round up.
  int32 sight() const { return static_cast<int32>(reach) + 1; }
  int32 stride() const { return static_cast<int32>(max_move) + 1; }
  /// In an array by slot, the ghosts follow the agents.
  int64 first_ghost_slot() const { return Pending::padded(agents->capacity()); }
  int64 all_slots() const { return first_ghost_slot() + (ghosts ? Pending::padded(ghosts->capacity()) : 0); }
};

struct StopPart {
  QuantityPart quantity;
  double at_most;
  double at_least;
};

/// The plan of a split world has no arrays, table or agents. Each strip derives one that has; see Subdomain.
struct WorldPlan {
  WorldOptions options;
  Domain domain;

  std::vector<FieldPart> fields;
  std::vector<RulePart> populations;
  std::vector<RulePart> cell_rules;
  std::vector<StopPart> stops;
  std::vector<QuantityPart> measures;  ///< those that rules read, each once
  std::string link_error;              ///< why the world cannot run yet, if a rule names a part that it lacks
  std::vector<std::pair<std::string, QuantityPart>> summarized;  ///< the measures of a summary

  /// Null if there are none. An event makes a new plan inside a run; see world/events.hpp.
  std::shared_ptr<const std::vector<WorldEvent>> events;
  std::size_t next_event = 0;
  int64 next_event_step = INT64_MAX;  ///< the largest number if all have happened
  uint64 generation = 0;              ///< grows with each edit and each event

  /// Null from the addition of a field or a source until the next edit or run.
  std::shared_ptr<const StepProgram> program;
  std::map<Array, ArrayMemory> arrays;  ///< all but the state

  // These give null and 0 if the plan has no such array.
  template <class T>
  T* data(Array array) const {
    const auto found = arrays.find(array);
    return found == arrays.end() ? nullptr : found->second.allocation.as<T>();
  }
  uint64 bytes(Array array) const { return arrays.contains(array) ? arrays.at(array).bytes : 0; }

  /// A rule's code as this world runs it on that engine. Throws InputError.
  const RuleCode& code_on(const Executor& executor, const Rule& rule) const;
  /// Gives all rules of a copied plan their code for another engine.
  void choose_code(const Executor& executor);
  /// Whether a CPU may run the population in SIMD lanes, if its rule has code for them.
  bool allows_lanes(const RulePart& population) const;

  /// The most agents that all populations together may have.
  int64 capacity() const;
  /// What one agent may deposit in a step.
  float deposit_limit() const;
  /// Derived from the seed and a population's or cell rule's name.
  uint64 random_key(const std::string& name) const;

  /// These throw InputError for an unknown name.
  std::size_t field_index(const std::string& name) const;
  std::size_t population_index(const std::string& name) const;
};

/// Calls `visit(population, binding)` for each member of one type by which a population's Env names a field.
template <class Visit>
void for_each_bound_to(const WorldPlan& plan, std::size_t field, MemberType type, const Visit& visit) {
  for (std::size_t population = 0; population < plan.populations.size(); ++population) {
    for (std::size_t index = 0; const FieldBinding& binding : plan.populations[population].bindings) {
      if (binding.member.type == type && binding.field == field) visit(population, index);
      ++index;
    }
  }
}

/// The slots of those populations, once for each such member.
inline int64 slots_bound_to(const WorldPlan& plan, std::size_t field, MemberType type) {
  int64 slots = 0;
  for_each_bound_to(plan, field, type, [&](std::size_t population, std::size_t /*binding*/) {
    slots += plan.populations[population].all_slots();
  });
  return slots;
}

/// An ArrayKind's size if it has so many bytes for each of a population's slots, the ghosts' included.
template <uint64 bytes>
uint64 bytes_by_slot(const WorldPlan& plan, Array array) {
  return max<int64>(plan.populations[array.owner].all_slots(), 1) * bytes;
}

}  // namespace stigmo::detail

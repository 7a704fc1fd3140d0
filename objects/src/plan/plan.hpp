// What a world consists of. A plan never changes: each call that sets something up makes a new one, and a
// task keeps the plan that stood when it was queued.
#pragma once

#include <stigmo/objects/detail/field.hpp>

#include "agents/agent_store.hpp"
#include "plan/sources.hpp"

namespace stigmo::detail {

struct FieldPart {
  std::string name;
  std::shared_ptr<Field> field;
  std::vector<SourcePart> sources;
  ZeroedAllocation accumulators;  ///< none unless a rule deposits here
  ZeroedAllocation queues;        ///< none unless a rule takes from here
  std::string setter;             ///< the cell rule that sets it, if any
  int64 takers = 0;               ///< the capacity of all that take from here
  ZeroedAllocation crowds;  ///< a CrowdTable; none where there are too few takers for a crowd to be slow

  /// For tasks: whether it neither diffuses nor evaporates, and how often a step swaps its planes.
  bool is_still() const { return field->rates().share == 0 && field->rates().evaporation == 0; }
  int32 swaps_in_step() const { return (setter.empty() ? 0 : 1) + (is_still() ? 0 : 1); }
  /// The lists of takes by cell, in `queues`.
  uint64* take_heads() const;
  uint64 queue_bytes() const;
  /// The cells of an accumulator, which holds whole patches.
  int64 padded_cells() const;
  uint64 accumulator_bytes() const;
  /// Steps take turns with two sets of tallies, since diffusion reads one while it cannot clear it.
  DepositAccumulator accumulator(int64 step) const;
};

/// A member of an Env that names a field.
struct FieldBinding {
  PlacedMember member;
  std::size_t field;
  ZeroedAllocation takes;  ///< for a stock
};

/// A population or a cell rule.
struct RulePart {
  std::string name;
  Rule rule;
  const RuleCode* code;  ///< fit for the world's engine
  StructImage env;
  std::vector<FieldBinding> bindings;
  float reach = 0;
  bool claims = false;

  int64 room = 0;         ///< the most agents that the whole world may have
  bool is_ghost = false;  ///< copies of other strips' agents, which act for their effect on this strip alone
  std::shared_ptr<AgentStore> agents;
  Allocation pending;

  /// For messages: `population "ants"`.
  std::string title() const;
  bool settles() const;
};

struct StopPart {
  std::optional<std::size_t> field;
  std::size_t population;
  int32 counter;  ///< below 0 for the count
  double at_most;
  double at_least;
};

struct WorldPlan {
  WorldOptions options;
  FieldShape shape;
  std::shared_ptr<BuiltTable> table;

  std::vector<FieldPart> fields;
  std::vector<RulePart> populations;
  std::vector<RulePart> cell_rules;
  std::vector<StopPart> stops;
  ZeroedAllocation bids;  ///< none unless a population claims

  // The plan of a split world has no scratch space, table or agents. Each strip derives one that has; see
  // Subdomain.
  Rows held_rows;
  Rows ruled_rows;               ///< by cell rules
  std::vector<RulePart> ghosts;  ///< none, or one for each population

  /// Whether a step does nothing but diffuse, so that a pass may take several steps.
  bool only_diffuses() const;

  /// A rule's code as this world runs it on that engine. Throws InputError.
  const RuleCode& code_on(const Executor& executor, const Rule& rule) const;

  /// For rules, which have square cells.
  Lattice lattice() const;
  int64 padded_cells() const { return row_pitch(shape.width) * shape.height; }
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

}  // namespace stigmo::detail

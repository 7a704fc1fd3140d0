// The arguments of a rule's kernels, and the scratch arrays that those kernels reach through them.
#pragma once

#include "step/step.hpp"

namespace stigmo::detail {

namespace arrays {

extern const ArrayKind deposits;
/// By cell: the list of its takes. Reading a take's outcome counts as reading its list.
extern const ArrayKind take_lists;
/// By slot, for the binding whose index is the array's member.
extern const ArrayKind takes;
/// By slot: what an agent carries from `step` to `settle`.
extern const ArrayKind pending;
extern const ArrayKind progress_in_depth;
extern const ArrayKind bids;
/// By cell. An agent that sets its rates of exchange counts as writing this where it stands.
extern const ArrayKind exchange_hosts;

}  // namespace arrays

/// The cells of a field's accumulator, which holds whole patches.
int64 accumulated_cells(const Domain& domain);
/// Steps take turns with two sets of tallies, since diffusion reads one while it cannot clear it. All null if
/// no agent deposits on the field.
DepositAccumulator accumulator_of(const WorldPlan& plan, std::size_t field, int64 step);
/// Null unless some population claims cells.
Bids bids_of(const WorldPlan& plan);
uint64* take_heads_of(const WorldPlan& plan, std::size_t field);

/// A population's own agents, or its ghosts.
struct Agents {
  const WorldPlan& plan;
  std::size_t population;
  bool are_ghosts = false;

  const RulePart& part() const { return plan.populations[population]; }
  AgentStore& store() const { return are_ghosts ? *part().ghosts : *part().agents; }
  /// Where they start in an array by slot.
  int64 first_slot() const { return are_ghosts ? part().first_ghost_slot() : 0; }
  TakeQueues queues(std::size_t binding) const;
  /// As in an ExchangeRef.
  int32 exchange_column(std::size_t binding) const;
};

template <class Visit>
void for_own_and_ghosts(const WorldPlan& plan, std::size_t population, const Visit& visit) {
  visit(Agents{plan, population});
  if (plan.populations[population].ghosts) visit(Agents{plan, population, true});
}

RuleLaunch<AgentKernelParams> agent_launch(const Step& step, const Agents& agents);
RuleLaunch<KernelParams> cell_launch(const Step& step, std::size_t cell_rule);

}  // namespace stigmo::detail

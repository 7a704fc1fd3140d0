// What a plan has on an engine beside its fields and agents. A strip of a split world, and a world that
// moves, derive their plans from one that was made for another engine.
#pragma once

#include "plan/plan.hpp"

namespace stigmo::detail {

/// Adapts a copy of a plan to the engine of `executor`, which already holds its fields. Rules get that
/// engine's code, and sources get memory for their cells in `fed_rows`. The plan is left without scratch
/// space.
void lay_out(WorldPlan& plan, Executor& executor, Rows fed_rows);
/// Inside a task, after lay_out.
void upload_sources(Device& device, const WorldPlan& plan);

void drop_scratch_space(WorldPlan& plan);
/// Allocates what a population's steps need and the plan lacks, and adds what must be cleared to `fresh`.
void provide_scratch(RulePart& part, WorldPlan& plan, Executor& executor,
                     std::vector<ZeroedAllocation>& fresh);
/// The same for all populations and ghosts. Returns what must be cleared.
std::vector<ZeroedAllocation> provide_scratch_space(WorldPlan& plan, Executor& executor);

}  // namespace stigmo::detail

// A plan is made for one engine. A strip of a split world, and a world that moves, derive theirs from it.
#pragma once

#include "plan.hpp"

namespace stigmo::detail {

/// Fits a copy of a plan, whose fields have been replaced by those on `executor`, to that engine. Rules get
/// its code, and sources get room for their cells in `fed_rows`. It has no scratch space then.
void lay_out(WorldPlan& plan, Executor& executor, Rows fed_rows);
/// Inside a task, after lay_out.
void upload_sources(Device& device, const WorldPlan& plan);

void drop_scratch_space(WorldPlan& plan);
/// For all populations and ghosts. Returns what must be cleared.
std::vector<ZeroedBlock> provide_scratch_space(WorldPlan& plan, Executor& executor);

}  // namespace stigmo::detail

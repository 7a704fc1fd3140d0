// The passes that merge stages, so that a step reads and writes its fields and agents less often.
#pragma once

#include "plan/stage.hpp"

namespace stigmo::detail {

/// The index of the first stage that has a TileForm. A replay of a fused step begins there.
std::size_t first_fusable_stage(const StepProgram& program);

/// Replaces the stages of each group of fields by one fused pass where that pays. If all stages allow it, a
/// pass then takes several steps. No stage may be idle.
void fuse_fields(StepProgram& program, const WorldPlan& plan, const DeviceInfo& engine);

/// Lets diffusion add a field's usual deposits as it reads the field, where no stage in between needs them.
void fuse_deposits(StepProgram& program);

/// Lets a population's rule mark its cells and count it into bins for the next step, where nothing moves or
/// adds any of its agents afterward. It is only for a whole world on a GPU.
void fuse_preparations(StepProgram& program, const WorldPlan& plan);

}  // namespace stigmo::detail

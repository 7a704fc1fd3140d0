#include "plan/stage.hpp"

#include <algorithm>

namespace stigmo::detail {

bool Stage::touches(Array array) const { return std::ranges::count(accesses_, array, &Access::array) != 0; }

bool StepProgram::touches(Array array) const {
  return std::ranges::any_of(stages, [&](const auto& stage) { return stage->touches(array); });
}

void StepProgram::swap_planes(const WorldPlan& plan, int64 passes) const {
  if (passes % 2 == 0) return;
  for_each_access(plan, [&](const Access& access) {
    if (access.mode == Access::swaps) plan.fields[access.array.owner].field->swap_planes();
  });
}

}  // namespace stigmo::detail

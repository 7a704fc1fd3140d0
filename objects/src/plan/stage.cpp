#include "plan/stage.hpp"

#include <algorithm>

namespace stigmo::detail {

bool Stage::touches(Array array) const { return std::ranges::count(accesses_, array, &Access::array) != 0; }

bool Stage::changes(Array array) const {
  return std::ranges::any_of(
      accesses_, [&](const Access& access) { return access.array == array && access.mode != Access::reads; });
}

bool StepProgram::touches(Array array) const {
  return std::ranges::any_of(stages, [&](const auto& stage) { return stage->touches(array); });
}

void StepProgram::swap_planes(const WorldPlan& plan, int64 first, int64 passes) const {
  for (const auto& stage : stages) {
    const int64 launches = divide_up(first + passes, stage->every()) - divide_up(first, stage->every());
    if (launches % 2 == 0 || stage->is_idle(plan)) continue;
    for (const Access& access : stage->accesses()) {
      if (access.mode == Access::swaps) plan.fields[access.array.owner].field->swap_planes();
    }
  }
}

}  // namespace stigmo::detail

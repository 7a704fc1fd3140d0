#include <fmt/format.h>

#include <stigmo/objects/world.hpp>

#include "world/plan_edit.hpp"

namespace stigmo {
namespace {

using namespace detail;

StopPart checked_stop(const StopCondition& condition, const WorldPlan& plan) {
  const std::string& quantity = condition.quantity;
  const StopCondition unbounded;
  if (!(condition.at_most < condition.at_least) ||
      (condition.at_most == unbounded.at_most && condition.at_least == unbounded.at_least)) {
    throw InputError{fmt::format(
        "stopping on \"{}\" needs at_most, at_least, or both with at_most the smaller", quantity)};
  }
  std::string missing;
  const std::optional<QuantityPart> found = find_quantity(quantity, plan, missing);
  if (!found) throw InputError{missing};
  return {*found, condition.at_most, condition.at_least};
}

}  // namespace

void World::stop_when(Items<StopCondition> conditions) const {
  PlanEdit edit{state_.lock()};
  edit.plan.stops.clear();
  for (const StopCondition& condition : conditions)
    edit.plan.stops.push_back(checked_stop(condition, edit.plan));
  edit.commit([](Device& device, WorldState& state, const WorldPlan&) {
    state.set_clock(device, state.time().steps, false);
  });
}

}  // namespace stigmo

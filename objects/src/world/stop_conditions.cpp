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
  StopPart stop{.counter = -1, .at_most = condition.at_most, .at_least = condition.at_least};
  const std::size_t first_dot = quantity.find('.');
  const std::size_t last_dot = quantity.rfind('.');
  const std::string kind = first_dot == last_dot ? "" : quantity.substr(0, first_dot);
  const std::string name = quantity.substr(first_dot + 1, last_dot - first_dot - 1);
  const std::string measure = quantity.substr(last_dot + 1);
  if (kind == "fields" && measure == "sum") {
    stop.field = plan.field_index(name);
  } else if (kind == "agents") {
    stop.population = plan.population_index(name);
    const RulePart& part = plan.populations[stop.population];
    if (measure != "count")
      stop.counter = static_cast<int32>(index_among(part.rule.counters(), measure, part.title(), "counter"));
  } else {
    throw InputError{fmt::format(
        "a world cannot stop on \"{}\": name fields.NAME.sum, agents.NAME.count or agents.NAME.COUNTER",
        quantity)};
  }
  return stop;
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

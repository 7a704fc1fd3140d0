#include <stigmo/objects/population.hpp>

#include "agents/agent_tables.hpp"
#include "world/events.hpp"

namespace stigmo {

const std::vector<double>& AgentTable::operator[](const std::string& name) const {
  return state[detail::index_of(state, name, "the table", "column")].values;
}

int64 PopulationSummary::counter(const std::string& counter_name) const {
  return counters[detail::index_of(counters, counter_name, "population \"" + name + '"', "counter")].value;
}

std::string Population::name() const { return world_->plan()->populations[index_].name; }

detail::FieldKey Population::key() const { return {world_->serial(), static_cast<int32>(index_)}; }

Rule Population::rule() const { return world_->plan()->populations[index_].rule; }

Future<AgentTable> Population::download() const {
  using namespace detail;
  const auto gather = [index = index_](Device& device, const WorldState& strip, const WorldPlan& plan) {
    return gather_agents(strip.engine_rank, plan.populations[index].agents->save(device)).agents;
  };
  return submit_reading(world_.lock(), gather);
}

Future<PopulationSummary> Population::summary() const {
  using namespace detail;
  const auto summarize = [index = index_](Device& device, const WorldState& strip, const WorldPlan& plan) {
    return plan.populations[index].agents->summarize(device, strip.engine_rank);
  };
  return submit_reading(world_.lock(), summarize);
}

void Population::set(const Parameters& parameters) const {
  detail::make_changes(world_.lock(), {detail::new_parameters(name(), parameters)});
}

}  // namespace stigmo

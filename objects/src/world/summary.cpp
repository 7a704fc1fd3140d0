// A world's statistics, measures and digest, alone or with those of many others.
#include <stigmo/kernels/detail/stages/summary_kernels.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>
#include <stigmo/objects/detail/summaries.hpp>

#include "world/plan_edit.hpp"

namespace stigmo {
namespace detail {
namespace {

/// `of_field(field)` and `of_agents(store)` give the parts' summaries, and are called in the plan's order.
template <class OfField, class OfAgents>
WorldSummary summary_from_parts(Device& device, const WorldState& world, const WorldPlan& plan,
                                OfField of_field, OfAgents of_agents) {
  WorldSummary summary{world.time().steps, world.time().halted != 0, derive(0, world.time().steps)};
  for (const FieldPart& part : plan.fields) {
    summary.fields.push_back({of_field(*part.field), part.name});
    summary.digest += derive(hash_name(part.name.c_str()), summary.fields.back().digest);
  }
  for (const RulePart& part : plan.populations) {
    summary.populations.push_back(of_agents(*part.agents));
    summary.digest += derive(hash_name(part.name.c_str()), summary.populations.back().digest);
  }
  summary.cell_rules = world.read_cell_counters(device, plan);
  for (const auto& [name, counters] : summary.cell_rules) {
    uint64 digest = hash_name(name.c_str());
    for (const CounterValue& counter : counters) digest = derive(digest, counter.value);
    summary.digest += digest;
  }
  return summary;
}

/// Takes the measures of several summaries, with a launch for each measure and one wait.
class Measurer {
 public:
  void add(const WorldState& world, const WorldPlan& plan, WorldSummary& summary) {
    for (const auto& [name, quantity] : plan.summarized) {
      const AgentStore* const agents = plan.populations[quantity.owner].agents.get();
      items_.push_back({&world, agents, quantity, &summary, summary.measures.size()});
      summary.measures.push_back({name});
    }
  }

  void take(Device& device) const {
    if (items_.empty()) return;
    std::vector<MeasureState> states(items_.size());
    const uint64 bytes = states.size() * sizeof(MeasureState);
    const Allocation memory{items_[0].world->executor(), bytes, "the measures of a summary"};
    device.clear(memory.as<void>(), bytes);
    for (MeasureState* state = memory.as<MeasureState>(); const Item& item : items_) {
      const int64 threads = measuring_threads(item.agents->capacity());
      device.launch(total_members_kernel, {threads}, threads, item.quantity.measuring(state++),
                    item.agents->columns(), item.agents->counts());
    }
    device.read(states.data(), memory.as<MeasureState>(), std::ssize(states));
    for (std::size_t index = 0; index < items_.size(); ++index) {
      const Item& item = items_[index];
      MeasureTotals all{.count = item.summary->populations[item.quantity.owner].count};
      for (MeasureTotals& part : item.world->engine_rank.all_gather(states[index].totals)) {
        for (int32 digit = 0; digit < ExactSum::digit_count; ++digit)
          all.sum.digits[digit] += part.sum.digits[digit];
        all.extreme = max(all.extreme, part.extreme);
      }
      item.summary->measures[item.measure].value = value_of(item.quantity.measuring(nullptr), all);
    }
  }

 private:
  struct Item {
    const WorldState* world;
    const AgentStore* agents;
    QuantityPart quantity;
    WorldSummary* summary;
    std::size_t measure;  ///< an index among the summary's measures
  };

  std::vector<Item> items_;
};

/// The task that summarizes several worlds.
class JointSummary {
 public:
  /// Adds every resource that the summary reads to `task`.
  JointSummary(std::span<const World> worlds, TaskPlan& task) {
    uint64 fields = 0;
    uint64 populations = 0;
    for (const World& world : worlds) {
      const std::shared_ptr<WorldState> state = state_of(world);
      const WorldPlan& plan = *worlds_.emplace_back(state.get(), state->plan()).second;
      for (Use& use : uses_of(state, plan, false)) task.uses.push_back(std::move(use));
      fields += plan.fields.size();
      populations += plan.populations.size();
    }
    Executor& executor = worlds_[0].first->executor();
    fields_ = {executor, fields * sizeof(ListedField), "the totals of fields"};
    agents_ = {executor, populations * sizeof(ListedAgents), "the totals of populations"};
  }

  std::vector<WorldSummary> operator()(Device& device) const {
    const std::vector<ListedField> fields = total_fields(device);
    const std::vector<ListedAgents> agents = total_agents(device);
    auto next_field = fields.begin();
    auto next_agents = agents.begin();
    const auto of_field = [&](const Field& /*field*/) { return summary_of(next_field++->totals); };
    const auto of_agents = [&](const AgentStore& store) {
      const ListedAgents& listed = *next_agents++;
      return store.summary_of(listed.counts, listed.digest);
    };
    std::vector<WorldSummary> summaries;
    summaries.reserve(worlds_.size());
    Measurer measurer;
    for (const auto& [world, plan] : worlds_)
      measurer.add(*world, *plan,
                   summaries.emplace_back(summary_from_parts(device, *world, *plan, of_field, of_agents)));
    measurer.take(device);
    return summaries;
  }

 private:
  std::vector<ListedField> total_fields(Device& device) const {
    std::vector<ListedField> list;
    int64 threads = 0;
    for (const auto& [world, plan] : worlds_) {
      for (const FieldPart& part : plan->fields) list.push_back({part.field->view()});
      threads = max(threads, totals_threads(plan->domain.shape.cell_count()));
    }
    device.write(fields_.as<ListedField>(), list.data(), std::ssize(list));
    device.launch(total_listed_fields_kernel, {threads, std::ssize(list)}, fields_.as<ListedField>());
    device.read(list.data(), fields_.as<ListedField>(), std::ssize(list));
    return list;
  }

  std::vector<ListedAgents> total_agents(Device& device) const {
    std::vector<ListedAgents> list;
    int64 threads = 0;
    for (const auto& [world, plan] : worlds_) {
      for (const RulePart& part : plan->populations) {
        list.push_back({part.agents->columns(), part.agents->counts(), part.agents->state_masks()});
        threads = max(threads, part.agents->digest_threads());
      }
    }
    device.write(agents_.as<ListedAgents>(), list.data(), std::ssize(list));
    device.launch(total_listed_agents_kernel, {threads, std::ssize(list)}, threads,
                  agents_.as<ListedAgents>());
    device.read(list.data(), agents_.as<ListedAgents>(), std::ssize(list));
    return list;
  }

  std::vector<std::pair<const WorldState*, std::shared_ptr<const WorldPlan>>> worlds_;
  Allocation fields_;
  Allocation agents_;
};

}  // namespace

std::vector<WorldSummary> summarize_together(std::span<const World> worlds) try {
  if (worlds.empty()) return {};
  TaskPlan task;
  JointSummary work{worlds, task};
  return executor_of(worlds[0].engine()).submit(std::move(task), std::move(work)).get();
} catch (const OutOfMemory&) {
  // The engine has no memory left for the lists, but each world has memory for its own totals.
  std::vector<WorldSummary> summaries;
  summaries.reserve(worlds.size());
  for (const World& world : worlds) summaries.push_back(world.summary().get());
  return summaries;
}

}  // namespace detail

void World::set_measures(Items<std::string> measures) const {
  using namespace detail;
  PlanEdit edit{state_.lock()};
  edit.plan.summarized.clear();
  for (const std::string& name : measures) {
    std::string missing;
    const std::optional<QuantityPart> quantity = find_quantity(name, edit.plan, missing);
    if (!quantity) throw InputError{missing};
    if (quantity->statistic < Statistic::sum)
      throw InputError{"every summary has " + excerpt(name) +
                       "; a measure is agents.NAME.MEMBER.sum, .mean, .min or .max"};
    edit.plan.summarized.emplace_back(name, *quantity);
  }
  edit.commit();
}

Future<WorldSummary> World::summary() const {
  using namespace detail;
  const auto summarize = [](Device& device, const WorldState& world, const WorldPlan& plan) {
    WorldSummary summary = summary_from_parts(
        device, world, plan, [&](const Field& field) { return field.summarize(device, world.totals()); },
        [&](const AgentStore& agents) { return agents.summarize(device, world.engine_rank); });
    Measurer measurer;
    measurer.add(world, plan, summary);
    measurer.take(device);
    return summary;
  };
  return submit_reading(state_.lock(), summarize);
}

}  // namespace stigmo

// Reading a world's state, and putting it back.
#include <fmt/core.h>

#include <stigmo/objects/world.hpp>

#include "spawning.hpp"
#include "world_state.hpp"

namespace stigmo {
namespace {

using namespace detail;

/// Queues `work(device, world, plan)`.
template <class Work>
auto submit_on(const std::shared_ptr<WorldState>& world, std::shared_ptr<const WorldPlan> plan, bool writes,
               Work work) {
  TaskPlan task{uses_of(world, *plan, writes)};
  return world->executor().submit(
      std::move(task), [state = world.get(), plan = std::move(plan), work = std::move(work)](Device& device) {
        return work(device, *state, *plan);
      });
}

Region plane_of(const Field& field) {
  return {Space::device, field.values(), field.pitch() * int64{sizeof(float)}};
}
Extent cell_bytes(const FieldShape& shape) { return {shape.width * int64{sizeof(float)}, shape.height}; }

template <class Named>
std::string joined_names(const std::vector<Named>& parts) {
  std::string names;
  for (const Named& part : parts) names += (names.empty() ? "" : ", ") + part.name;
  return names;
}

void check_same_names(const std::string& saved, const std::string& own, const std::string& what) {
  if (saved != own)
    throw InputError{fmt::format("the snapshot's {} are [{}], and the world's are [{}]", what, saved, own)};
}

void check_saved_field(const WorldSnapshot::Field& field, const WorldPlan& plan) {
  const Raster<float>& values = field.values;
  const FieldShape& shape = plan.shape;
  if (values.width != shape.width || values.height != shape.height ||
      std::ssize(values.cells) != shape.cell_count()) {
    throw InputError{fmt::format("the snapshot's field \"{}\" does not have {} × {} cells", field.name,
                                 shape.width, shape.height)};
  }
  for (int32 y = 0; y < shape.height; ++y) {
    for (int32 x = 0; x < shape.width; ++x) {
      if (abs(values(x, y)) <= (plan.is_wall({x, y}) ? 0 : value_limit)) continue;
      throw InputError{fmt::format("the snapshot's field \"{}\" cannot hold {} at ({}, {})", field.name,
                                   values(x, y), x, y)};
    }
  }
}

void check_snapshot(const WorldSnapshot& snapshot, const WorldPlan& plan) {
  if (snapshot.steps < 0 || snapshot.steps > int64{1} << 62)
    throw InputError{fmt::format("a snapshot cannot be at step {}", snapshot.steps)};
  check_same_names(joined_names(snapshot.fields), joined_names(plan.fields), "fields");
  check_same_names(joined_names(snapshot.populations), joined_names(plan.populations), "populations");
  for (const WorldSnapshot::Field& field : snapshot.fields) check_saved_field(field, plan);
  for (std::size_t index = 0; index < plan.populations.size(); ++index) {
    const RulePart& part = plan.populations[index];
    const WorldSnapshot::Population& saved = snapshot.populations[index];
    std::vector<CounterValue> counters;
    for (const std::string& name : part.rule.counters()) counters.push_back({name});
    check_same_names(joined_names(saved.counters), joined_names(counters), "counters of " + part.title());
    check_same_names(joined_names(saved.agents.state), joined_names(part.agents->members()),
                     "columns of " + part.title());
    check_agents(plan, part, saved);
  }
}

}  // namespace

Future<WorldSummary> World::summary() const {
  return submit_on(state_.lock(), state_->plan(), false,
                   [](Device& device, const WorldState& world, const WorldPlan& plan) {
                     WorldSummary summary{world.time().steps, world.time().halted != 0,
                                          derive(0, world.time().steps)};
                     const auto add = [&](const std::string& name, uint64 digest) {
                       summary.digest += derive(hash_name(name.c_str()), digest);
                     };
                     for (const FieldPart& part : plan.fields) {
                       summary.fields.push_back({part.field->summarize(device, world.totals()), part.name});
                       add(part.name, summary.fields.back().digest);
                     }
                     for (const RulePart& part : plan.populations) {
                       summary.populations.push_back(part.agents->summarize(device));
                       add(part.name, summary.populations.back().digest);
                     }
                     return summary;
                   });
}

Future<WorldSnapshot> World::snapshot() const {
  return submit_on(state_.lock(), state_->plan(), false,
                   [](Device& device, const WorldState& world, const WorldPlan& plan) {
                     const FieldShape& shape = plan.shape;
                     WorldSnapshot snapshot{world.time().steps, world.time().halted != 0};
                     for (const FieldPart& part : plan.fields) {
                       snapshot.fields.push_back(
                           {part.name, {shape.width, shape.height, std::vector<float>(shape.cell_count())}});
                       device.copy({Space::host, snapshot.fields.back().values.cells.data()},
                                   plane_of(*part.field), cell_bytes(shape), Lane::compute);
                       device.synchronize(Lane::compute);
                     }
                     for (const RulePart& part : plan.populations)
                       snapshot.populations.push_back(part.agents->save(device));
                     return snapshot;
                   });
}

Future<void> World::restore(WorldSnapshot snapshot) const {
  const auto checked = state_->plan();
  check_snapshot(snapshot, *checked);
  return submit_on(state_.lock(), checked, true,
                   [saved = std::move(snapshot)](Device& device, WorldState& world, const WorldPlan& plan) {
                     for (std::size_t index = 0; index < plan.fields.size(); ++index) {
                       const FieldPart& part = plan.fields[index];
                       device.copy(plane_of(*part.field),
                                   {Space::host, saved.fields[index].values.cells.data()},
                                   cell_bytes(plan.shape), Lane::compute);
                       part.trays.clear(device);  // one of them holds the last step's tallies
                     }
                     for (std::size_t index = 0; index < plan.populations.size(); ++index) {
                       const RulePart& part = plan.populations[index];
                       part.agents->load(device, saved.populations[index]);
                       for (const FieldBinding& binding : part.bindings)
                         binding.takes.clear(device);  // their steps may come again
                     }
                     world.set_clock(device, saved.steps, saved.stopped);
                   });
}

}  // namespace stigmo

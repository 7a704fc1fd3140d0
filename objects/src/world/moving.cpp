// Takes a world to another engine: its plan is laid out anew there, and its state follows as a snapshot.
#include <stigmo/objects/world.hpp>

#include "binding.hpp"
#include "rule_source.hpp"

namespace stigmo {
namespace detail {
namespace {

FieldPart field_again(const FieldPart& old, Executor& executor) {
  FieldPart part{old.name, std::make_shared<Field>(executor, old.field->name(), old.field->options()),
                 old.sources};
  part.field->belongs_to_world = true;
  for (SourcePart& source : part.sources) {
    source.cells = {executor, source.listed->size() * sizeof(Cell), "a source of " + part.field->name()};
  }
  return part;
}

RulePart rule_again(RulePart part, PlanEdit& edit) {
  Executor& executor = edit.world->executor();
  part.code = &code_for(part.rule, executor.info().compute_capability);
  part.pending = {};
  for (FieldBinding& binding : part.bindings) binding.takes = {};
  if (part.agents) {
    const FieldShape& shape = edit.plan.shape;
    part.agents =
        std::make_shared<AgentStore>(executor, part.name, part.rule, part.room, shape.width, shape.height);
  }
  provide_for(part, edit);
  return part;
}

void lay_out_again(const WorldPlan& old, const std::shared_ptr<WorldState>& world) {
  PlanEdit edit{world};
  for (const FieldPart& part : old.fields) edit.plan.fields.push_back(field_again(part, world->executor()));
  for (const RulePart& part : old.populations) edit.plan.populations.push_back(rule_again(part, edit));
  for (const RulePart& part : old.cell_rules) edit.plan.cell_rules.push_back(rule_again(part, edit));
  edit.plan.stops = old.stops;
  edit.commit([](Device& device, WorldState& /*state*/, const WorldPlan& plan) {
    for (const FieldPart& part : plan.fields) {
      part.field->reset(device);
      for (const SourcePart& source : part.sources)
        device.write(source.cells.as<Cell>(), source.listed->data(), source.count);
    }
  });
}

}  // namespace
}  // namespace detail

void World::move_to(Engine& target) const {
  using detail::WorldState;
  if (is_split()) throw InputError{state_.name() + " is split over all engines, and cannot move to one"};
  const auto make = [&](const WorldState& old) {
    return new WorldState{executor_of(target), old.name(), old.plan()->options};
  };
  detail::move_object(state_, target, make,
                      [](const std::shared_ptr<WorldState>& old, const std::shared_ptr<WorldState>& made) {
                        made->succeed(*old);
                        detail::lay_out_again(*old->plan(), made);
                        detail::copy_state(old, made);
                      });
}

}  // namespace stigmo

// Moves a world to another engine: the plan is laid out again there, and the state is copied as a snapshot.
#include "world/moving.hpp"

#include <stigmo/objects/world.hpp>
#include <utility>

#include "world/plan_edit.hpp"

namespace stigmo {
namespace detail {
namespace {

/// Gives a new world the parts of an old one, with no state yet.
void copy_plan(const WorldPlan& old, const std::shared_ptr<WorldState>& world) {
  Executor& executor = world->executor();
  for (FieldPart part : old.fields) {
    part.field = std::make_shared<Field>(executor, part.field->name(), part.field->options());
    part.field->belongs_to_world = true;
    part.field->is_physical = part.medium != nullptr;
    PlanLock{world}.add_field(std::move(part));
  }
  PlanEdit edit{world};
  WorldPlan& plan = edit.plan;
  plan.populations = old.populations;
  plan.cell_rules = old.cell_rules;
  plan.stops = old.stops;
  plan.summarized = old.summarized;
  plan.events = old.events;
  plan.next_event = old.next_event;
  plan.next_event_step = old.next_event_step;
  plan.choose_code(executor);
  for (RulePart& part : plan.populations) {
    part.agents = std::make_shared<AgentStore>(executor, part.name, part.rule, part.room, plan.domain.shape,
                                               plan.domain.held_rows, plan.options.fine_positions);
  }
  edit.commit();
}

}  // namespace

void move_world(const Handle<WorldState>& world, Engine& target) {
  const auto make = [&](const WorldState& old) {
    old.check();  // a failed world can be read, but a copy of it must not keep running
    return new WorldState{executor_of(target), old.name(), old.plan()->options};
  };
  move_object(world, target, make,
              [](const std::shared_ptr<WorldState>& old, const std::shared_ptr<WorldState>& made) {
                made->succeed(*old);
                copy_plan(*old->plan(), made);
                copy_state(old, made);
              });
}

}  // namespace detail

void World::move_to(Engine& target) const { detail::move_world(state_, target); }

}  // namespace stigmo

#include "world/plan_edit.hpp"

#include <algorithm>

#include "field/topology.hpp"
#include "program/build.hpp"
#include "world/linking.hpp"

namespace stigmo::detail {

PlanLock::PlanLock(std::shared_ptr<WorldState> edited) : world{std::move(edited)}, scope_{world->account()} {
  world->executor().wait_for_capacity(world.get());  // not under the lock, which a task may need
  lock_ = world->keep_edits_out();
  world->check();
  std::unique_lock reading{world->mutex_};
  if (current().next_event_step == INT64_MAX) return;
  // A queued run may reach an event, and this change must be made to the plan that the event leaves.
  reading.unlock();
  submit_reading(world, [](Device&, const WorldState&, const WorldPlan&) {}).get();
}

void PlanLock::check_new_name(const std::string& name) const {
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || !std::all_of(name.begin(), name.end(), is_plain)) {
    throw InputError{'"' + name + "\" cannot name a part of a world: use letters, digits, '_' and '-'"};
  }
  const auto is_among = [&](const auto& parts) {
    return std::ranges::count(parts, name, &RulePart::name) != 0;
  };
  if (world->field_indices_.contains(name) || is_among(current().populations) ||
      is_among(current().cell_rules)) {
    throw InputError{"the world has a field, population or cell rule named \"" + name + "\" already"};
  }
}

WorldPlan& PlanLock::unshared_plan() const {
  if (std::exchange(world->is_plan_shared_, false)) world->plan_ = std::make_shared<WorldPlan>(current());
  world->plan_->program = nullptr;
  ++world->plan_->generation;
  return *world->plan_;
}

void PlanLock::add_field(FieldPart field) const {
  Field::queue_reset(field.field);
  const std::lock_guard lock{world->mutex_};
  world->field_indices_[field.name] = current().fields.size();
  unshared_plan().fields.push_back(std::move(field));
}

void PlanLock::add_source(std::size_t field, SourcePart source) const {
  const std::lock_guard lock{world->mutex_};
  WorldPlan& plan = unshared_plan();
  plan.fields[field].sources.push_back(std::move(source));
  // The field's constant arrays are derived from its sources.
  for (const ArrayKind* kind : {&arrays::sources, &arrays::source_tiles}) plan.arrays.erase((*kind)(field));
}

void PlanLock::replace(std::shared_ptr<WorldPlan> next, const Work& work) const {
  const std::lock_guard lock{world->mutex_};
  next->generation = current().generation + 1;
  if (work) submit_writing_at_once(world, next, work);
  world->plan_ = std::move(next);
  world->is_plan_shared_ = true;
}

std::vector<Array> complete_plan(WorldPlan& plan, const WorldState& world, Device* in_task) {
  link_rules(plan);
  plan.program = std::make_shared<StepProgram>(build_program(plan));
  if (!world.engine_rank.is_alone()) return {};
  Executor& executor = world.executor();
  if (!plan.domain.table) {
    plan.domain.table =
        in_task ? BuiltTable::for_rows(executor, *in_task, plan.options.table, plan.domain.held_rows)
                : BuiltTable::on(executor, plan.options.table);
  }
  return provide_arrays(plan, executor);
}

std::shared_ptr<const WorldPlan> PlanEdit::commit(Work work) {
  const std::vector<Array> fresh = complete_plan(plan, *world, nullptr);
  if (!fresh.empty()) {
    work = [fresh, rest = std::move(work)](Device& device, WorldState& state, const WorldPlan& local) {
      fill_arrays(device, local, fresh);
      if (rest) rest(device, state, local);
    };
  }
  const auto next = std::make_shared<WorldPlan>(std::move(plan));
  replace(next, work);
  return next;
}

}  // namespace stigmo::detail

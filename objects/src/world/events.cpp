#include "world/events.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "world/linking.hpp"
#include "world/plan_edit.hpp"

namespace stigmo::detail {
namespace {

void edit_plan(WorldPlan& plan, const std::vector<Change>& changes) {
  for (const Change& change : changes) {
    if (change.edit_plan) change.edit_plan(plan);
  }
}

void set_next_event(WorldPlan& plan, std::size_t index) {
  plan.next_event = index;
  plan.next_event_step = index < plan.events->size() ? (*plan.events)[index].at : INT64_MAX;
}

std::size_t first_event_after(const WorldPlan& plan, int64 step) {
  return std::ranges::upper_bound(*plan.events, step, {}, &WorldEvent::at) - plan.events->begin();
}

/// Checks the events on a copy of the plan. It skips new walls, which are always valid and slow to make.
void dry_run(WorldPlan plan) {
  for (const WorldEvent& event : std::span{*plan.events}.subspan(plan.next_event)) {
    try {
      for (const Change& change : event.changes) {
        if (change.edit_plan && change.subject != walls_subject) change.edit_plan(plan);
      }
      link_rules(plan);
    } catch (const InputError& error) {
      throw InputError{event.title + ": " + error.what()};
    }
  }
}

}  // namespace

void do_work(const std::vector<Change>& changes, Device& device, WorldState& strip, const WorldPlan& plan) {
  for (const Change& change : changes) {
    if (change.work) change.work(device, strip, plan);
  }
}

void make_changes(const std::shared_ptr<WorldState>& world, const std::vector<Change>& changes) {
  PlanEdit edit{world};
  edit_plan(edit.plan, changes);
  const bool has_work =
      std::ranges::any_of(changes, [](const Change& change) { return change.work != nullptr; });
  has_work ? edit.commit(std::bind_front(do_work, changes)) : edit.commit();
}

void let_events_happen(Device& device, WorldState& strip, const std::shared_ptr<const WorldPlan>& queued) {
  const Account::Scope scope{strip.account()};
  for (auto plan = strip.standing(queued); plan->next_event_step <= strip.time().steps;) {
    const WorldEvent& event = (*plan->events)[plan->next_event];
    try {
      const auto next = std::make_shared<WorldPlan>(*plan);
      set_next_event(*next, plan->next_event + 1);
      edit_plan(*next, event.changes);
      fill_arrays(device, *next, complete_plan(*next, strip, &device));
      strip.advance_plan(next);
      do_work(event.changes, device, strip, strip.localize(device, next));
      device.synchronize(Stream::compute);  // a batch of runs does not wait for what is issued here
      plan = next;
    } catch (const InputError& error) {
      throw RuleError{fmt::format("{} cannot happen after step {}: {}", event.title, event.at, error.what())};
    }
  }
}

std::vector<Change> skip_to_step(WorldPlan& plan, int64 step) {
  const std::vector<WorldEvent>& events = *plan.events;
  const std::size_t next = first_event_after(plan, step);
  std::set<std::string> subjects;
  for (std::size_t index = min(next, plan.next_event); index < max(next, plan.next_event); ++index) {
    for (const Change& change : events[index].changes) subjects.insert(change.subject);
  }
  subjects.erase("");
  // Only the last change of each subject counts.
  std::vector<Change> changes;
  for (std::size_t index = next; index-- > 0;) {
    for (const Change& change : std::views::reverse(events[index].changes)) {
      if (subjects.erase(change.subject) != 0) changes.insert(changes.begin(), change);
    }
  }
  edit_plan(plan, changes);
  set_next_event(plan, next);
  return changes;
}

void set_events(const World& world, std::shared_ptr<const std::vector<WorldEvent>> events) {
  const auto state = state_of(world);
  PlanEdit edit{state};
  const bool had_events = std::exchange(edit.plan.events, std::move(events)) != nullptr;
  set_next_event(edit.plan, had_events ? edit.plan.next_event : first_event_after(edit.plan, -1));
  dry_run(edit.plan);
  const std::shared_ptr<const WorldPlan> plan = edit.commit();
  const auto happen = [plan](Device& device, WorldState& strip, const WorldPlan& /*local*/) {
    let_events_happen(device, strip, plan);
  };
  submit_writing_at_once(state, plan, happen);
}

}  // namespace stigmo::detail

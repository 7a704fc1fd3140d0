#include "program/starting.hpp"

#include <set>

#include "program/exchanges.hpp"
#include "program/launch_runner.hpp"
#include "stages/deposits.hpp"

namespace stigmo::detail {
namespace {

/// Calls `run(step)` to launch the rule, and then `finish(step, field)` for each field that it may have
/// changed.
template <class Run, class Finish>
void start_rule(Device& device, WorldState& world, const WorldPlan& plan, const RulePart& part,
                const Run& run, const Finish& finish) {
  const bool is_active = part.code->has_active_start;
  if (Subdomain* const subdomain = world.subdomain()) {
    StepProgram steps = *plan.program;
    subdomain->deepen(device, insert_exchanges(steps, plan));
    subdomain->refresh_fields(device);
    if (is_active) subdomain->provide_scratch(device);
  }
  // A stopped clock would make the kernels do nothing.
  const WorldClock before = world.time();
  if (before.halted != 0) world.set_clock(device, before.steps, false);

  LaunchRunner runner{device, world, plan};
  const Step step = runner.next_step();
  run(step);
  std::set<std::size_t> changed;
  for (const auto& [member, field] : part.bindings) {
    if (is_active && member.type == MemberType::field) changed.insert(field);
  }
  for (const std::size_t field : changed) {
    finish(step, field);
    step.field(field).note_change();
  }

  world.read_clock(device);
  runner.react_to_clock(before, "at its start");
  if (before.halted != 0) world.set_clock(device, before.steps, true);
}

/// A start does not draw the numbers of the first step.
template <class Launch>
Launch with_own_numbers(Launch launch) {
  launch.params.random_key = mix(launch.params.random_key);
  return launch;
}

}  // namespace

void start_agents(Device& device, WorldState& world, const WorldPlan& plan, std::size_t population) {
  const RulePart& part = plan.populations[population];
  if (!part.code->start.name) return;
  start_rule(
      device, world, plan, part,
      [&](const Step& step) {
        device.launch(part.code->start, with_own_numbers(agent_launch(step, {plan, population})));
      },
      [](const Step& step, std::size_t field) { AddDeposits{field}.launch(step); });
}

void start_cells(Device& device, WorldState& world, const WorldPlan& plan, std::size_t cell_rule) {
  const RulePart& part = plan.cell_rules[cell_rule];
  if (part.counts) device.clear(world.cell_counters(cell_rule), max_counters * sizeof(int64));
  if (!part.code->cell_start.name) return;
  start_rule(
      device, world, plan, part,
      [&](const Step& step) {
        device.launch(part.code->cell_start, with_own_numbers(cell_launch(step, cell_rule)));
      },
      [](const Step& step, std::size_t field) { step.field(field).swap_planes(); });
}

}  // namespace stigmo::detail

#include "program/launch_runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "program/exchanges.hpp"
#include "program/fusion.hpp"
#include "stages/transport.hpp"
#include "step/faults.hpp"
#include "step/rounding.hpp"
#include "step/strip_backup.hpp"

namespace stigmo::detail {
namespace {

/// Wind from fields that no stage writes is measured once, rather than in every step.
void measure_steady_winds(StepProgram& program, const Step& step) {
  for (auto& stage : program.stages) {
    const auto* const transport = dynamic_cast<const Transport*>(stage.get());
    if (!transport) continue;
    const Medium& medium = *step.plan.fields[transport->field()].medium;
    bool is_steady = medium.has_wind_field();
    for (const Medium::Wind& wind : medium.wind) {
      if (wind.field_name.empty()) continue;
      program.for_each_access(step.plan, [&](const Access& access) {
        is_steady &= access.mode == Access::reads || access.array != arrays::values(wind.field);
      });
    }
    if (is_steady)
      stage = std::make_shared<Transport>(step.plan, transport->field(), transport->measure_wind(step));
  }
}

}  // namespace

StepProgram LaunchRunner::compile(bool may_fuse) {
  StepProgram program = *plan_.program;
  std::erase_if(program.stages, [&](const auto& stage) { return stage->is_idle(plan_); });
  measure_steady_winds(program, next_step());
  if (may_fuse) fuse_fields(program, plan_, world_.executor().info());
  if (program.is_fused) device_.clear(world_.pass_report(), sizeof(PassReport));
  if (!plan_.domain.shape.is_volume()) fuse_deposits(program);
  if (Subdomain* const subdomain = world_.subdomain()) {
    subdomain->deepen(device_, insert_exchanges(program, plan_));
    subdomain->redistribute(device_);
  } else if (device_.cuda()) {
    fuse_preparations(program, plan_);
  }
  return program;
}

// A rule may give birth any number of times, so one step may fill the population's whole `room` on any strip.
// Strips do not allocate that much. Each backs up its state first. In the rare case that newborns do not fit,
// all strips restore their backups and repeat the steps with more capacity.
int64 LaunchRunner::advance(int64 steps) {
  const int64 before = world_.time().steps;
  if (world_.time().halted != 0) return 0;
  Subdomain* const subdomain = world_.subdomain();
  const auto gives_birth = [](const RulePart& part) { return part.code->gives_birth; };
  if (!subdomain || std::ranges::none_of(plan_.populations, gives_birth)) {
    run_until(before + steps);
    return world_.time().steps - before;
  }
  for (const StripBackup backup{device_, world_, plan_};; backup.restore()) {
    try {
      run_until(before + steps);
      if (!subdomain->has_lost_children(device_)) return world_.time().steps - before;
    } catch (const RuleError&) {
      if (!subdomain->has_lost_children(device_)) throw;
    }
  }
}

void LaunchRunner::run_until(int64 end) {
  Subdomain* const subdomain = world_.subdomain();
  StepProgram program = compile(world_.paths.may_fuse);
  while (world_.time().steps < end && world_.time().halted == 0) {
    take_steps(program, end);
    if (subdomain && world_.time().halted != 0) subdomain->recover_from_halt(device_);
    if (world_.time().halted == halted_for_capacity) world_.set_clock(device_, world_.time().steps, false);
    if (world_.time().halted != halted_for_replay) continue;

    // The remaining steps have no fused passes either, since a sum that is near its bound may stay there.
    ++world_.paths.replays;
    world_.resume_clock(device_);
    program = compile(false);
    const auto first = static_cast<int64>(subdomain ? 0 : first_fusable_stage(program));
    if (first == 0) continue;
    // The stages before the discarded pass have run, so the step goes on from there.
    StepProgram{{program.stages.begin(), program.stages.begin() + first}}.swap_planes(plan_,
                                                                                      world_.time().steps, 1);
    take_steps(program, world_.time().steps + 1, first);
  }
}

void LaunchRunner::take_steps(const StepProgram& program, int64 end, std::size_t first_stage) {
  const WorldClock before = world_.time();
  const bool uses_clock = program.touches(arrays::clock());
  const auto stages = std::span{program.stages}.subspan(first_stage);
  for (Step step = next_step(); step.number < end;) {
    const auto round = static_cast<int32>(min<int64>(end - step.number, steps_in_round));
    step.round = round;
    for (const auto& stage : stages) stage->begin_round(step);
    const auto issue_round = [&] {
      for (step.offset = 0; step.offset < round; step.offset += step.count, step.number += step.count) {
        step.count = min(program.steps_in_pass, round - step.offset);
        for (const auto& stage : stages) {
          if (stage->is_due(step.number)) stage->launch(step);
        }
      }
      if (uses_clock) device_.launch(end_round_kernel, {1}, world_.clock(), round);
    };
    // A strip's launches must not be held back while it waits for the others.
    world_.subdomain() ? issue_round() : device_.repeat(std::ref(issue_round));
    for (const auto& stage : stages) stage->end_round(step);
  }
  if (world_.subdomain()) world_.subdomain()->await_halos(device_);
  // If nothing can halt the clock, the host need not wait for the device.
  uses_clock ? world_.read_clock(device_) : world_.set_clock(device_, end, false);

  // Passes that were issued after a halt have swapped planes here and written nothing there.
  const int64 taken = world_.time().steps_taken() - before.steps;
  program.swap_planes(
      plan_, before.steps + taken,
      divide_up(end - before.steps, program.steps_in_pass) - divide_up(taken, program.steps_in_pass));
  StepPaths& paths = world_.paths;
  paths.launched += taken;
  paths.fused += program.is_fused ? taken : 0;
  paths.steps_in_pass = max(paths.steps_in_pass, program.steps_in_pass);
  react_to_clock(before);
}

void LaunchRunner::react_to_clock(const WorldClock& before, const char* moment) const {
  warn_of_rounding(world_, plan_, before);
  const WorldClock& time = world_.time();
  if (time.fault == 0 || time.halted == halted_for_replay) return;
  const std::string message =
      describe_fault(device_, world_, plan_, guard_,
                     moment ? moment : fmt::format("in step {}", time.steps + time.last_offset + 1));
  // From now on the world can only be read, and its summary should say how far it came.
  world_.note_clock(moment ? before : WorldClock{.steps = time.steps_taken()});
  throw RuleError{message};
}

}  // namespace stigmo::detail

#include "step/stepper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "agents/launch_threads.hpp"
#include "step/faults.hpp"
#include "step/rounding.hpp"
#include "step/stages.hpp"

namespace stigmo::detail {
namespace {

/// Diffusion can add the tallies as it reads the field, where no stage in between needs them added.
bool diffusion_reads_tallies(const FieldPart& part, const WorldPlan& plan) {
  return part.accumulators && part.sources.empty() && plan.cell_rules.empty() && !part.is_still();
}

TakeQueues queues_of(const FieldBinding& binding, const WorldPlan& plan) {
  return {plan.fields[binding.field].take_heads(), binding.takes.as<Take>()};
}

CrowdTable crowds_of(const FieldPart& part) { return CrowdTable::in(part.crowds.as<void>(), part.takers); }

}  // namespace

void Stepper::start(std::size_t population) {
  const AgentProgram& program = plan_.populations[population].code->start;
  if (!program.name) return;
  if (world_.subdomain()) world_.subdomain()->refresh_fields(device_);
  RuleLaunch<AgentKernelParams> launch = agent_launch(population);
  launch.params.random_key = mix(launch.params.random_key);  // not the first step's numbers
  device_.launch(program, launch);
  const WorldClock before = world_.time();
  world_.read_clock(device_);
  react_to_clock(before, "at its start");
}

int64 Stepper::advance(int64 steps) {
  const int64 before = world_.time().steps;
  if (world_.time().halted != 0) return 0;
  if (plan_.only_diffuses()) {
    for (const FieldPart& part : plan_.fields) {
      if (!part.is_still()) part.field->advance(device_, steps);
    }
    world_.set_clock(device_, before + steps, false);
    return steps;
  }

  Subdomain* const subdomain = world_.subdomain();
  if (subdomain) subdomain->redistribute(device_);
  while (world_.time().steps < before + steps && world_.time().halted == 0) {
    take_steps(before + steps);
    if (!subdomain || world_.time().halted == 0) continue;
    subdomain->recover_from_halt(device_);
    if (world_.time().halted == halted_for_capacity) world_.set_clock(device_, world_.time().steps, false);
  }
  return world_.time().steps - before;
}

void Stepper::take_steps(int64 end) {
  for (step_ = world_.time().steps; step_ < end;)
    issue_round(static_cast<int32>(min<int64>(end - step_, steps_in_round)));
  const WorldClock before = world_.time();
  world_.read_clock(device_);
  // Steps that were issued after a stop or a fault have swapped planes here and written nothing there.
  if ((step_ - world_.time().steps_taken()) % 2 != 0) {
    for (const FieldPart& part : plan_.fields) {
      if (part.swaps_in_step() == 1) part.field->swap_planes();
    }
  }
  react_to_clock(before);
}

void Stepper::issue_round(int32 steps) {
  for (const RulePart& population : plan_.populations) population.agents->sort_spatially(device_, steps);
  plan_.bids.clear(device_);
  const auto issue_steps = [&] {
    for (offset_ = 0; offset_ < steps; ++offset_, ++step_) issue_step();
    device_.launch(end_round_kernel, {1}, world_.clock(), steps);
  };
  // A strip's launches must not be held back while it waits for the others.
  world_.subdomain() ? issue_steps() : device_.repeat(issue_steps);
}

void Stepper::issue_step() {
  Subdomain* const subdomain = world_.subdomain();
  if (subdomain) subdomain->refresh_fields(device_);
  StepOrder::agents(plan_, *this);
  if (subdomain) subdomain->send_agents(device_);
  StepOrder::cells(plan_, *this);
  for (const FieldPart& part : plan_.fields) {
    if (!part.setter.empty()) part.field->swap_planes();
  }
  if (subdomain) subdomain->note_changes();
  StepOrder::ending(plan_, *this);
  if (subdomain) subdomain->receive_agents(device_, tick());
}

void Stepper::act(const RulePart& part, std::size_t population) {
  device_.launch(part.code->step, agent_launch(part, population));
}

void Stepper::serve_takes(const RulePart& part, std::size_t /*population*/, const FieldBinding& binding) {
  const FieldPart& stock = plan_.fields[binding.field];
  launch_over(device_, serve_takes_kernel, part.agents->capacity(), tick(), part.agents->counts(),
              queues_of(binding, plan_), crowds_of(stock), stock.field->values());
}

void Stepper::link_crowds(const RulePart& part, const FieldBinding& binding) {
  launch_over(device_, link_crowds_kernel, part.agents->capacity(), tick(), part.agents->counts(),
              queues_of(binding, plan_), crowds_of(plan_.fields[binding.field]));
}

void Stepper::serve_crowds(const FieldPart& part) {
  launch_over(device_, serve_crowds_kernel, part.takers, crowds_of(part), part.take_heads(),
              part.field->values());
}

void Stepper::settle(const RulePart& part, std::size_t population) {
  device_.launch(part.code->settle, agent_launch(part, population));
}

void Stepper::admit_children(const RulePart& part, std::size_t population) {
  world_.subdomain() ? world_.subdomain()->admit_children(device_, tick(), population)
                     : part.agents->admit_children(device_, tick(), static_cast<int32>(population));
}

void Stepper::add_deposits(std::size_t field) {
  const FieldPart& part = plan_.fields[field];
  device_.launch(add_deposits_kernel, {part.padded_cells() / patch_cells}, tick(), part.accumulator(step_),
                 part.accumulator(step_ + 1), part.field->values(), part.field->pitch(),
                 diffusion_reads_tallies(part, plan_));
}

void Stepper::feed_source(std::size_t field, const SourcePart& source) {
  const Field& fed = *plan_.fields[field].field;
  device_.launch(feed_source_kernel, {source.count}, tick(), source.cells.as<Cell>(), fed.view().lattice,
                 source.value, source.holds, fed.values());
}

void Stepper::rule_cells(const RulePart& part, std::size_t rule) {
  device_.launch(part.code->cell_step, cell_launch(rule));
}

void Stepper::diffuse(std::size_t field) {
  const FieldPart& part = plan_.fields[field];
  StepExtras extras{.halted = &world_.clock()->skips[offset_]};
  if (diffusion_reads_tallies(part, plan_)) {
    const DepositAccumulator accumulator = part.accumulator(step_);
    extras.tallies = accumulator.tallies;
    extras.tally_unit = &accumulator.note->unit;
  }
  part.field->pass(device_, 1, extras);
}

void Stepper::test_stop(const StopPart& stop) {
  Quantity quantity{};
  if (stop.field) {
    auto* const totals = static_cast<FieldTotals*>(world_.totals());
    plan_.fields[*stop.field].field->total(device_, totals);
    quantity.sum = &totals->sum;
  } else {
    quantity = {nullptr, plan_.populations[stop.population].agents->counts(), stop.counter};
  }
  if (Subdomain* const subdomain = world_.subdomain()) {
    if (quantity.sum) quantity.sum = subdomain->sum(device_, quantity.sum);
    if (quantity.counts) quantity.counts = subdomain->sum(device_, quantity.counts);
  }
  device_.launch(test_stop_kernel, {1}, tick(), quantity, stop.at_most, stop.at_least);
}

template <class AnyParams>
RuleLaunch<AnyParams> Stepper::launch_of(const RulePart& part, int32 rule) const {
  RuleLaunch<AnyParams> launch{{}, part.env};
  const Lattice lattice = plan_.lattice();
  const auto across = WorldAxis::of(lattice.width, lattice.wraps_x());
  const auto down = WorldAxis::of(lattice.height, lattice.wraps_y());
  static_cast<KernelParams&>(launch.params) = {.tick = tick(),
                                               .lattice = lattice,
                                               .across = across,
                                               .down = down,
                                               .pitch = static_cast<uint32>(lattice.pitch),
                                               .reach = part.reach,
                                               .laps = max(across.laps(part.reach), down.laps(part.reach)),
                                               .rule = rule,
                                               .random_key = plan_.random_key(part.name),
                                               .rows = plan_.ruled_rows,
                                               .per_width = 1 / across.length,
                                               .per_height = 1 / down.length,
                                               .guard = device_.cuda() ? nullptr : &guard_};
  for (uint32 place = 0; const FieldBinding& binding : part.bindings) {
    const FieldPart& bound = plan_.fields[binding.field];
    const ConstFieldRef field{{}, bound.field->values(), bound.field->shape().neighbors, place++};
    const auto fill_in = [&](const auto& member) {
      std::memcpy(launch.env.bytes + binding.member.offset, &member, sizeof member);
    };
    switch (binding.member.type) {
      case MemberType::field: fill_in(FieldRef{field, bound.accumulator(step_), bound.field->spare()}); break;
      case MemberType::stock: fill_in(StockRef{field, queues_of(binding, plan_)}); break;
      default: fill_in(field);
    }
  }
  return launch;
}

RuleLaunch<AgentKernelParams> Stepper::agent_launch(std::size_t population) const {
  return agent_launch(plan_.populations[population], population);
}

RuleLaunch<AgentKernelParams> Stepper::agent_launch(const RulePart& part, std::size_t population) const {
  auto launch = launch_of<AgentKernelParams>(part, static_cast<int32>(population));
  AgentKernelParams& params = launch.params;
  params.agents = part.agents->columns();
  params.counts = part.agents->counts();
  params.max_slots = static_cast<uint32>(part.agents->capacity());
  params.deposit_limit = plan_.deposit_limit();
  set_rounding_checks(params, plan_, world_.time());
  params.seed = plan_.options.seed;
  params.pending = {part.settles() ? part.pending.as<Pending::Claim>() : nullptr};
  params.bids = plan_.bids.as<uint64>();
  params.may_claim = part.claims;
  params.birth_buffer = part.agents->birth_buffer();
  params.tick.is_muted = part.is_ghost;
  if (part.is_ghost) params.birth_buffer.capacity = 0;  // their children are born where they are real
  return launch;
}

RuleLaunch<KernelParams> Stepper::cell_launch(std::size_t cell_rule) const {
  return launch_of<KernelParams>(plan_.cell_rules[cell_rule],
                                 max_populations + static_cast<int32>(cell_rule));
}

void Stepper::react_to_clock(const WorldClock& before, const char* moment) const {
  warn_of_rounding(world_, plan_, before);
  const WorldClock& time = world_.time();
  if (time.fault == 0) return;
  const std::string message =
      describe_fault(device_, world_, plan_, guard_,
                     moment ? moment : fmt::format("in step {}", time.steps + time.faulty_offset + 1));
  // From now on the world can only be read, and its summary should say how far it came.
  world_.note_clock(moment ? before : WorldClock{.steps = time.steps_taken()});
  throw RuleError{message};
}

}  // namespace stigmo::detail

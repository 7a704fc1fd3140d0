// Chooses how a world's steps are launched. Small worlds can run in a resident batch, one GPU block a world.
#include "world/world_run.hpp"

#include <bit>
#include <cstdlib>
#include <string_view>

#include "program/launch_runner.hpp"
#include "resident/resident_batch.hpp"
#include "rules/rule_source.hpp"
#include "world/events.hpp"
#include "world/plan_edit.hpp"

namespace stigmo::detail {
namespace {

// The unit of work is a block's time to diffuse one cell in shared memory, about 0.1 ns on an H100.
constexpr int64 work_of_agent = 16;
constexpr int64 work_of_launch = 40'000;
constexpr int64 max_work_of_small_world = 1 << 20;

/// Within these limits a Divisor is exact, and a world's description fits the shared memory of any GPU.
constexpr int64 max_resident_cells = 1 << 18;
constexpr int32 longest_resident_side = 4096;
constexpr std::size_t max_resident_rules = 8;
constexpr std::size_t max_resident_parts = 192;  ///< fields and stages

/// Takes steps with plain launches, and makes the events among them happen. Returns the steps taken.
int64 advance_strip(Device& device, WorldState& strip, const std::shared_ptr<const WorldPlan>& queued,
                    int64 steps) {
  for (int64 taken = 0;;) {
    const std::shared_ptr<const WorldPlan> plan = strip.standing(queued);
    const int64 wanted = min(steps - taken, plan->next_event_step - strip.time().steps);
    const WorldPlan& local = strip.localize(device, plan);
    const auto advance = [&] { return LaunchRunner{device, strip, local}.advance(wanted); };
    const int64 done = strip.subdomain() ? strip.balancer().take_chunk(device, local, advance) : advance();
    let_events_happen(device, strip, plan);
    taken += done;
    if (taken == steps || done < wanted) return taken;
  }
}

/// What a queued run keeps of its world.
struct WorldRun {
  WorldState* world;
  std::shared_ptr<const WorldPlan> plan;
  std::vector<const RuleCode*> segments{};  ///< for which the run is batched

  LaunchRunner runner(Device& device) const { return {device, *world, *plan}; }
};

WorldRun& run_of(const RunChunk& chunk) { return *static_cast<WorldRun*>(chunk.object); }

int64 work_of_cells(const WorldPlan& plan) {
  return plan.domain.held_cells() * static_cast<int64>(plan.fields.size() + plan.cell_rules.size());
}

/// The rule whose kernel runs each segment of a resident step. None if the world cannot be resident.
std::vector<const RuleCode*> resident_segments(const WorldPlan& plan) {
  static const bool is_allowed = [] {
    const char* const setting = std::getenv("STIGMO_RESIDENT");
    return !setting || std::string_view{setting} != "0";
  }();
  // Fine positions and volumes are for large worlds, and allowing for them would slow every block down.
  if (!is_allowed || plan.options.fine_positions || plan.domain.shape.is_volume() ||
      plan.populations.size() + plan.cell_rules.size() > max_resident_rules ||
      plan.fields.size() + plan.program->stages.size() > max_resident_parts ||
      plan.domain.held_cells() > max_resident_cells || plan.domain.shape.width > longest_resident_side)
    return {};
  if (std::ranges::any_of(plan.populations, [](const RulePart& part) { return part.every != 1; })) return {};
  std::vector<const RuleCode*> segments;
  for (const auto& stage : plan.program->stages) {
    const auto* const form = dynamic_cast<const BlockForm*>(stage.get());
    if (!form || stage->every() != 1) return {};
    const RuleCode* const kernel = form->kernel(plan);
    if (kernel && (segments.empty() || segments.back() != kernel)) segments.push_back(kernel);
  }
  return segments;
}

/// Asks every rule, since each counts the steps that have had to do without its kernel.
bool has_resident_kernels(const WorldPlan& plan, const DeviceInfo& info, int64 steps) {
  bool has_all = true;
  for (const std::vector<RulePart>* parts : {&plan.populations, &plan.cell_rules}) {
    for (const RulePart& part : *parts)
      has_all &= has_resident_kernel(part.rule, info.compute_capability, steps);
  }
  return has_all;
}

void prepare_lanes(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, int64 steps) {
  const auto is_on_cpu = [](const auto& strip) { return strip->executor().info().kind == EngineKind::cpu; };
  if (std::ranges::none_of(parts_of(world), is_on_cpu)) return;
  for (const RulePart& part : plan.populations) {
    if (!plan.allows_lanes(part)) continue;
    const double acting_steps = static_cast<double>(steps) / static_cast<double>(part.every);
    ask_for_lanes(part.rule, static_cast<bool>(plan.options.table),
                  static_cast<double>(part.room) * acting_steps);
  }
}

/// A block is slower than a whole GPU, so plain launches are faster for a few worlds that are not tiny.
bool is_worth_blocks(const WorldPlan& plan, int64 worlds, const DeviceInfo& info) {
  const int64 plane_bytes = plan.domain.held_cells() * std::ssize(plan.fields) * int64{sizeof(float)};
  int64 work = work_of_cells(plan) * (plane_bytes * 2 > info.shared_bytes ? 5 : 1);
  for (const RulePart& part : plan.populations)
    work += part.room * work_of_agent * (part.claims || part.sees() ? 5 : 1);
  return work <= worlds * std::ssize(plan.program->stages) * work_of_launch;
}

/// Updates the host's state of a world with what its block has done, and returns the steps taken.
int64 take_outcome(Device& device, const WorldRun& run, const WorldClock& clock) {
  const WorldClock before = run.world->time();
  const int64 taken = clock.steps_taken() - before.steps;
  run.plan->program->swap_planes(*run.plan, before.steps, taken);
  run.world->paths.resident += taken;
  run.world->note_clock(clock);
  run.runner(device).react_to_clock(before);
  let_events_happen(device, *run.world, run.plan);
  return taken;
}

/// Returns null if plain launches are faster, if an event has given a world's step other segments, or if
/// there is no memory for the descriptions. A chunk ends at its world's next event.
std::shared_ptr<ResidentBatch> prepare_blocks(Device& device, std::span<RunChunk> chunks) try {
  for (RunChunk& chunk : chunks) {
    WorldRun& run = run_of(chunk);
    if (!run.plan->events) continue;
    run.plan = run.world->standing(run.plan);
    if (resident_segments(*run.plan) != run.segments) return nullptr;
    chunk.steps = min(chunk.steps, run.plan->next_event_step - run.world->time().steps);
  }
  Executor& executor = run_of(chunks[0]).world->executor();
  if (!is_worth_blocks(*run_of(chunks[0]).plan, std::ssize(chunks), executor.info())) return nullptr;
  Descriptions descriptions{executor.info().shared_bytes, std::ssize(chunks)};
  for (const RunChunk& chunk : chunks) {
    const WorldRun& run = run_of(chunk);
    descriptions.add_world(run.runner(device).next_step(static_cast<int32>(chunk.steps)));
  }
  return std::make_shared<ResidentBatch>(device, executor, std::move(descriptions));
} catch (const OutOfMemory&) {
  return nullptr;
}

Continuation advance_worlds_together(Device& device, std::span<RunChunk> chunks) {
  const auto for_each_run = [chunks](const auto& steps_taken) {
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      try {
        chunks[i].taken = steps_taken(run_of(chunks[i]), i);
      } catch (const RuleError&) {
        chunks[i].error = std::current_exception();
      }
    }
  };
  const std::shared_ptr<ResidentBatch> blocks = prepare_blocks(device, chunks);
  if (!blocks) {
    for_each_run([&](const WorldRun& run, std::size_t i) {
      return advance_strip(device, *run.world, run.plan, chunks[i].steps);
    });
    return {};
  }
  blocks->launch();
  return [&device, blocks, for_each_run] {
    const std::vector<WorldClock> clocks = blocks->clocks();
    for_each_run([&](const WorldRun& run, std::size_t i) { return take_outcome(device, run, clocks[i]); });
  };
}

/// Worlds are batched if their steps have the same segments and take about as long.
Batching batching_of(WorldRun& run, int64 steps) {
  const WorldPlan& plan = *run.plan;
  const int64 work = work_of_cells(plan) + plan.capacity() * work_of_agent;
  if (work > max_work_of_small_world) return {};
  Batching batching{&run, std::bit_width(static_cast<uint64>(work)) / 2U};
  const std::vector<const RuleCode*>& segments = run.segments = resident_segments(plan);
  for (const RuleCode* kernel : segments)
    batching.key = derive(mix(batching.key), reinterpret_cast<std::uintptr_t>(kernel));
  if (segments.empty() || !run.world->paths.may_reside) return batching;
  const DeviceInfo& info = run.world->executor().info();
  if (!has_resident_kernels(plan, info, steps)) return batching;
  batching.advance_together = advance_worlds_together;
  // With several segments, each batch needs launches in every step, so wait and form one large batch.
  if (segments.size() == 1) batching.wave = worlds_in_wave(plan, info);
  return batching;
}

}  // namespace

Run submit_world_run(const std::shared_ptr<WorldState>& world, int64 steps) {
  std::shared_ptr<const WorldPlan> plan = world->plan();
  if (!plan->program) plan = PlanEdit{world}.commit();
  std::unique_lock<TaskSafeMutex> no_edits;  // or an edit might not see this run, and miss its events
  if (plan->events) {
    no_edits = world->keep_edits_out();
    if (const auto latest = world->plan(); latest->program) plan = latest;
  }
  if (!plan->link_error.empty()) throw InputError{plan->link_error};
  prepare_lanes(world, *plan, steps);
  // Only a world without agents takes several steps in a pass.
  const Chunking chunking{plan->populations.empty() ? max_steps_in_pass : 1,
                          plan->program->touches(arrays::clock())};
  if (world->engine_rank.is_alone()) {
    const auto run = std::make_shared<WorldRun>(WorldRun{world.get(), plan});
    const auto advance = [run](Device& device, int64 chunk) {
      return advance_strip(device, *run->world, run->plan, chunk);
    };
    return submit_run(world->executor(), uses_of(world, *plan, true), steps, advance,
                      batching_of(*run, steps), chunking);
  }
  std::vector<RankRun> runs;
  for (const std::shared_ptr<WorldState>& strip : parts_of(world)) {
    runs.push_back({strip->engine_rank, uses_of(strip, *plan, true),
                    [&state = *strip, plan](Device& device, int64 chunk) {
                      return advance_strip(device, state, plan, chunk);
                    }});
  }
  return submit_run(std::move(runs), steps, chunking);
}

}  // namespace stigmo::detail

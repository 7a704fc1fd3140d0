// Chooses how a world's steps are launched. Small worlds can run in a resident batch, one GPU block a world.
#include "world/world_run.hpp"

#include <bit>
#include <cstdlib>
#include <string_view>

#include "resident/resident_batch.hpp"
#include "step/split_run.hpp"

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
constexpr std::size_t max_resident_parts = 64;

/// What a queued run keeps of its world.
struct WorldRun {
  WorldState* world;
  std::shared_ptr<const WorldPlan> plan;

  Stepper stepper(Device& device) const { return {device, *world, *plan}; }
};

const WorldRun& run_of(const RunChunk& chunk) { return *static_cast<const WorldRun*>(chunk.object); }

int64 work_of_cells(const WorldPlan& plan) {
  return plan.padded_cells() * static_cast<int64>(plan.fields.size() + plan.cell_rules.size());
}

std::size_t rules_of(const WorldPlan& plan) { return plan.populations.size() + plan.cell_rules.size(); }

bool may_reside(const WorldPlan& plan) {
  static const bool is_allowed = [] {
    const char* const setting = std::getenv("STIGMO_RESIDENT");
    return !setting || std::string_view{setting} != "0";
  }();
  const std::size_t rules = rules_of(plan);
  std::size_t parts = plan.fields.size() + plan.stops.size();
  for (const FieldPart& part : plan.fields) parts += part.sources.size();
  // Fine positions are for large worlds, and allowing for them would slow every block down.
  return is_allowed && !plan.options.fine_positions && rules >= 1 && rules <= max_resident_rules &&
         parts <= max_resident_parts && plan.padded_cells() <= max_resident_cells &&
         plan.shape.width <= longest_resident_side;
}

/// The batching key. It is equal for worlds whose steps have the same launch segments and take about as long.
uint64 key_of(const WorldPlan& plan, int64 work) {
  uint64 key = std::bit_width(static_cast<uint64>(work)) / 2;
  const bool has_one_rule = rules_of(plan) == 1;
  for (const auto* parts : {&plan.populations, &plan.cell_rules}) {
    for (const RulePart& part : *parts) {
      key = derive(mix(key), reinterpret_cast<std::uintptr_t>(part.code));
      if (!has_one_rule && part.settles()) key = ~key;
    }
  }
  return key;
}

/// A block is slower than a whole GPU, so plain launches are faster for a few worlds that are not tiny.
bool is_worth_blocks(const WorldPlan& plan, int64 worlds, const DeviceInfo& info) {
  const int64 plane_bytes = plan.padded_cells() * std::ssize(plan.fields) * int64{sizeof(float)};
  int64 work = work_of_cells(plan) * (plane_bytes * 2 > info.shared_bytes ? 5 : 1);
  int64 launches = std::ssize(plan.fields) + std::ssize(plan.cell_rules) + std::ssize(plan.stops);
  for (const RulePart& part : plan.populations) {
    work += part.room * work_of_agent * (part.claims ? 5 : 1);
    launches += part.settles() ? 4 : 2;
  }
  return work <= worlds * launches * work_of_launch;
}

/// Updates the host's state of a world with what its block has done, and returns the steps taken.
int64 take_outcome(Device& device, const WorldRun& run, const WorldClock& clock) {
  const WorldClock before = run.world->time();
  const int64 taken = clock.steps_taken() - before.steps;
  for (const FieldPart& part : run.plan->fields) {
    if (taken * part.swaps_in_step() % 2 != 0) part.field->swap_planes();
  }
  run.world->note_clock(clock);
  run.stepper(device).react_to_clock(before);
  return taken;
}

/// Returns null if plain launches are faster, or if there is no memory for the descriptions.
std::shared_ptr<ResidentBatch> launch_blocks(Device& device, std::span<const RunChunk> chunks) try {
  Executor& executor = run_of(chunks[0]).world->executor();
  if (!is_worth_blocks(*run_of(chunks[0]).plan, std::ssize(chunks), executor.info())) return nullptr;
  Descriptions descriptions{executor.info().shared_bytes, std::ssize(chunks)};
  for (const RunChunk& chunk : chunks) {
    const WorldRun& run = run_of(chunk);
    descriptions.add(run.stepper(device), *run.world, *run.plan, static_cast<int32>(chunk.steps));
  }
  return std::make_shared<ResidentBatch>(device, executor, std::move(descriptions));
} catch (const OutOfMemory&) {
  return nullptr;
}

Continuation advance_worlds_together(Device& device, std::span<RunChunk> chunks) {
  return [&device, chunks, blocks = launch_blocks(device, chunks)] {
    const std::vector<WorldClock> clocks = blocks ? blocks->clocks() : std::vector<WorldClock>{};
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      const WorldRun& run = run_of(chunks[i]);
      try {
        chunks[i].taken =
            blocks ? take_outcome(device, run, clocks[i]) : run.stepper(device).advance(chunks[i].steps);
      } catch (const RuleError&) {
        chunks[i].error = std::current_exception();
      }
    }
  };
}

}  // namespace

Run submit_world_run(const std::shared_ptr<WorldState>& world, int64 steps) {
  if (!world->engine_rank.is_alone()) return submit_split_run(world, world->plan(), steps);
  auto run = std::make_shared<WorldRun>(WorldRun{world.get(), world->plan()});
  const WorldPlan& plan = *run->plan;
  const int64 work = work_of_cells(plan) + plan.capacity() * work_of_agent;
  Batching batching;
  if (work <= max_work_of_small_world) {
    batching.object = run.get();
    batching.key = key_of(plan, work);
    if (may_reside(plan)) {
      batching.advance_together = advance_worlds_together;
      // With several rules, each batch needs launches in every step, so wait and form one large batch.
      if (rules_of(plan) == 1) batching.wave = worlds_in_wave(plan, world->executor().info());
    }
  }
  const auto advance = [run](Device& device, int64 chunk) { return run->stepper(device).advance(chunk); };
  return submit_run(world->executor(), uses_of(world, plan, true), steps, advance, batching);
}

}  // namespace stigmo::detail

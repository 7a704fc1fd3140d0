#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/objects/world.hpp>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

constexpr FieldOptions swept_trail{.diffusion = 8 / 9.0F, .evaporation = 0.1F};

struct MoldSweep {
  int64 side;
  int64 steps;

  int64 agents() const { return side * side / 4; }

  /// A world for each seed from 0 on, ready to run.
  std::vector<World> worlds(Registry& registry, int64 count) const {
    std::vector<World> made;
    for (uint64 seed = 0; std::ssize(made) < count; ++seed) {
      const World& world =
          made.emplace_back(registry, WorldOptions{.width = side, .height = side, .seed = seed});
      world.spawn<rules::Physarum>("mold", agents(), {.trail = world.add_field("trail", swept_trail)});
    }
    registry.synchronize_all();
    return made;
  }

  void run_together(const std::vector<World>& worlds) const {
    std::vector<Run> runs;
    runs.reserve(worlds.size());
    for (const World& world : worlds) runs.push_back(world.run(steps));
    for (const Run& run : runs) run.get();
  }

  void run_in_turn(const std::vector<World>& worlds) const {
    for (const World& world : worlds) world.run(steps).get();
  }

  /// Every agent deposits in every step, and evaporation takes its share of the whole.
  bool has_right_total(const World& world) const {
    const double kept = 1 - double{swept_trail.evaporation};
    const double deposited = static_cast<double>(agents()) * rules::Physarum::Env{}.deposit;
    const double total = deposited * kept * (1 - std::pow(kept, steps)) / (1 - kept);
    return std::abs(world.summary().get().fields[0].sum - total) < 1e-4 * total;
  }
};

bool begins_like(const std::vector<World>& worlds, const std::vector<World>& few) {
  return std::equal(few.begin(), few.end(), worlds.begin(), [](const World& a, const World& b) {
    return a.summary().get().digest == b.summary().get().digest;
  });
}

}  // namespace

/// Agents gather as time goes on, which changes the speed, so each round times new worlds, as tools/peers.py
/// does.
Rows sweep_case(const Bench& bench) {
  const MoldSweep sweep{bench.size(128, 128, 24), bench.size(200, 200, 5)};
  const int64 count = bench.count(1000, 32, 6);
  const int64 few = bench.size(16, 8, 2);
  Registry cpu{"cpu"};
  const std::vector<World> on_cpu = sweep.worlds(cpu, few);
  sweep.run_in_turn(on_cpu);

  Row row{fmt::format("{0} worlds of {1}x{1}, {2} agents, {3} steps", count, sweep.side, sweep.agents(),
                      sweep.steps),
          "one world at a time",
          {1e300, 1e300},
          true};
  for (int64 round = 0; round < bench.size(4, 2, 1); ++round) {
    const std::vector<World> alone = sweep.worlds(bench.single, few);
    const double alone_ms = milliseconds_of([&] { sweep.run_in_turn(alone); });
    row.times.baseline_ms =
        min(row.times.baseline_ms, alone_ms * static_cast<double>(count) / static_cast<double>(few));
    const std::vector<World> worlds = sweep.worlds(bench.single, count);
    row.times.ms = min(row.times.ms, milliseconds_of([&] { sweep.run_together(worlds); }));
    row.checked = row.checked && begins_like(worlds, on_cpu) &&
                  std::all_of(worlds.begin(), worlds.end(),
                              [&](const World& world) { return sweep.has_right_total(world); });
  }
  row.details.emplace_back("gagents_per_s", giga_rate(count * sweep.agents() * sweep.steps, row.times.ms));
  return {row};
}

}  // namespace stigmo::bench

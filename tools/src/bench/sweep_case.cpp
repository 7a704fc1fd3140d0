#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stigmo/config/rules/physarum.hpp>

#include "bench/cases.hpp"
#include "bench/mold.hpp"

namespace stigmo::bench {
namespace {

/// Agents gather as time goes on, which changes the speed, so each round times new worlds, as tools/peers.py
/// does.
class MoldSweep {
 public:
  MoldSweep(const Bench& bench, Mold mold) : bench_{bench}, mold_{std::move(mold)} {}

  /// Milliseconds for all the worlds, scaled from a few.
  double time_in_turn() const {
    const int64 few = bench_.size(16, 8, 2);
    const std::vector<World> alone = worlds(bench_.single, few);
    const double ms = milliseconds_of([&] {
      for (const World& world : alone) world.run(steps_).get();
    });
    return ms * static_cast<double>(count_) / static_cast<double>(few);
  }

  /// The row has no baseline yet.
  Row time_together(int64 rounds) const {
    Row row{fmt::format("{} of {}, {} steps", count_, mold_.describe(), steps_), "", {1e300, 1e300}, true};
    std::vector<World> all;
    for (int64 round = 0; round < rounds; ++round) {
      all.clear();
      all = worlds(bench_.single, count_);
      row.times.ms = min(row.times.ms, milliseconds_of([&] { run_together(all); }));
    }
    Registry cpu{"cpu"};
    const std::vector<World> on_cpu = worlds(cpu, min<int64>(count_, 8));
    run_together(on_cpu);
    row.checked = std::equal(on_cpu.begin(), on_cpu.end(), all.begin(), [](const World& a, const World& b) {
      return a.summary().get().digest == b.summary().get().digest;
    });
    if (mold_.name == "torus")
      row.checked &= std::ranges::all_of(all, [&](const World& world) { return has_right_total(world); });
    row.details.emplace_back("gagents_per_s", giga_rate(count_ * mold_.agents() * steps_, row.times.ms));
    return row;
  }

 private:
  /// A world for each seed from 0 on, ready to run.
  std::vector<World> worlds(Registry& registry, int64 count) const {
    std::vector<World> made;
    made.reserve(count);
    for (int64 seed = 0; seed < count; ++seed) made.push_back(mold_.make(registry, seed));
    registry.synchronize_all();
    return made;
  }

  void run_together(const std::vector<World>& worlds) const {
    std::vector<Run> runs;
    runs.reserve(worlds.size());
    for (const World& world : worlds) runs.push_back(world.run(steps_));
    for (const Run& run : runs) run.get();
  }

  /// Where nothing blocks them all agents deposit in every step, and evaporation takes its share of the
  /// whole.
  bool has_right_total(const World& world) const {
    const double kept = 1 - double{mold_trail.evaporation};
    const double deposited = static_cast<double>(mold_.agents()) * rules::Physarum::Env{}.deposit;
    const double total = deposited * kept * (1 - std::pow(kept, steps_)) / (1 - kept);
    return std::abs(world.summary().get().fields[0].sum - total) < 1e-4 * total;
  }

  const Bench& bench_;
  Mold mold_;
  int64 count_ = bench_.count(1000, 32, 6);
  int64 steps_ = bench_.size(200, 200, 5);
};

}  // namespace

Rows sweep_case(const Bench& bench) {
  const Mold torus = Mold::on_torus(bench.size(128, 128, 24));
  const MoldSweep sweep{bench, torus};
  Rows rows{sweep.time_together(bench.size(4, 2, 1))};
  rows[0].baseline = "one world at a time";
  rows[0].times.baseline_ms = min(sweep.time_in_turn(), sweep.time_in_turn());
  for (const Mold& kind : torus.harder_kinds()) {
    rows.push_back(MoldSweep{bench, kind}.time_together(bench.size(2, 1, 1)));
    rows.back().baseline = "the first row";
    rows.back().times.baseline_ms = rows[0].times.ms;
  }
  return rows;
}

}  // namespace stigmo::bench

// One world on several engines, against the same world whole on the first of them.
#include <fmt/format.h>

#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

class SplitTrial {
 public:
  SplitTrial(const Bench& bench, Registry& several) : bench_{bench}, several_{several} {}

  Rows time_grids() const {
    GridOptions options{.width = side_, .height = side_, .diffusion = 0.3F, .evaporation = 0.01F};
    const PheromoneGrid whole{bench_.single, options};
    options.split = true;
    const PheromoneGrid split{several_, options};
    const std::vector<float> start = random_floats(side_ * side_, 1);
    for (const PheromoneGrid& grid : {whole, split}) grid.upload(start);

    const int64 steps = bench_.size(128, 16, 2);
    const auto step_singly = [&](const PheromoneGrid& grid) {
      for (int64 step = 1; step < steps; ++step) grid.step();
      grid.step().get();
    };
    const Times singly = bench_.race([&] { step_singly(split); }, [&] { step_singly(whole); }, 3);
    const Times at_once =
        bench_.race([&] { split.run(4 * steps).get(); }, [&] { whole.run(4 * steps).get(); }, 3);
    const bool agree = split.summary().get() == whole.summary().get();
    return {row("step", singly.per(steps), agree), row("run", at_once.per(4 * steps), agree)};
  }

  Row time_physarum() const {
    const auto make = [&](Registry& registry, bool split) {
      const World world{registry, {.width = side_, .height = side_, .seed = 1, .split = split}};
      const WorldField trail = world.add_field("trail", {.diffusion = 8 / 9.0F, .evaporation = 0.1F});
      world.spawn<rules::Physarum>("mold", side_ * side_ / 4, {.trail = trail});
      return world;
    };
    const World whole = make(bench_.single, false);
    const World split = make(several_, true);
    const int64 steps = bench_.size(96, 8, 2);
    const Times times = bench_.race([&] { split.run(steps).get(); }, [&] { whole.run(steps).get(); }, 3);
    Row timed =
        row("physarum", times.per(steps), split.summary().get().digest == whole.summary().get().digest);
    // On a torus, a strip has a seam at each end.
    const int64 before = detail::seams_of(split).received_bytes;
    split.run(steps).get();
    const auto bytes = static_cast<double>(detail::seams_of(split).received_bytes - before);
    timed.details = {{"bytes_per_column_of_seam", bytes / static_cast<double>(2 * side_ * steps)}};
    return timed;
  }

 private:
  Row row(const char* work, Times times, bool agree) const {
    return {fmt::format("{0}x{0} {1}, {2} engines", side_, work, several_.engine_count()),
            "whole, on the first engine", times, agree};
  }

  const Bench& bench_;
  Registry& several_;
  int64 side_ = bench_.side(16384, 2048, 96);
};

}  // namespace

/// With one engine asked for, it takes four on that device, which shows what splitting costs.
Rows split_case(const Bench& bench) {
  std::optional<Registry> four;
  if (bench.registry.engine_count() == 1) four.emplace(fmt::format("{0},{0},{0},{0}", bench.engine().name()));
  const SplitTrial trial{bench, four ? *four : bench.registry};
  Rows rows = trial.time_grids();
  rows.insert(rows.begin() + 1, trial.time_physarum());
  return rows;
}

}  // namespace stigmo::bench

// A colony that starts within one of two strips, against the same world whole.
#include <fmt/format.h>

#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

/// The part of two engines' busy time that the busier has had during `work`.
double busier_share(Registry& two, const std::function<void()>& work) {
  const auto busy = [&](std::size_t index) { return two.engine(index).activity().busy_seconds; };
  const std::array before{busy(0), busy(1)};
  work();
  const std::array taken{busy(0) - before[0], busy(1) - before[1]};
  return max(taken[0], taken[1]) / (taken[0] + taken[1]);
}

}  // namespace

Rows seams_case(const Bench& bench) {
  Registry two{fmt::format("{0},{0}", bench.engine().name())};
  const int64 side = bench.side(8192, 1024, 96);
  const auto make = [&](Registry& registry) {
    const World world{registry, {.width = side, .height = side, .seed = 1, .split = true}};
    const WorldField trail = world.add_field("trail", {.diffusion = 8 / 9.0F, .evaporation = 0.1F});
    world.spawn<rules::Physarum>("mold",
                                 {.count = side * side / 4, .region = Rectangle{0, side / 8, side, side / 4}},
                                 {.trail = trail});
    return world;
  };
  const World colony = make(two);
  const World whole = make(bench.single);
  const int64 steps = bench.size(96, 8, 2);
  const auto run_colony = [&] { colony.run(steps).get(); };
  for (const World& world : {colony, whole}) world.step().get();
  const double at_first = busier_share(two, run_colony);
  const int64 settling = 64 * steps;
  colony.run(settling).get();
  const double at_last = busier_share(two, run_colony);
  whole.run(settling + 2 * steps).get();

  Row row{fmt::format("{0}x{0} physarum in a quarter of the rows, 2 engines", side), "whole, on one engine",
          bench.race(run_colony, [&] { whole.run(steps).get(); }, 3).per(steps)};
  row.checked = colony.summary().get().digest == whole.summary().get().digest;
  row.details = {{"moves", static_cast<double>(detail::seams_of(colony).moves)}};
  // A GPU's waits for another count as busy time.
  if (!bench.on_gpu())
    row.details.insert(row.details.end(), {{"busier share at first", at_first}, {"busier share", at_last}});
  return {row};
}

}  // namespace stigmo::bench

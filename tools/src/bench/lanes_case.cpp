// Rules on a CPU as a world runs them, against the same rules for one agent at a time.
#include <fmt/format.h>

#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "bench/cases.hpp"
#include "bench/mold.hpp"

namespace stigmo::bench {
namespace {

Row race_lanes(const Bench& bench, const std::string& work, const std::function<World()>& make) {
  const World usual = make();
  const World singly = make();
  singly.step().get();
  usual.step().get();
  detail::paths_of(singly).lanes = detail::StepPaths::Lanes::never;
  const int64 steps = bench.size(8, 8, 2);
  const Times times = bench.race([&] { usual.run(steps).get(); }, [&] { singly.run(steps).get(); }, 3);
  return {work, "one agent at a time", times.per(steps),
          usual.summary().get().digest == singly.summary().get().digest};
}

}  // namespace

Rows lanes_case(const Bench& bench) {
  Registry cpu{"cpu"};
  const int64 side = bench.side(2048, 2048, 64);
  const Mold torus = Mold::on_torus(side);
  std::vector<Mold> molds = torus.harder_kinds();
  molds.insert(molds.begin(), torus);
  Rows rows;
  for (const Mold& mold : molds)
    rows.push_back(race_lanes(bench, "physarum, " + mold.describe(), [&] { return mold.make(cpu, 1); }));

  const auto race_rule = [&](const char* rule, const auto& spawn) {
    rows.push_back(race_lanes(bench, fmt::format("{0}, {1}x{1} torus", rule, side), [&] {
      World world{cpu, torus.options};
      std::vector<float> values = random_floats(side * side, 1);
      for (float& value : values) value *= 1.1F;
      const WorldField food = world.add_field("food");
      food.upload(values);
      spawn(world, food, world.add_field("trail", mold_trail));
      return world;
    }));
  };
  const int64 agents = torus.agents();
  race_rule("ants", [&](const World& world, const WorldField& food, const WorldField& trail) {
    world.spawn<rules::Ant>("ants", agents, {.food = food, .trail = trail, .departures = INT32_MAX});
  });
  race_rule("moths", [&](const World& world, const WorldField& food, const WorldField& trail) {
    world.spawn<rules::Moth>("moths", agents, {.odor = food, .tracks = trail});
  });
  race_rule("foragers", [&](const World& world, const WorldField& food, const WorldField& /*trail*/) {
    world.spawn<rules::Forager>("foragers", agents, {.sugar = food, .endowment = 75});
  });
  return rows;
}

}  // namespace stigmo::bench

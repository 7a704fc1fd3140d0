// Worlds whose agents take from their cells, and are born and die.
#include <fmt/format.h>

#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/world.hpp>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

/// Foragers on sugar that grows back to a random capacity from 0 to 4. It starts with one forager for every
/// six cells.
World foragers_world(Registry& registry, int64 side, int64 room) {
  const World world{registry, {.width = side, .height = side, .seed = 1}};
  const WorldField sugar = world.add_field("sugar");
  const WorldField capacity = world.add_field("capacity");
  std::vector<float> values = random_floats(side * side, 1);
  for (float& value : values) value = floor(5 * value);
  capacity.upload(values);
  world.add_cell_rule<rules::Regrowth>("regrowth", {.stock = sugar, .capacity = capacity});
  world.spawn<rules::Forager>("foragers", {.count = side * side / 6, .room = room}, {.sugar = sugar});
  return world;
}

/// Ants that take one unit of food in one step and deliver it in the next. A source refills every cell to
/// `food` in each step.
World ants_world(Registry& registry, int64 side, int64 ants, float food) {
  const World world{registry, {.width = side, .height = side, .seed = 1}};
  Source everywhere{.value = food, .holds = true};
  for (int32 y = 0; y < side; ++y) {
    for (int32 x = 0; x < side; ++x) everywhere.cells.push_back({x, y});
  }
  const WorldField stock = world.add_field("food");
  stock.fill(food);
  world.add_source("food", everywhere);
  world.spawn<rules::Ant>(
      "ants", ants,
      {.food = stock, .trail = world.add_field("trail"), .nest_radius = 1e9F, .departures = INT32_MAX});
  return world;
}

}  // namespace

Rows foragers_case(const Bench& bench) {
  const int64 side = bench.side(4096, 1024, 32);
  const int64 warm_up = bench.size(40, 10, 2);
  const int64 timed = bench.size(200, 20, 2);
  int64 alive = 0;
  const auto step_milliseconds = [&](int64 room) {
    const World world = foragers_world(bench.single, side, room);
    world.run(warm_up).get();
    const double ms = milliseconds_of([&] { world.run(timed).get(); });
    alive = world.summary().get().populations[0].count;
    return ms / static_cast<double>(timed);
  };
  const Times times{step_milliseconds(side * side), step_milliseconds(4 * side * side)};
  const bool checked =
      bench.agrees_with_cpu(4, [&](Registry& on) { return foragers_world(on, side, side * side); });
  return {
      {fmt::format("{0}x{0}, {1} agents at the end", side, alive), "four times the room", times, checked}};
}

Rows crowd_case(const Bench& bench) {
  const int64 ants = bench.count(100'000, 100'000, 500);
  const int64 pairs = bench.size(16, 4, 1);
  const World spread = ants_world(bench.single, bench.side(320, 320, 32), ants, 8);
  Rows rows;
  for (const auto& [name, food] : {std::pair{"enough", 1.5F}, {"too little", 0.5F}}) {
    const auto make = [&, food = food](Registry& on) {
      return ants_world(on, 1, ants, food * static_cast<float>(ants));
    };
    const World crowded = make(bench.single);
    const Times times =
        bench.race([&] { crowded.run(2 * pairs).get(); }, [&] { spread.run(2 * pairs).get(); });
    rows.push_back({fmt::format("{} ants, {} food, two steps", ants, name), "the same, spread out",
                    times.per(pairs), bench.agrees_with_cpu(4, make)});
  }
  return rows;
}

}  // namespace stigmo::bench

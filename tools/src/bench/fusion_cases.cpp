// Worlds without agents, whose stages can be fused into passes of several steps.
#include <fmt/format.h>

#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "bench/cases.hpp"
#include "bench/cell_rules.hpp"

namespace stigmo::bench {
namespace {

using MakeWorld = std::function<World()>;

/// A field of random values from `low` to `high`.
WorldField add_random_field(const World& world, const std::string& name, const FieldOptions& options,
                            float low = 0, float high = 1) {
  std::vector<float> values = random_floats(int64{world.width()} * world.height(), world.fields().size());
  for (float& value : values) value = low + (high - low) * value;
  const WorldField field = world.add_field(name, options);
  field.upload(values);
  return field;
}

World unfused(const World& world) {
  detail::paths_of(world).may_fuse = false;
  return world;
}

/// Times a step of two worlds, and checks the first against the same world with a launch for each stage.
Row race_worlds(const Bench& bench, std::string work, const MakeWorld& make, std::string baseline_name,
                const MakeWorld& make_baseline) {
  const int64 steps = bench.size(1024, 32, 10);
  const World world = make();
  const World baseline = make_baseline();
  const Times times = bench.race([&] { world.run(steps).get(); }, [&] { baseline.run(steps).get(); }, 3);
  const auto early_digest = [](const World& fresh) {
    fresh.run(21);
    return fresh.summary().get().digest;
  };
  const bool checked =
      !world.summary().get().stopped && early_digest(make()) == early_digest(unfused(make()));
  return {fmt::format("{}x{} {}", world.width(), world.height(), work), std::move(baseline_name),
          times.per(steps), checked};
}

World gray_scott(Registry& registry, const WorldOptions& options, int32 neighbors = 4) {
  const World world{registry, options};
  const WorldField u = add_random_field(world, "u", {.diffusion = 0.64F, .neighbors = neighbors}, 0.5F, 1);
  const WorldField v = add_random_field(world, "v", {.diffusion = 0.32F, .neighbors = neighbors}, 0, 0.5F);
  world.add_cell_rule<rules::GrayScott>("reaction", {.u = u, .v = v});
  return world;
}

std::vector<Cell> disc_at(Cell center, int32 radius) {
  std::vector<Cell> cells;
  for (int32 dy = -radius; dy <= radius; ++dy) {
    for (int32 dx = -radius; dx <= radius; ++dx) {
      if (dx * dx + dy * dy <= radius * radius) cells.push_back({center.x + dx, center.y + dy});
    }
  }
  return cells;
}

}  // namespace

Rows reaction_case(const Bench& bench) {
  const int64 side = bench.side(4096, 4096, 48);
  const WorldOptions torus{.width = side, .height = side};
  Rows rows;
  const auto add = [&](const std::string& work, const MakeWorld& make) {
    rows.push_back(
        race_worlds(bench, work, make, "a launch for each stage", [&] { return unfused(make()); }));
  };
  const auto add_gray_scott = [&](const std::string& work, const WorldOptions& options, int32 neighbors = 4) {
    add("Gray-Scott" + work, [&] { return gray_scott(bench.single, options, neighbors); });
  };
  add_gray_scott("", torus);
  add_gray_scott(", 8 neighbors", torus, 8);
  add_gray_scott(", box", {.width = side, .height = side, .edges = Edges::box});
  add_gray_scott(", 10% walls", {.table = NeighborTable::walled(scattered_walls(side), Edges::torus)});
  add_gray_scott("", {.width = side - 1, .height = side - 1});
  add_gray_scott("", {.width = side / 16, .height = side / 16});
  add("Gray-Scott, a source and a stop", [&] {
    const World world = gray_scott(bench.single, torus);
    world.add_source("v", {disc_at({20, 20}, 6), 0.25F, true});
    world.stop_when({{.quantity = "fields.v.sum", .at_most = 0}});
    return world;
  });
  add("Game of Life", [&] {
    const World world{bench.single, torus};
    std::vector<float> alive = random_floats(side * side, 1);
    for (float& cell : alive) cell = floor(2 * cell);
    const WorldField field = world.add_field("alive");
    field.upload(alive);
    world.add_cell_rule<Life>("life", {field});
    return world;
  });
  add("noisy growth", [&] {
    const World world{bench.single, torus};
    world.add_cell_rule<NoisyGrowth>("growth", {add_random_field(world, "density", {.diffusion = 0.3F})});
    return world;
  });
  return rows;
}

Rows runs_with_sources_and_stops(const Bench& bench) {
  const auto side = static_cast<int32>(bench.side(4096, 4096, 48));
  const auto plain = [&] {
    const World world{bench.single, {.width = side, .height = side}};
    add_random_field(world, "scent", {.diffusion = 0.3F, .evaporation = 0.001F});
    return world;
  };
  Rows rows;
  const auto add = [&](const std::string& work, const std::function<void(const World&)>& extend) {
    const auto make = [&] {
      const World world = plain();
      extend(world);
      return world;
    };
    rows.push_back(race_worlds(bench, work + ", a step", make, "the same without", plain));
  };
  add("with a source",
      [&](const World& world) { world.add_source("scent", {disc_at({side / 2, side / 2}, 6), 1}); });
  add("with a source along a row", [&](const World& world) {
    Source row{.value = 1, .holds = true};
    for (int32 x = 0; x < side; ++x) row.cells.push_back({x, 0});
    world.add_source("scent", row);
  });
  add(fmt::format("with {} sources", side), [&](const World& world) {
    const std::vector<float> draws = random_floats(side, 4);
    for (int32 y = 0; y < side; ++y)
      world.add_source("scent", {{{static_cast<int32>(draws[y] * static_cast<float>(side)), y}}, 1});
  });
  add("with a stop",
      [](const World& world) { world.stop_when({{.quantity = "fields.scent.sum", .at_most = 1}}); });
  return rows;
}

}  // namespace stigmo::bench

// Whether setting a world up takes time in proportion to its sources and its fields.
#include <fmt/format.h>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

/// Makes a split world with `count` sources that each add 1 to a cell, and takes one step. The sources have a
/// field each, or all share one.
World set_up(Registry& registry, int64 count, bool has_many_fields) {
  const int32 side = has_many_fields ? 16 : 256;
  const World world{registry, {.width = side, .height = side, .split = true}};
  const std::vector<float> draws = random_floats(count, 1);
  for (int64 index = 0; index < count; ++index) {
    const std::string name = fmt::format("f{}", has_many_fields ? index : 0);
    if (has_many_fields || index == 0) world.add_field(name, {.diffusion = 0.5F});
    const auto cell = static_cast<int32>(draws[index] * static_cast<float>(side * side));
    world.add_source(name, {{{cell % side, cell / side}}, 1});
  }
  world.step().get();
  return world;
}

}  // namespace

Rows set_up_case(const Bench& bench) {
  const int64 count = bench.count(4000, 4000, 20);
  Registry two{fmt::format("{0},{0}", bench.engine().info().name)};
  Rows rows;
  for (const bool has_many_fields : {false, true}) {
    const auto tenths = [&] {
      for (int32 part = 0; part < 10; ++part) set_up(two, count / 10, has_many_fields);
    };
    Row row{fmt::format("{} {} on two strips", count, has_many_fields ? "fields" : "sources"),
            "ten worlds with a tenth each",
            bench.race([&] { set_up(two, count, has_many_fields); }, tenths, 3)};
    const WorldSummary summary = set_up(two, count, has_many_fields).summary().get();
    double total = 0;
    for (const auto& field : summary.fields) total += field.sum;
    row.checked = total == static_cast<double>(count);
    rows.push_back(row);
  }
  return rows;
}

}  // namespace stigmo::bench

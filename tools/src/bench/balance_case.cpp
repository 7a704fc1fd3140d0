// Grids of many sizes on two CPU engines, of which one has a third of the other's threads.
#include <fmt/format.h>

#include <array>
#include <limits>

#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

constexpr std::size_t grid_count = 12;
constexpr int64 steps_in_tick = 16;
constexpr int rebalances = 3;

struct Deal {
  /// The same `seed` gives the same grids, dealt round-robin.
  Deal(const Bench& bench, uint64 seed) {
    for (const float share : random_floats(grid_count, seed)) {
      const auto side = static_cast<int64>(static_cast<float>(bench.side(768, 768, 16)) * (1 + share));
      grids.emplace_back(registry, GridOptions{side, side, 0.3F, 0.001F})
          .upload(random_floats(side * side, seed));
    }
  }

  void tick() {
    for (const PheromoneGrid& grid : grids) grid.run(steps_in_tick);
    registry.synchronize_all();
    ++ticks;
  }

  Registry registry{"cpu,cpu", {{.threads = 3}, {.threads = 1}}};
  std::vector<PheromoneGrid> grids;
  int64 ticks = 0;
};

/// Times each grid on each engine, and takes the best of all deals.
void deal_best(Deal& deal) {
  constexpr int repeats = 3;
  std::array<std::array<double, grid_count>, 2> ms{};
  for (std::size_t engine = 0; engine < 2; ++engine) {
    for (std::size_t i = 0; i < grid_count; ++i) {
      deal.grids[i].move_to(deal.registry.engine(engine));
      ms[engine][i] = std::numeric_limits<double>::max();
      for (int repeat = 0; repeat < repeats; ++repeat)
        ms[engine][i] = min(ms[engine][i], milliseconds_of([&] { deal.grids[i].run(steps_in_tick).get(); }));
    }
    deal.ticks += repeats;
  }
  const auto longest = [&](uint32 engines) {
    std::array<double, 2> sums{};
    for (std::size_t i = 0; i < grid_count; ++i) sums[engines >> i & 1] += ms[engines >> i & 1][i];
    return max(sums[0], sums[1]);
  };
  uint32 best = 0;
  for (uint32 engines = 1; engines < 1U << grid_count; ++engines) {
    if (longest(engines) < longest(best)) best = engines;
  }
  for (std::size_t i = 0; i < grid_count; ++i) deal.grids[i].move_to(deal.registry.engine(best >> i & 1));
}

Row race_with_best(const Bench& bench, Deal& deal, Deal& best, const std::string& how) {
  Row row{fmt::format("a tick of {} grids, {}", grid_count, how), "the best deal",
          bench.race([&] { deal.tick(); }, [&] { best.tick(); }), true};
  while (deal.ticks != best.ticks) (deal.ticks < best.ticks ? deal : best).tick();
  for (std::size_t i = 0; i < grid_count; ++i)
    row.checked &= deal.grids[i].summary().get() == best.grids[i].summary().get();
  return row;
}

}  // namespace

Rows balance_case(const Bench& bench) {
  Deal best{bench, 1};
  deal_best(best);
  Deal deal{bench, 1};
  Rows rows{race_with_best(bench, deal, best, "round-robin")};
  for (int call = 1; call <= rebalances; ++call) {
    const std::size_t moved = deal.registry.rebalance();
    rows.insert(rows.begin(), race_with_best(bench, deal, best, fmt::format("after rebalance {}", call)));
    rows[0].details.emplace_back("moved", static_cast<double>(moved));
  }
  return rows;
}

}  // namespace stigmo::bench

// Worlds whose agents see each other. Their work grows as the agents gather, so each run starts afresh.
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <stigmo/config/rules/all.hpp>

#include "bench/cases.hpp"
#include "bench/circle_rules.hpp"
#include "bench/plain_cell_list.hpp"

namespace stigmo::bench {
namespace {

using WorldOnRegistry = std::function<World(Registry&)>;

/// The milliseconds that a step takes, in a new world and in `run_plainly()`, which returns that time. Each
/// is the fastest of three runs, which are taken in turn.
Times race_afresh(const Bench& bench, const WorldOnRegistry& make, int64 steps,
                  const std::function<double()>& run_plainly) {
  Times fastest{HUGE_VAL, HUGE_VAL};
  for (int round = 0; round < 3; ++round) {
    const World world = make(bench.single);
    world.summary().get();
    fastest.ms =
        min(fastest.ms, milliseconds_of([&] { world.run(steps).get(); }) / static_cast<double>(steps));
    fastest.baseline_ms = min(fastest.baseline_ms, run_plainly());
  }
  return fastest;
}

/// Whether all but a thousandth of the agents lie where the plain list has put them. Rounding decides whether
/// an agent at the very radius is a neighbor.
bool is_near(const AgentTable& agents, const PlainCellList& plain) {
  const auto is_off = [&](const PlainCellList::Agent& agent) {
    return !(abs(agents.x[agent.id] - agent.x) + abs(agents.y[agent.id] - agent.y) < 2e-3F);
  };
  return 1000 * std::ranges::count_if(plain.agents(), is_off) <= std::ssize(plain.agents());
}

/// Against a plain cell list on the host, which takes only the first steps if the world is on a GPU.
template <class Rule>
Row race_cell_list(const Bench& bench, const WorldOnRegistry& make, float radius, int64 steps,
                   const Rule& rule) {
  const World world = make(bench.single);
  const AgentTable start = world.populations()[0].download().get();
  PlainCellList first{start, world.width(), radius};
  first.step(rule);
  world.step();
  const bool checked =
      is_near(world.populations()[0].download().get(), first) && bench.agrees_with_cpu(3, make);

  const int64 plain_steps = bench.on_gpu() ? min<int64>(steps, 5) : steps;
  const auto run_plainly = [&] {
    PlainCellList plain{start, world.width(), radius};
    const double ms = milliseconds_of([&] {
      for (int64 step = 0; step < plain_steps; ++step) plain.step(rule);
    });
    return ms / static_cast<double>(plain_steps);
  };
  Row row{fmt::format("{0}x{0}, {1} agents, {2} steps", world.width(), start.size(), steps),
          threaded("a plain cell list"), race_afresh(bench, make, steps, run_plainly), checked};
  row.details.emplace_back("bytes_per_agent", static_cast<double>(bench.single.objects().back().bytes) /
                                                  static_cast<double>(start.size()));
  return row;
}

Row race_flock(const Bench& bench, int64 side) {
  const auto make = [side](Registry& on) {
    const World world{on, {.width = side, .height = side, .seed = 1}};
    world.spawn<rules::Bird>("birds", side * side / 2, {});
    return world;
  };
  const auto fly = [](PlainCellList::Agent& agent, const auto& for_each_neighbor) {
    static constexpr rules::Bird::Env env;
    rules::Bird::Flock flock;
    for_each_neighbor([&](const PlainCellList::Agent& other, float dx, float dy) {
      flock.add(dx, dy, {other.vx, other.vy}, env);
    });
    rules::Bird bird{agent.vx, agent.vy};
    if (flock.size > 0) bird.steer(flock, env);
    agent.vx = bird.vx;
    agent.vy = bird.vy;
  };
  return race_cell_list(bench, make, rules::Bird::Env{}.sight, bench.size(100, 100, 2), fly);
}

/// Schelling's model on a plain grid of kinds, with 0 for a free cell. Returns the share that was content in
/// the last step.
double segregate_plainly(int32 side, int64 agents, int64 steps) {
  std::vector<uint8> kinds(static_cast<std::size_t>(side) * side);
  for (int64 agent = 0; agent < agents; ++agent) kinds[agent] = 1 + agent % 2;
  std::mt19937 bits{1};
  std::ranges::shuffle(kinds, bits);
  std::vector<uint8> stays(kinds.size());
  std::vector<uint8> moving;
  for (int64 step = 0; step < steps; ++step) {
#pragma omp parallel for
    for (int32 y = 0; y < side; ++y) {
      for (int32 x = 0; x < side; ++x) {
        const uint8 kind = kinds[y * side + x];
        int32 all = -1;
        int32 similar = -1;
        for (const int32 row : {y == 0 ? side - 1 : y - 1, y, y + 1 == side ? 0 : y + 1}) {
          for (const int32 column : {x == 0 ? side - 1 : x - 1, x, x + 1 == side ? 0 : x + 1}) {
            all += kinds[row * side + column] != 0;
            similar += kinds[row * side + column] == kind;
          }
        }
        stays[y * side + x] = kind == 0 || 8 * similar > 3 * all;
      }
    }
    moving.clear();
    for (std::size_t cell = 0; cell < kinds.size(); ++cell) {
      if (stays[cell] == 0) moving.push_back(std::exchange(kinds[cell], 0));
    }
    for (const uint8 kind : moving) {
      std::size_t cell = bits() % kinds.size();
      while (kinds[cell] != 0) cell = bits() % kinds.size();
      kinds[cell] = kind;
    }
  }
  return 1 - static_cast<double>(moving.size()) / static_cast<double>(agents);
}

}  // namespace

Rows circles_case(const Bench& bench) {
  const int64 side = bench.side(2048, 256, 16);
  const auto make = [side](Registry& on) {
    // The margin is so wide that no agent reaches an edge.
    constexpr int64 margin = 16;
    const World world{
        on, {.width = side + 2 * margin, .height = side + 2 * margin, .edges = Edges::box, .seed = 1}};
    world.spawn<Circle>("circles", {.count = side * side, .region = Rectangle{margin, margin, side, side}},
                        {});
    return world;
  };
  const auto move = [](PlainCellList::Agent& agent, const auto& for_each_neighbor) {
    Direction sum{};
    float count = 0;
    for_each_neighbor([&](const PlainCellList::Agent& /*other*/, float dx, float dy) {
      const float distance = sqrt(dx * dx + dy * dy);
      if (distance == 0 || distance >= Circle::radius) return;
      const float share = Circle::pull(distance);
      sum = {fma(share, dx, sum.x), fma(share, dy, sum.y)};
      count += 1;
    });
    agent.vx = sum.x / max(count, 1.0F);
    agent.vy = sum.y / max(count, 1.0F);
  };
  return {race_cell_list(bench, make, Circle::radius, bench.size(200, 200, 2), move)};
}

Rows flocking_case(const Bench& bench) {
  const auto scaled = [&](int64 side) {
    return std::llround(static_cast<double>(side) * std::sqrt(bench.scale));
  };
  Rows rows{race_flock(bench, scaled(bench.size(1420, 200, 16)))};
  if (bench.on_gpu() && !bench.is_small) rows.push_back(race_flock(bench, scaled(400)));
  return rows;
}

Rows schelling_case(const Bench& bench) {
  const auto side =
      static_cast<int32>(static_cast<double>(bench.size(500, 500, 20)) * std::sqrt(bench.scale));
  const int64 agents = int64{side} * side * 4 / 5;
  const int64 steps = bench.size(100, 100, 3);
  const auto make = [&](Registry& on) {
    const World world{on, {.width = side, .height = side, .seed = 1}};
    world.spawn<rules::Household>("households", agents, {});
    return world;
  };
  const World world = make(bench.single);
  world.run(3);
  const std::vector<double> content = world.populations()[0].download().get()["is_content"];
  const double share = std::reduce(content.begin(), content.end()) / static_cast<double>(agents);
  const bool checked = std::abs(share - segregate_plainly(side, agents, 3)) < 3 / std::sqrt(agents) &&
                       bench.agrees_with_cpu(3, make);
  const auto run_plainly = [&] {
    return milliseconds_of([&] { segregate_plainly(side, agents, steps); }) / static_cast<double>(steps);
  };
  return {{fmt::format("{0}x{0}, {1} agents, {2} steps", side, agents, steps), threaded("a plain grid"),
           race_afresh(bench, make, steps, run_plainly), checked}};
}

}  // namespace stigmo::bench

// What agents see of each other, against a search of all pairs.
#include <fmt/format.h>

#include <random>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>
#include <stigmo/objects/world.hpp>

#include "conformance/encounter_rules.hpp"
#include "conformance/stage_rules.hpp"
#include "support/conformance.hpp"

namespace neighbors_test {

using namespace stigmo;
using probes::Watcher;
using test::Fails;

struct Sighting {
  uint64 id;
  float dx;
  float dy;
  float dz;

  float squared() const { return std::fma(dx, dx, std::fma(dy, dy, dz * dz)); }
};

float z_of(const AgentTable& agents, std::size_t i) { return agents.z.empty() ? 0 : agents.z[i]; }

/// The search of all pairs.
class AllPairs {
 public:
  /// Puts the agents in the documented order: by band of layers, by band of rows, then x, then ID.
  AllPairs(const WorldOptions& world, const AgentTable& agents, float reach) : world_{world} {
    const int band_rows = std::clamp(static_cast<int>(std::ceil(reach)), 1, 16);
    for (std::size_t i = 0; i < agents.size(); ++i)
      agents_.emplace_back(static_cast<int>(z_of(agents, i)) / band_rows,
                           static_cast<int>(agents.y[i]) / band_rows, agents.x[i], agents.ids[i], agents.y[i],
                           z_of(agents, i));
    std::ranges::sort(agents_);
  }

  std::vector<Sighting> within(float x, float y, float z, float radius, uint64 self) const {
    std::vector<Sighting> found;
    for (const auto& [layers, band, other_x, id, other_y, other_z] : agents_) {
      const Sighting other{id, way_x(other_x - x), way_y(other_y - y), way_z(other_z - z)};
      if (id != self && radius >= 0 && other.squared() <= radius * radius) found.push_back(other);
    }
    return found;
  }

  std::vector<uint64> in_cells(float x, float y, float z, float radius, uint64 self) const {
    std::vector<uint64> found;
    for (const auto& [layers, band, other_x, id, other_y, other_z] : agents_) {
      if (id != self && std::abs(way_x(std::floor(other_x) - std::floor(x))) <= radius &&
          std::abs(way_y(std::floor(other_y) - std::floor(y))) <= radius &&
          std::abs(way_z(std::floor(other_z) - std::floor(z))) <= radius)
        found.push_back(id);
    }
    return found;
  }

 private:
  static float way(float plain, int64 cells, bool wraps) {
    const auto length = static_cast<float>(cells);
    // Half way round, both ways are the shortest, and the rounding of 1 ÷ length chooses.
    const bool is_tie_folded = double{length} * double{1 / length} > 1;
    const bool is_longer = std::abs(plain) > length / 2 || (std::abs(plain) == length / 2 && is_tie_folded);
    return wraps && is_longer ? plain - std::copysign(length, plain) : plain;
  }
  float way_x(float plain) const {
    return way(plain, world_.width, world_.edges == Edges::torus || world_.edges == Edges::wrap_x);
  }
  float way_y(float plain) const {
    return way(plain, world_.height, world_.edges == Edges::torus || world_.edges == Edges::wrap_y);
  }
  float way_z(float plain) const {
    return way(plain, max<int64>(world_.depth, 1), world_.edges == Edges::torus);
  }

  WorldOptions world_;
  std::vector<std::tuple<int, int, float, uint64, float, float>> agents_;
};

/// Agents at random, on the borders of cells, bins and the world, and `crowd` more on one spot.
SpawnOptions awkward_agents(const WorldOptions& world, int count, int crowd, uint64 seed) {
  std::mt19937 bits{seed};
  const auto coordinate = [&](int64 cells) {
    const float quarter = static_cast<float>(bits() % (4 * cells)) / 4;
    switch (bits() % 5) {
      case 0: return quarter;
      case 1: return std::nextafter(quarter + 0.25F, 0.0F);
      case 2: return bits() % 2 == 0 ? 0 : std::nextafter(static_cast<float>(cells), 0.0F);
      default: return quarter + static_cast<float>(bits() % 1000) / 8001;
    }
  };
  SpawnOptions options;
  AgentTable& agents = options.agents;
  for (int i = 0; i < count + crowd; ++i) {
    agents.x.push_back(i < count ? coordinate(world.width) : agents.x[0]);
    agents.y.push_back(i < count ? coordinate(world.height) : agents.y[0]);
    if (world.depth != 0) agents.z.push_back(i < count ? coordinate(world.depth) : agents.z[0]);
    agents.ids.push_back(i);
  }
  std::ranges::shuffle(agents.ids, bits);
  return options;
}

class NeighborsTest : public test::Conformance {
 protected:
  /// Lets watchers see themselves, or with `is_other` another population, for one step.
  void expect_all_pairs(const WorldOptions& options, Watcher::Env env, bool is_other, int crowd = 3) {
    SCOPED_TRACE(fmt::format("{} x {}, edges {}, radius {}, reach {}", options.width, options.height,
                             static_cast<int>(options.edges), env.radius, env.reach));
    const int count = is_simulated() ? 30 : 200;
    const std::string name = engine.info().name;
    Registry strips{options.split ? fmt::format("{0},{0},{0}", name) : name};
    const World world{strips, options};
    env.others = is_other ? "seen" : "watchers";
    const Population watchers =
        world.spawn<Watcher>("watchers", awkward_agents(options, count, crowd, 1), env);
    if (is_other) world.spawn<probes::Larva>("seen", awkward_agents(options, count, crowd, 2), {});
    const AgentTable before = watchers.download().get();
    const AllPairs pairs{options, world.population(env.others.name_).download().get(), env.reach};
    world.step();
    const AgentTable after = watchers.download().get();

    for (std::size_t i = 0; i < before.size(); ++i) {
      const uint64 self = is_other ? ~uint64{0} : before.ids[i];
      const std::vector<Sighting> near =
          pairs.within(before.x[i], before.y[i], z_of(before, i), env.radius, self);
      Watcher expected{.count = static_cast<int>(near.size()), .nearest = -1};
      for (const Sighting& other : near) {
        expected.chain = probes::chained(expected.chain, other.id);
        expected.sum += other.dx / 3 + other.dy * std::sqrt(other.squared());
        expected.odd += static_cast<int>(other.id % 2);
      }
      if (!near.empty())
        expected.nearest = static_cast<int>(std::ranges::min(near, {}, &Sighting::squared).id);
      for (const uint64 id :
           pairs.in_cells(after.x[i], after.y[i], z_of(after, i), static_cast<float>(env.window), self))
        expected.in_window = probes::chained(expected.in_window, id);
      expected.in_cell =
          static_cast<int>(pairs.in_cells(after.x[i], after.y[i], z_of(after, i), 0, self).size());
      // Just above row 0, a position may round to the world's height, which is row 0 again.
      const float above = after.y[i] - 1;
      const bool is_in_doubt = above < 0 && above > -0.01F;
      expected.is_next_occupied = !pairs.in_cells(after.x[i], above, z_of(after, i), 0, self).empty();

      const auto got = [&](const char* member) { return after[member][i]; };
      ASSERT_THAT((std::array{got("count"), got("chain"), got("sum"), got("nearest"), got("odd"),
                              got("in_window"), got("in_cell")}),
                  testing::ElementsAre(expected.count, expected.chain, expected.sum, expected.nearest,
                                       expected.odd, expected.in_window, expected.in_cell))
          << "agent " << before.ids[i] << " at " << before.x[i] << ", " << before.y[i];
      ASSERT_TRUE(is_in_doubt || got("is_next_occupied") == expected.is_next_occupied);
      const auto chosen = static_cast<uint64>(static_cast<int64>(got("chosen")));
      ASSERT_EQ(std::ranges::count(near, chosen, &Sighting::id), near.empty() ? 0 : 1);
    }
  }

  static SpawnOptions at(std::vector<float> x, std::vector<float> y) {
    return {.agents = {.x = std::move(x), .y = std::move(y)}};
  }
};

TEST_F(NeighborsTest, AreThoseOfAllPairsOnEveryKindOfEdge) {
  for (const Edges edges : test::all_edges) {
    expect_all_pairs({13, 11, edges}, {.radius = 2, .stride = 0.75F}, false);
    expect_all_pairs({20, 17, edges}, {.radius = 2.5F, .window = 3, .reach = 3}, true);
    expect_all_pairs({9, 40, edges}, {.radius = 0, .window = 0, .reach = 30}, false);
  }
}

TEST_F(NeighborsTest, ComeOnceEachInAWorldThatIsSmallerThanTheRadius) {
  for (const Edges edges : test::all_edges) {
    expect_all_pairs({1, 1, edges}, {.radius = 0.5F}, false);
    expect_all_pairs({3, 2, edges}, {.radius = 7, .window = 5, .stride = -2, .reach = 7}, false);
    expect_all_pairs({8, 7, edges}, {.radius = 4, .window = 4, .reach = 4}, true);
  }
}

TEST_F(NeighborsTest, AreThoseOfAllPairsAcrossSeams) {
  for (const Edges edges : {Edges::torus, Edges::box}) {
    expect_all_pairs({.width = 5, .height = 47, .edges = edges, .split = true}, {.radius = 3, .reach = 3},
                     false);
    expect_all_pairs({.width = 4, .height = 5, .edges = edges, .split = true}, {.radius = 4, .reach = 5},
                     true);
  }
}

TEST_F(NeighborsTest, AreThoseOfAllPairsInACrowdAndWherePositionsAreCoarse) {
  expect_all_pairs({6, 6}, {.radius = 1}, false, is_simulated() ? 70 : 2500);
  expect_all_pairs({1 << 20, 2}, {.radius = 3000, .reach = 3000}, false);
  expect_all_pairs({2, 1 << 16}, {.radius = 1.5F}, false);
  expect_all_pairs({6, 6}, {.radius = -1, .window = -1}, false);
}

TEST_F(NeighborsTest, AreThoseOfAllPairsInVolumes) {
  for (const Edges edges : test::all_edges) {
    expect_all_pairs({.width = 7, .height = 9, .edges = edges, .depth = 8}, {.radius = 2, .stride = 0.75F},
                     false);
    expect_all_pairs({.width = 3, .height = 2, .edges = edges, .depth = 4},
                     {.radius = 3, .window = 3, .reach = 3}, true);
    expect_all_pairs({.width = 4, .height = 5, .edges = edges, .split = true, .depth = 23},
                     {.radius = 2.5F, .reach = 3}, false);
  }
}

TEST_F(NeighborsTest, ASearchMayLieInsideTheLoopsOfOthers) {
  const World world{registry, {4, 4}};
  const Population nested = world.spawn<probes::Nester>("others", at({0, 1, 2, 3, 3}, {0, 0, 0, 0, 1}), {});
  world.step();
  EXPECT_THAT(nested.download().get()["triples"], testing::Each(4 * 3 * 2));
}

TEST_F(NeighborsTest, AreSeenThroughWallsButTheWayToThemIsNotOpen) {
  Walls walls{5, 3, std::vector<uint8>(15)};
  walls(2, 0) = walls(2, 1) = 1;
  const World world{registry, {.table = NeighborTable::walled(walls, Edges::box)}};
  const Population watchers =
      world.spawn<Watcher>("others", at({1.5F, 3.5F, 1.5F, 3.5F}, {0.5F, 0.5F, 2.5F, 2.5F}), {});
  world.step();
  const AgentTable table = watchers.download().get();
  EXPECT_THAT(table["count"], testing::Each(2));
  EXPECT_THAT(table["hidden"], testing::ElementsAre(1, 1, 0, 0));
}

TEST_F(NeighborsTest, ARandomOneIsAnyOfThemEquallyOften) {
  const World world{registry, {4, 4}};
  const int watchers = is_simulated() ? 400 : 4000;
  const Population seen = world.spawn<probes::Larva>("seen", at({0, 1, 2, 3}, {0, 1, 2, 3}), {});
  world.spawn<Watcher>("watchers", watchers, {.others = seen, .radius = 3, .reach = 3});
  world.step();
  const AgentTable table = world.population("watchers").download().get();
  for (int id = 0; id < 4; ++id)
    EXPECT_NEAR(std::ranges::count(table["chosen"], id), watchers / 4.0, 2 * std::sqrt(watchers));
}

TEST_F(NeighborsTest, TheirStepsReplayAsAGraph) {
  if (!is_on_gpu()) GTEST_SKIP() << "a CPU has no graphs";
  const World world{registry, {9, 9}};
  detail::paths_of(world).may_reside = false;
  world.spawn<probes::Trader>("traders", 5, {.trail = world.add_field("trail")});
  world.spawn<rules::Household>("households", 5, {});
  for (int repeat = 0; repeat < 5; ++repeat) world.run(2).get();
  const int64 launches = engine.activity().launches;
  world.run(2).get();
  EXPECT_EQ(engine.activity().launches - launches, 1);
}

TEST_F(NeighborsTest, ARadiusPastTheReachIsAnError) {
  for (const auto& [env, cause] :
       {std::pair{Watcher::Env{.radius = 2.01F}, "a radius that goes past its reach of 2"},
        {{.window = 2, .stride = 0.5F}, "a radius that goes past its reach of 2"}}) {
    const World world{registry, {9, 9}};
    world.spawn<Watcher>("others", 5, env);
    EXPECT_THAT([&] { world.step().get(); },
                Fails<RuleError>("in step 1, agent 0 of population \"others\"", cause));
  }
}

TEST_F(NeighborsTest, APopulationMayBeSpawnedAfterTheOneThatSeesItButNotBeOfAnotherRule) {
  const World world{registry, {9, 9}};
  const WorldField grass = world.add_field("grass");
  const Population wolves = world.spawn<rules::Wolf>("wolves", 5, {});
  EXPECT_THAT([&] { world.step(); },
              Fails<InputError>("\"sheep\" of population \"wolves\"", "no population"));
  EXPECT_THAT(
      [&] { world.spawn<Watcher>("sheep", 5, {.others = wolves}); },
      Fails<InputError>("\"sheep\" of population \"wolves\"", "the rule Sheep", "has the rule Watcher"));
  EXPECT_THAT([&] { wolves.set({{"sheep", "wolves"}}); },
              Fails<InputError>("the rule Sheep", "has the rule Wolf"));
  EXPECT_THAT([&] { wolves.set({{"sheep", 3}}); }, Fails<InputError>("the name of a population"));
  const World other{registry, {9, 9}};
  EXPECT_THAT([&] { other.spawn<Watcher>("strangers", 5, {.others = wolves}); },
              Fails<InputError>("a population of this world"));
  world.spawn<rules::Sheep>("sheep", 5, {.grass = grass});
  EXPECT_EQ(world.step().get(), 1);
}

}  // namespace neighbors_test

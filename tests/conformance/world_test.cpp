// A world as a whole: stopping, snapshots, digests and cancelling.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>
#include <stigmo/objects/world.hpp>

#include "conformance/lane_rules.hpp"
#include "conformance/world_rules.hpp"
#include "support/conformance.hpp"

namespace {

using namespace stigmo;
using namespace probes;
using test::ramp;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using WorldTest = test::Conformance;

/// Every stage of a step at once: two populations that claim, take, deposit, breed and die among walls.
World busy_world(Registry& registry) {
  Walls walls{23, 17, std::vector<uint8>(23 * 17)};
  for (int y = 3; y < 12; ++y) walls(5 + y / 2, y) = 1;
  const World world{registry, {.seed = 5, .table = NeighborTable::walled(walls, Edges::wrap_x)}};
  const auto trail = world.add_field("trail", {.diffusion = 0.4F, .evaporation = 0.1F, .neighbors = 4});
  const auto sugar = world.add_field("sugar");
  const auto capacity = world.add_field("capacity");
  capacity.fill(3);
  world.add_cell_rule<rules::Regrowth>("regrowth", {.stock = sugar, .capacity = capacity, .rate = 0.7F});
  world.spawn<rules::Physarum>("mold", 40, {.trail = trail, .sensor_distance = 3, .exclusive = true});
  world.spawn<rules::Forager>(
      "foragers", 30, {.sugar = sugar, .endowment = 6, .birth_wealth = 9, .most_vision = 2, .lifespan = 12});
  return world;
}

TEST_F(WorldTest, AStopEndsTheRunAtItsStepHoweverStepsAreCut) {
  const auto make = [&](const NeighborTable& table) {
    const World world{registry, {.width = 6, .height = 4, .table = table}};
    world.add_field("heat", {.diffusion = 0.5F});
    world.add_source("heat", {.cells = {{1, 1}}, .value = 1});
    return world;
  };
  for (const NeighborTable& table : {NeighborTable{}, NeighborTable::hexagonal(6, 4)}) {
    for (const int64 end : {1, 8, 13, 34}) {
      const World plain = make(table);
      const World stopping = make(table);
      stopping.stop_when({{.quantity = "fields.heat.sum", .at_least = static_cast<double>(end) - 0.5}});
      EXPECT_EQ(stopping.run(100).get(), end);
      EXPECT_EQ(stopping.run(5).get(), 0);
      EXPECT_TRUE(stopping.summary().get().stopped);
      plain.run(end);
      EXPECT_EQ(stopping.summary().get().digest, plain.summary().get().digest);
      stopping.stop_when({});
      stopping.run(2);
      plain.run(2);
      EXPECT_EQ(stopping.snapshot().get(), plain.snapshot().get());
    }
  }
}

TEST_F(WorldTest, AWorldWithAgentsStopsOnACounterOrACountAndCanGoOn) {
  for (const StopCondition& condition : {StopCondition{.quantity = "agents.foragers.born", .at_least = 9},
                                         StopCondition{.quantity = "agents.foragers.count", .at_most = 27}}) {
    const World stopping = busy_world(registry);
    const World plain = busy_world(registry);
    stopping.stop_when({condition});
    const int64 taken = stopping.run(24).get();
    const auto is_met = [&] {
      const PopulationSummary foragers = plain.population("foragers").summary().get();
      return static_cast<double>(foragers.counter("born")) >= condition.at_least ||
             static_cast<double>(foragers.count) <= condition.at_most;
    };
    plain.run(taken - 1);
    EXPECT_FALSE(is_met());
    plain.step();
    EXPECT_TRUE(is_met());
    stopping.stop_when({});
    stopping.run(3);
    plain.run(3);
    EXPECT_EQ(stopping.snapshot().get(), plain.snapshot().get());
  }
}

TEST_F(WorldTest, AWorldOfFieldsAloneStepsAsGridsDo) {
  const NeighborTable ring = NeighborTable::graph(5, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}, {0, 2}});
  const World world{registry, {.table = ring}};
  const auto field = world.add_field("heat", {.diffusion = 0.3F, .evaporation = 0.1F});
  const PheromoneGrid grid{registry, {.diffusion = 0.3F, .evaporation = 0.1F, .table = ring}};
  field.upload(ramp(5));
  grid.upload(ramp(5));
  world.run(11);
  grid.run(11);
  EXPECT_EQ(field.download().get(), grid.download().get());
  EXPECT_EQ(world.summary().get().steps, 11);
}

TEST_F(WorldTest, ASnapshotGoesOnWithTheSameBitsOnACpuAndInAnyOrderOfAgents) {
  const World world = busy_world(registry);
  world.run(9);
  const WorldSnapshot midway = world.snapshot().get();
  world.run(12);
  const WorldSummary end = world.summary().get();
  EXPECT_GT(end.populations[1].counter("born"), 20);

  WorldSnapshot reversed = midway;
  for (auto& [name, agents, next_id, counters] : reversed.populations) {
    std::reverse(agents.ids.begin(), agents.ids.end());
    std::reverse(agents.x.begin(), agents.x.end());
    std::reverse(agents.y.begin(), agents.y.end());
    for (AgentColumn& column : agents.state) std::reverse(column.values.begin(), column.values.end());
  }
  Registry cpu{"cpu"};
  for (const World& resumed : {busy_world(cpu), world}) {
    resumed.restore(reversed);
    EXPECT_EQ(resumed.snapshot().get(), midway);
    for (int step = 0; step < 12; ++step) resumed.step();
    EXPECT_EQ(resumed.summary().get().digest, end.digest);
  }
}

TEST_F(WorldTest, SortingAgentsByPlaceLosesNoneAndChangesNothing) {
  const auto run = [&](int64 room_for_sorting) {
    const World world{registry, {.width = 300, .height = 220}};
    const auto breeders = world.spawn<Breeder>("breeders", {.count = 300, .room = room_for_sorting},
                                               {.litter = 0, .mortality = 0.01F});
    world.run(31);
    breeders.set({{"litter", 1}});
    world.run(3);
    return world.snapshot().get();
  };
  const WorldSnapshot sorted = run(4096);
  EXPECT_GT(sorted.populations[0].agents.size(), 1400);
  EXPECT_EQ(sorted, run(4095));
}

TEST_F(WorldTest, TheDigestTellsEveryPartOfTheStateApart) {
  const World world = busy_world(registry);
  const WorldSnapshot base = world.snapshot().get();
  std::vector<WorldSnapshot> variants(8, base);
  variants[1].steps = 1;
  variants[2].fields[0].values(0, 0) = 1;
  variants[3].populations[0].agents.x[0] = std::floor(base.populations[0].agents.x[0]);
  variants[4].populations[1].agents.state[3].values[2] += 1;
  variants[5].populations[1].counters[1].value = 1;
  variants[6].populations[1].next_id += 1;
  std::swap(variants[7].populations[0].agents.ids[0], variants[7].populations[0].agents.ids[1]);
  std::set<uint64> digests;
  for (const WorldSnapshot& variant : variants) {
    world.restore(variant);
    digests.insert(world.summary().get().digest);
  }
  EXPECT_EQ(digests.size(), variants.size());
}

TEST_F(WorldTest, AgentsThatClaimStartAndStayOneACell) {
  const World world{registry, {.width = 9, .height = 7}};
  const auto mold = world.spawn<rules::Physarum>("mold", {.count = 20, .region = Rectangle{2, 1, 5, 4}},
                                                 {.trail = world.add_field("trail"), .exclusive = true});
  for (int round = 0; round < 4; ++round) {
    const AgentTable table = mold.download().get();
    std::set<int> cells;
    for (std::size_t i = 0; i < table.size(); ++i)
      cells.insert(static_cast<int>(table.y[i]) * 9 + static_cast<int>(table.x[i]));
    EXPECT_EQ(cells.size(), 20);
    EXPECT_EQ(*cells.begin() == 11 && *cells.rbegin() == 42, round == 0);
    world.run(7);
  }
}

// On a GPU the mold marks its own cells as it settles, and none of the other populations can.
TEST_F(WorldTest, ClaimsSeeAgentsThatBreedOrRestOrNeverClaim) {
  if (!is_on_gpu()) GTEST_SKIP() << "a CPU is the reference";
  const auto digest_on = [](Registry& host) {
    const World world{host, {.width = 16, .height = 12}};
    detail::paths_of(world).may_reside = false;
    const WorldField trail = world.add_field("trail", {.diffusion = 0.5F});
    world.spawn<rules::Physarum>("mold", 50, {.trail = trail, .exclusive = true});
    world.spawn<rules::Physarum>("resting", {.count = 20, .every = 3}, {.trail = trail, .exclusive = true});
    world.spawn<Skater>("skaters", 30, {.trail = trail, .food = world.add_field("food")});
    world.spawn<rules::Physarum>("bystanders", 20, {.trail = trail});
    world.run(45);
    return world.summary().get().digest;
  };
  Registry cpu{"cpu"};
  EXPECT_EQ(digest_on(registry), digest_on(cpu));
}

// On a GPU the birds count themselves for the next step's cell list, and so also for a step that a stop
// prevents.
TEST_F(WorldTest, AgentsThatSeeEachOtherGoOnAfterAStop) {
  if (!is_on_gpu()) GTEST_SKIP() << "a CPU is the reference";
  const auto digest_on = [](Registry& host) {
    const World world{host, {.width = 24, .height = 20}};
    detail::paths_of(world).may_reside = false;
    world.add_field("clock");
    world.add_source("clock", {{{0, 0}}, 1});
    world.spawn("birds", Rule::of<rules::Bird>(), {.count = 60});
    world.stop_when({{.quantity = "fields.clock.sum", .at_least = 5}});
    EXPECT_EQ(world.run(40).get(), 5);
    world.stop_when({});
    world.run(35);
    return world.summary().get().digest;
  };
  Registry cpu{"cpu"};
  EXPECT_EQ(digest_on(registry), digest_on(cpu));
}

TEST_F(WorldTest, ACancelledRunEndsAtAKnownStep) {
  const World world = busy_world(registry);
  const stigmo::Run run = world.run(1'000'000'000);
  while (run.steps_done() == 0) run.wait_for(std::chrono::milliseconds{1});
  run.cancel();
  EXPECT_EQ(run.get(), world.summary().get().steps);
}

}  // namespace

// Small worlds that run together, compared with the same worlds run one at a time on a CPU.
#include <gmock/gmock.h>

#include <cmath>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "conformance/world_rules.hpp"
#include "support/conformance.hpp"

namespace {

using namespace stigmo;

/// Makes the world with this index in a batch.
using MakeWorld = std::function<World(Registry&, int world_index)>;

/// The steps that a run took and the world's digest, or the message of its fault.
std::string outcome_of(const World& world, const Run& run) try {
  const int64 steps = run.get();
  return std::to_string(steps) + " steps to " + std::to_string(world.summary().get().digest);
} catch (const RuleError& error) {
  const std::string words = error.what();
  return words.substr(words.find("in step"));
}

class SmallWorlds : public test::Conformance {
 protected:
  std::vector<World> make_worlds(int count, const MakeWorld& make) {
    std::vector<World> worlds;
    for (int world_index = 0; world_index < count; ++world_index) worlds.push_back(make(single, world_index));
    return worlds;
  }

  /// Queues all the runs before any begins. Each takes `spread` steps more than the one before.
  std::vector<stigmo::Run> run_together(const std::vector<World>& worlds, int64 steps, int64 spread = 0) {
    test::Gate gate{single.engine()};
    std::vector<stigmo::Run> runs;
    for (const World& world : worlds) runs.push_back(world.run(steps + spread * std::ssize(runs)));
    gate.open();
    return runs;
  }

  std::string plain_outcome(const MakeWorld& make, int world_index, int64 steps) {
    const World world = make(cpu, world_index);
    return outcome_of(world, world.run(steps));
  }

  std::vector<std::string> expect_plain_outcomes(int count, int64 steps, const MakeWorld& make) {
    const std::vector<World> worlds = make_worlds(count, make);
    const auto runs = run_together(worlds, steps, 1);
    std::vector<std::string> outcomes;
    for (int world_index = 0; world_index < count; ++world_index) {
      outcomes.push_back(outcome_of(worlds[world_index], runs[world_index]));
      EXPECT_EQ(outcomes.back(), plain_outcome(make, world_index, steps + world_index))
          << "member " << world_index;
      EXPECT_EQ(detail::paths_of(worlds[world_index]).resident > 0, is_on_gpu()) << "member " << world_index;
    }
    return outcomes;
  }

  Registry single{engine.info().name};
  Registry cpu{"cpu"};
};

/// The worlds differ in all that a sweep might vary. World 0 is a torus without walls.
World varied_mold(Registry& host, int world_index) {
  const Edges edges = test::all_edges[world_index / 2 % 4];
  WorldOptions options{
      .width = 16 + world_index % 5, .height = 13, .edges = edges, .seed = 100U + world_index};
  if (world_index % 3 == 2)
    options.table = NeighborTable::walled(
        detail::random_walls(static_cast<int32>(options.width), 13, 0.1F, world_index), edges);
  const World world{host, options};
  const auto share = static_cast<float>(world_index) / 12;
  const auto trail = world.add_field(
      "trail",
      {.diffusion = 0.9F - share / 2, .evaporation = share / 4, .neighbors = world_index % 4 == 3 ? 4 : 8});
  world.spawn<rules::Physarum>("mold", 40 + 3 * world_index,
                               {.trail = trail,
                                .sensor_distance = 3 + 9 * share,
                                .deposit = 5 + share,
                                .exclusive = world_index % 5 == 4});
  return world;
}

TEST_F(SmallWorlds, WorldsKeepTheirOwnSeedsParametersRatesEdgesAndWalls) {
  expect_plain_outcomes(10, 30, varied_mold);
}

TEST_F(SmallWorlds, AGpuTakesManyStepsOfManyInOneLaunchAlsoIfTheyShareWalls) {
  if (!is_on_gpu()) GTEST_SKIP() << "a CPU gives each world a thread";
  for (const int like : {0, 2}) {
    const std::vector<World> worlds =
        make_worlds(6, [&](Registry& host, int /*world_index*/) { return varied_mold(host, like); });
    single.synchronize_all();
    const int64 before = single.engine().activity().launches;
    for (const auto& run : run_together(worlds, 8)) run.get();
    EXPECT_EQ(single.engine().activity().launches - before, 1) << "like member " << like;
  }
}

TEST_F(SmallWorlds, WavesThatStartBeforeTheRestAreQueuedKeepEachWorldsOrder) {
  const MakeWorld make = [](Registry& host, int world_index) {
    const World world{host, {.width = 4, .height = 4, .seed = world_index % 3U}};
    world.spawn<rules::Physarum>("mold", 2, {.trail = world.add_field("trail"), .sensor_distance = 1});
    return world;
  };
  // A multiprocessor runs eight worlds. All runs must fit an engine's backlog, and outlast their first chunk.
  const int count = min(2 * 8 * single.engine().info().processors + 3, 3500);
  const int64 steps = count < 2 * 64 ? 82 : 330;
  const std::vector<World> worlds = make_worlds(count, make);
  single.synchronize_all();
  test::Gate gate{single.engine()};
  for (int world_index = 0; world_index < count; ++world_index) {
    const bool has_two_runs = world_index % 16 == 0;
    worlds[world_index].run(has_two_runs ? steps - 1 : steps);
    if (has_two_runs) worlds[world_index].run(1);
  }
  gate.open();

  for (int first = 0; first < 3; ++first) {
    const World alone = make(cpu, first);
    alone.run(steps);
    const uint64 digest = alone.summary().get().digest;
    for (int world_index = first; world_index < count; world_index += 3)
      ASSERT_EQ(worlds[world_index].summary().get().digest, digest) << "member " << world_index;
  }
}

TEST_F(SmallWorlds, AntsEachStopWhenTheirOwnFoodIsGone) {
  const auto outcomes = expect_plain_outcomes(4, 70, [](Registry& host, int world_index) {
    const World world{host, {.width = 9, .height = 7, .edges = Edges::box, .seed = 1U + world_index}};
    const auto food = world.add_field("food");
    std::vector<float> piles(9 * 7);
    piles[9 * 3 + 6] = piles[9 * 2 + 6] = world_index == 3 ? 1000 : 1 + static_cast<float>(world_index);
    food.upload(piles);
    const auto trail = world.add_field("trail", {.diffusion = 0.5F, .evaporation = 0.1F});
    world.spawn<rules::Ant>("ants", {.count = 30, .region = Rectangle{2, 3, 1, 1}},
                            {.food = food, .trail = trail, .nest_radius = 1});
    world.stop_when({{.quantity = "fields.food.sum", .at_most = 0}});
    return world;
  });
  EXPECT_LT(std::stoi(outcomes[0]), 70);
  EXPECT_EQ(std::stoi(outcomes[3]), 73);
}

TEST_F(SmallWorlds, AStopOnASumSeesWhatFloat32WouldLose) {
  const auto outcomes = expect_plain_outcomes(3, 9, [](Registry& host, int world_index) {
    const World world{host, {.width = 7, .height = 5}};
    const auto heap = world.add_field("heap");
    std::vector<float> values(35);
    values[0] = 1e12F;
    values[34] = world_index == 0 ? -1e12F : 0;
    heap.upload(values);
    world.spawn<probes::Depositor>("depositors", {.agents = {.x = {1}, .y = {0}, .state = {{"amount", {1}}}}},
                                   {.trail = heap});
    world.stop_when(
        {{.quantity = "fields.heap.sum", .at_least = double{values[0]} + values[34] + 3 + world_index}});
    return world;
  });
  for (int world_index = 0; world_index < 3; ++world_index)
    EXPECT_EQ(std::stoi(outcomes[world_index]), 3 + world_index);
}

TEST_F(SmallWorlds, CellRulesAndSourcesRunAsTheyDoAlone) {
  expect_plain_outcomes(4, 5, [](Registry& host, int world_index) {
    const World world{host, {.width = 10 + world_index, .height = 9, .edges = test::all_edges[world_index]}};
    const auto u = world.add_field("u", {.diffusion = 0.64F, .neighbors = 4});
    const auto v = world.add_field("v", {.diffusion = world_index == 1 ? 0 : 0.32F});
    u.fill(1);
    world.add_source("v", {{{0, 0}, {4, 8}}, 0.25F, world_index % 2 == 0});
    world.add_cell_rule<rules::GrayScott>(
        "reaction", {.u = u, .v = v, .feed = 0.03F + 0.01F * static_cast<float>(world_index)});
    return world;
  });
}

TEST_F(SmallWorlds, WorldsOfSeveralRulesBreedAndDieOutAsTheyDoAlone) {
  const auto outcomes = expect_plain_outcomes(3, 33, [](Registry& host, int world_index) {
    const World world{host, {.width = 10, .height = 8, .seed = 7U + world_index}};
    const auto sugar = world.add_field("sugar");
    const auto capacity = world.add_field("capacity");
    capacity.fill(2 * static_cast<float>(world_index));
    world.add_cell_rule<rules::Regrowth>("regrowth", {.stock = sugar, .capacity = capacity, .rate = 0.7F});
    world.spawn<rules::Forager>(
        "foragers", {.count = 20, .room = 200},
        {.sugar = sugar, .endowment = 6, .birth_wealth = 9, .most_vision = 2, .lifespan = 12});
    world.stop_when({{.quantity = "agents.foragers.count", .at_most = 0}});
    return world;
  });
  EXPECT_LT(std::stoi(outcomes[0]), 8);
  EXPECT_EQ(std::stoi(outcomes[2]), 35);
}

TEST_F(SmallWorlds, AWorldThatOutgrowsItsRoomFailsAlone) {
  const auto outcomes = expect_plain_outcomes(3, 4, [](Registry& host, int world_index) {
    const World world{host, {.width = 8, .height = 8, .seed = 3U + world_index}};
    world.spawn<probes::Breeder>(
        "breeders", {.count = 9, .room = 300},
        {.litter = world_index == 1 ? 2 : 1, .mortality = world_index == 1 ? 0 : 0.7F});
    return world;
  });
  EXPECT_THAT(outcomes, testing::ElementsAre(testing::StartsWith("4 steps"), testing::HasSubstr("outgrew"),
                                             testing::StartsWith("6 steps")));
}

TEST_F(SmallWorlds, AViolationIsItsOwnWorldsErrorInTheSameWords) {
  const auto outcomes = expect_plain_outcomes(7, 36, [](Registry& host, int world_index) {
    const World world{host, {.width = 8, .height = 8}};
    const WorldField trail = world.add_field("trail");
    world.spawn<probes::Offender>("offenders", {.count = 12, .room = 24},
                                  {trail, trail, world_index, world_index == 6 ? 12 : world_index});
    return world;
  });
  EXPECT_THAT(outcomes[0], testing::StartsWith("in step 35, agent 0"));
  EXPECT_THAT(outcomes[6], testing::StartsWith("42 steps"));
}

TEST_F(SmallWorlds, WorldsThatOverflowSharedMemoryRunTogetherToo) {
  expect_plain_outcomes(2, 2, [](Registry& host, int world_index) {
    const World world{host, {.width = 1030, .height = 28, .seed = 1U + world_index}};
    world.spawn<rules::Physarum>(
        "mold", 100, {.trail = world.add_field("trail", {.diffusion = 0.5F}), .exclusive = world_index == 1});
    return world;
  });
}

// The marks of occupied cells, or else the walls, lie in an unused column of many agents, and after the
// arrays of a few.
TEST_F(SmallWorlds, ClaimsAndWallsHoldOverSeveralRoundsInCrowdedAndSparseWorlds) {
  expect_plain_outcomes(4, 70, [](Registry& host, int world_index) {
    const auto walls = NeighborTable::walled(detail::random_walls(32, 16, 0.1F, 1), Edges::torus);
    const World world{host, {.width = 32, .height = 16, .table = world_index < 2 ? NeighborTable{} : walls}};
    world.spawn<rules::Physarum>("mold", world_index == 1 ? 30 : 256,
                                 {.trail = world.add_field("trail"), .exclusive = world_index != 3});
    return world;
  });
}

TEST_F(SmallWorlds, AWorldGoesBackAndForthBetweenABatchAndLaunchesOfItsOwn) {
  // Alone, a world with such a large `room` takes plain launches.
  const MakeWorld make = [](Registry& host, int world_index) {
    const World world = varied_mold(host, world_index);
    world.spawn<probes::Breeder>("idlers", {.count = 1, .room = 16'000}, {.litter = 0});
    return world;
  };
  const std::vector<World> worlds = make_worlds(2, make);
  for (int turn = 0; turn < 2; ++turn) {
    worlds[0].run(2).get();
    for (const auto& run : run_together(worlds, 3)) run.get();
  }
  const World plain = make(cpu, 0);
  plain.run(10);
  EXPECT_EQ(outcome_of(worlds[0], worlds[0].run(2)), outcome_of(plain, plain.run(2)));
}

TEST_F(SmallWorlds, ParametersThatChangeBetweenQueuedRunsTakeEffectInOrder) {
  const auto run_twice = [](const World& world) {
    world.run(3);
    world.population("mold").set({{"turn_angle", 20}});
    world.field("trail").step();
    return world.run(3);
  };
  const std::vector<World> worlds = make_worlds(2, varied_mold);
  test::Gate gate{single.engine()};
  const stigmo::Run runs[] = {run_twice(worlds[0]), run_twice(worlds[1])};
  gate.open();
  for (int world_index = 0; world_index < 2; ++world_index) {
    const World plain = varied_mold(cpu, world_index);
    EXPECT_EQ(outcome_of(worlds[world_index], runs[world_index]), outcome_of(plain, run_twice(plain)));
  }
}

TEST_F(SmallWorlds, ACancelledWorldEndsAtAKnownStepAndTheOthersGoOn) {
  const std::vector<World> worlds = make_worlds(2, varied_mold);
  test::Gate gate{single.engine()};
  const auto endless = worlds[0].run(1'000'000'000);
  const auto finite = worlds[1].run(100);
  gate.open();
  while (endless.steps_done() == 0) endless.wait_for(std::chrono::milliseconds{1});
  endless.cancel();
  EXPECT_EQ(outcome_of(worlds[1], finite), plain_outcome(varied_mold, 1, 100));
  EXPECT_EQ(outcome_of(worlds[0], endless), plain_outcome(varied_mold, 0, endless.get()));
}

}  // namespace

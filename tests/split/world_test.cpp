#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/config/model.hpp>
#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/objects/detail/step_paths.hpp>
#include <thread>

#include "split/split.hpp"
#include "split/split_rules.hpp"

namespace stigmo::test {
namespace {

using SplitWorld = SplitTest;
using Twins = std::array<World, 2>;

void expect_same_state(const Twins& worlds) {
  EXPECT_EQ(worlds[0].summary().get().digest, worlds[1].summary().get().digest);
  EXPECT_TRUE(worlds[0].snapshot().get() == worlds[1].snapshot().get());
}

/// Ranks may have different numbers of engines, so this asks a world.
int64 strips_over(Registry& registry) {
  return std::ssize(detail::seams_of(World{registry, {.width = 4, .height = 64, .split = true}}).layers) + 1;
}

void add_rovers(const World& world, float range, float sight = 0) {
  const WorldField food = world.add_field("food");
  const WorldField trail = world.add_field("trail", {.diffusion = 0.5F, .evaporation = 0.2F});
  food.upload(detail::random_values(world.width(), world.height(), 1).cells);
  world.add_source("trail", {{{0, 0}, {1, world.height() / 2}}, 2});
  world.add_cell_rule<seams::Spill>("spill", {.trail = trail, .food = food});
  world.spawn<seams::Rover>("rovers", {.count = world.height() * 2, .room = world.height() * 8},
                            {.food = food, .trail = trail, .range = range, .sight = sight});
}

void add_marchers(const World& world, int64 count, int32 bad_row = 1 << 30) {
  const WorldField trail = world.add_field("trail", {.diffusion = 0.5F});
  world.spawn<seams::Marcher>("marchers", count, {.trail = trail, .bad_row = bad_row});
}

TEST_F(SplitWorld, DepositsTakesClaimsAndBirthsWorkAcrossSeams) {
  for (const auto& [edges, height] : {std::pair{Edges::torus, 101}, {Edges::box, 59}, {Edges::wrap_y, 2}}) {
    SCOPED_TRACE(height);
    const auto table =
        NeighborTable::walled(detail::random_walls(5, height, height == 59 ? 0.1F : 0, 2), edges);
    const Twins worlds =
        make_twins<World>(WorldOptions{5, height, edges, 3, height == 101 ? NeighborTable{} : table});
    for (const World& world : worlds) {
      add_rovers(world, 2, height == 59 ? 0 : 5);
      world.run(7);
      world.step();
    }
    EXPECT_TRUE(worlds[1].is_split());
    EXPECT_GT(worlds[1].population("rovers").summary().get().counter("meals"), 0);
    expect_same_state(worlds);
  }
}

TEST_F(SplitWorld, AStripGetsOnlyTheRowsAndAgentsThatItsStagesNeed) {
  if (Simulation::available()) GTEST_SKIP() << "the model would take minutes for so wide a world";
  // Both the halos and the agents take several pieces to pass through the host.
  constexpr int64 width = 50'000;
  const int64 height = 32 * strips_over(*registry);
  const Twins worlds = make_twins<World>(WorldOptions{width, height});
  for (const World& world : worlds) {
    world.spawn<rules::Physarum>("mold", width * height / 4,
                                 {.trail = world.add_field("trail", {.diffusion = 0.5F})});
    world.step();
  }
  const int64 before = detail::seams_of(worlds[1]).received_bytes;
  for (const World& world : worlds) world.run(3);
  const double of_column =
      static_cast<double>(detail::seams_of(worlds[1]).received_bytes - before) / (3 * 2 * width);
  // The halo has 13 rows of floats, and the ghosts fill a quarter of 3 rows with 16 bytes each. A GPU in the
  // same process sends its spare capacity too.
  EXPECT_GT(of_column, 52 + 11.5);
  EXPECT_LT(of_column, 52 + (registry->engine(0).info().kind == EngineKind::cpu ? 12.5 : 19));
  EXPECT_EQ(worlds[0].summary().get().digest, worlds[1].summary().get().digest);
}

TEST_F(SplitWorld, AgentsSeeCapturePayAndBreedEachOtherAcrossSeams) {
  const auto rule = [](const char* name) {
    return Rule::from_file(STIGMO_SOURCE_DIR "/tests/conformance/encounter_rules.hpp", name);
  };
  for (const auto& [edges, height] : {std::pair{Edges::torus, 83}, {Edges::box, 29}, {Edges::wrap_y, 3}}) {
    SCOPED_TRACE(height);
    const Twins worlds = make_twins<World>(WorldOptions{4, height, edges, 3});
    for (const World& world : worlds) {
      world.add_field("trail", {.diffusion = 0.5F});
      world.add_field("density");
      world.add_cell_rule("census", rule("Census"),
                          {{"counted", "larvae"}, {"added", "agents.traders.wealth.mean"}});
      world.spawn("traders", rule("Trader"), {.count = height}, {{"is_deadly", true}});
      world.spawn("larvae", rule("Larva"), {});
      world.spawn("layers", rule("Layer"), {.count = height / 3}, {{"ground", "trail"}, {"laying", 0.3}});
      world.run(3);
      world.spawn("watchers", rule("Watcher"), {.count = height}, {{"others", "layers"}, {"reach", 5}});
      world.run(2);
    }
    EXPECT_GT(worlds[1].population("traders").summary().get().counter("wins"), 0);
    expect_same_state(worlds);
    worlds[1].run(1);
    worlds[1].restore(worlds[0].snapshot().get());
    for (const World& world : worlds) world.run(1);
    expect_same_state(worlds);
  }
}

TEST_F(SplitWorld, CallsThatAreQueuedBehindAMoveOfTheSeamsFindTheNewStrips) {
  const auto table = NeighborTable::walled(detail::random_walls(6, 70, 0.1F, 2), Edges::torus);
  const Twins worlds = make_twins<World>(WorldOptions{.seed = 5, .table = table});
  std::vector<int32> seams = detail::seams_of(worlds[1]).layers;
  const auto move_seams = [&](int32 first, int32 apart) {
    for (int32& seam : seams) seam = std::exchange(first, first + apart);
    detail::move_seams(worlds[1], seams);
  };
  std::vector<Position> positions(420);
  for (int32 k = 0; k < 420; ++k) positions[k] = {k % 6, k / 6};
  std::vector<Future<Raster<float>>> means;
  for (const World& world : worlds) {
    add_rovers(world, 2);
    world.run(3);
    if (world.is_split()) move_seams(1, 1);
    world.field("food").upload(detail::random_values(6, 40, 3).cells, {0, 9, 6, 40});
    world.field("trail").deposit(positions, 2.0F);
    means.push_back(world.field("trail").window_mean_map(3));
    world.add_field("late", {.diffusion = 0.5F}).upload(detail::random_values(6, 70, 4).cells);
    world.spawn<seams::Marcher>("marchers", 50, {.trail = world.field("late")});
    world.run(3);
    if (world.is_split()) move_seams(55, 2);
  }
  EXPECT_EQ(means[0].get().cells, means[1].get().cells);
  expect_same_state(worlds);
  worlds[1].run(1);
  worlds[1].restore(worlds[0].snapshot().get());
  for (const World& world : worlds) world.run(2);
  expect_same_state(worlds);
  EXPECT_EQ(detail::seams_of(worlds[1]).layers, seams);
}

TEST_F(SplitWorld, ARunMovesTheSeamsTowardAColony) {
  if (registry->engine().info().kind != EngineKind::cpu)
    GTEST_SKIP() << "a GPU would need a far larger world";
  const Twins worlds = make_twins<World>(WorldOptions{.width = 16, .height = 700});
  for (const World& world : worlds) {
    world.add_field("trail", {.diffusion = 0.5F});
    world.spawn("mold", bundled_rules().at("physarum"),
                {.count = 40'000, .region = Rectangle{0, 20, 16, 60}});
  }
  const std::vector<int32> before = detail::seams_of(worlds[1]).layers;
  int64 steps = 0;
  while (detail::seams_of(worlds[1]).layers[0] >= before[0] && steps < 2000) steps += worlds[1].run(2).get();
  EXPECT_LT(detail::seams_of(worlds[1]).layers[0], before[0]);
  worlds[1].run(2);
  worlds[0].run(steps + 2);
  expect_same_state(worlds);
}

TEST_F(SplitWorld, StripsStartInProportionToTheEnginesWeights) {
  Registry unequal{"cpu,cpu,cpu", {{.weight = 6}, {.weight = 1e-9}, {.weight = 2}}};
  const World world{unequal, {.width = 4, .height = 80, .split = true}};
  EXPECT_EQ(detail::seams_of(world).layers, (std::vector<int32>{59, 60}));
}

TEST_F(SplitWorld, TheReachMayGrowPastAStripsHeightBetweenRuns) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 64});
  for (const World& world : worlds) {
    add_rovers(world, 1);
    world.run(2);
    world.field("trail").window_mean({{0, 0}}, 20);
    world.field("food").deposit({{1, 31}, {1, 32}}, 5.0F);
    world.run(2);
    world.population("rovers").set({{"range", 40}});
    world.run(2);
    world.population("rovers").set({{"range", 1}});
    world.run(2);
  }
  expect_same_state(worlds);
}

TEST_F(SplitWorld, StorageGrowsWhenAllCrowdIntoOneStrip) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 80, .edges = Edges::box});
  for (const World& world : worlds) {
    const WorldField trail = world.add_field("trail", {.diffusion = 0.5F});
    world.spawn<seams::Marcher>("marchers", {.count = 400, .region = Rectangle{0, 5, 4, 2}},
                                {.trail = trail});
    EXPECT_EQ(world.run(40).get(), 40);
  }
  EXPECT_THAT(worlds[1].population("marchers").download().get().y, Each(testing::Ge(78)));
  expect_same_state(worlds);
}

TEST_F(SplitWorld, SortedAgentsFromFarWithinAStripCrossItsSeam) {
  if (Simulation::available()) GTEST_SKIP() << "sorting takes more agents than the model runs quickly";
  const int64 strips = strips_over(*registry);
  const Twins worlds = make_twins<World>(WorldOptions{.width = 128, .height = 520 * strips});
  for (const World& world : worlds) {
    add_marchers(world, 5000 * strips);
    world.run(70);
    world.population("marchers").set({{"pace", -9}});
    world.run(50);
  }
  expect_same_state(worlds);
}

TEST_F(SplitWorld, AgentsThatCannotSeeTheHalosActWhileThoseAreInTransit) {
  const int64 strips = strips_over(*registry);
  const bool is_simulated = Simulation::available();
  for (const auto& [options, sight] :
       {std::pair{WorldOptions{.width = 192, .height = 352 * strips}, 70.0F},
        {WorldOptions{.width = 192, .height = 4, .depth = 88 * strips}, 17.0F}}) {
    const Twins worlds = make_twins<World>(options);
    for (const World& world : worlds) {
      const WorldField trail = world.add_field("trail", {.diffusion = 0.5F});
      const WorldField scent = world.add_field("scent", {.diffusion = 0.1F, .evaporation = 0.1F});
      scent.fill(3);
      world.spawn<seams::Scout>("scouts", 5000 * strips, {.trail = trail, .scent = scent, .sight = sight});
      world.run(is_simulated ? 3 : 70);
    }
    expect_same_state(worlds);
    EXPECT_GT(detail::paths_of(worlds[1]).agents_ahead_of_halos, 0);
  }
}

TEST_F(SplitWorld, ARunThatIsQueuedAtTheStopFinishesThoughItMustAllocate) {
  const auto table = NeighborTable::walled(detail::random_walls(4, 80, 0.05F, 1), Edges::box);
  const Twins worlds = make_twins<World>(WorldOptions{.table = table});
  worlds[1].engine().submit([&engine = worlds[1].engine()] {
    while (survives([&] { engine.submit([] {}); })) std::this_thread::sleep_for(std::chrono::milliseconds{1});
  });
  std::vector<Future<WorldSummary>> summaries;
  for (const World& world : worlds) {
    add_rovers(world, 2);
    world.run(3);
    summaries.push_back(world.summary());
  }
  registry->stop();
  EXPECT_EQ(summaries[1].get().digest, summaries[0].get().digest);
}

TEST_F(SplitWorld, StopConditionsSeeTheWholeWorld) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 50});
  for (const World& world : worlds) add_rovers(world, 1);
  for (const StopCondition& stop : {StopCondition{.quantity = "fields.trail.sum", .at_least = 200},
                                    {.quantity = "agents.rovers.meals", .at_least = 500}}) {
    for (const World& world : worlds) world.stop_when({stop});
    const int64 steps = worlds[0].run(16).get();
    EXPECT_THAT(steps, testing::AllOf(testing::Gt(1), testing::Lt(16)));
    EXPECT_EQ(worlds[1].run(16).get(), steps);
    expect_same_state(worlds);
  }
}

/// The error's message, after the names of the world and its engine.
std::string fault_of(const stigmo::Run& run) try {
  run.get();
  return "none";
} catch (const RuleError& error) {
  return std::strstr(error.what(), "in step");
}

TEST_F(SplitWorld, AFaultNamesTheSameAgentAndStep) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 60});
  for (const World& world : worlds) add_marchers(world, 50, 45);
  const std::string fault = fault_of(worlds[0].run(40));
  EXPECT_THAT(fault, HasSubstr("in step 21"));
  EXPECT_EQ(fault_of(worlds[1].run(40)), fault);
}

TEST_F(SplitWorld, PopulationsThatClaimAreSpawnedOnTheSameDistinctCells) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 30, .fine_positions = true});
  for (const World& world : worlds) {
    add_rovers(world, 1);
    world.spawn("others", Rule::of<seams::Rover>(), {.count = 60}, {{"range", 1}});
    world.run(3);
  }
  expect_same_state(worlds);
}

TEST_F(SplitWorld, SmallMovesThatRoundingCarriesPastTheReachAreTheSameReachError) {
  const int32 height = Simulation::available() ? 1 << 12 : 1 << 20;
  const Twins worlds = make_twins<World>(WorldOptions{.width = 1, .height = height});
  // Each move down is rounded up to a whole spacing, and each move back is lost.
  const float spacing = static_cast<float>(height) * 0x1p-24F;
  for (const World& world : worlds) {
    world.spawn<seams::Marcher>("marchers", {.agents = {.x = {0}, .y = {static_cast<float>(height) - 9}}},
                                {.trail = world.add_field("trail"),
                                 .pace = 1,
                                 .shiver = 0.51F * spacing,
                                 .shivers = static_cast<int>(3 / spacing)});
  }
  const std::string fault = fault_of(worlds[0].run(2));
  EXPECT_THAT(fault, HasSubstr("in step 1, agent 0 of population \"marchers\" went past its reach of 1"));
  EXPECT_EQ(fault_of(worlds[1].run(2)), fault);
}

TEST_F(SplitWorld, TheRoomForBirthsIsTheWholePopulations) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 30});
  for (const World& world : worlds) {
    add_rovers(world, 1);
    world.population("rovers").set({{"fertility", 1}});
  }
  const std::string fault = fault_of(worlds[0].run(8));
  EXPECT_THAT(fault, HasSubstr("outgrew its room of 240"));
  EXPECT_EQ(fault_of(worlds[1].run(8)), fault);
}

TEST_F(SplitWorld, OneStepsBirthsMayFillTheRoomFromOneStrip) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 30});
  for (const World& world : worlds) {
    const WorldField trail = world.add_field("trail", {.diffusion = 0.5F});
    world.spawn<seams::Queen>("swarm", {.count = 20, .room = 1201}, {.trail = trail, .litter_size = 600});
    world.stop_when({{.quantity = "agents.swarm.count", .at_most = 1}});  // met if the births were lost
    EXPECT_EQ(world.run(4).get(), 4);
    world.stop_when({});
  }
  EXPECT_EQ(worlds[1].population("swarm").summary().get().count, 1201);
  expect_same_state(worlds);
  const std::string fault = fault_of(worlds[0].run(8));
  EXPECT_THAT(fault, HasSubstr("in step 7, population \"swarm\" outgrew its room of 1201"));
  EXPECT_EQ(fault_of(worlds[1].run(8)), fault);
}

TEST_F(SplitWorld, AStripsStorageFollowsItsAgentsAndNotTheRoom) {
  const World world{*registry, {.width = 4, .height = 30, .split = true}};
  world.spawn<seams::Queen>("swarm", {.count = 20, .room = 1 << 30}, {.trail = world.add_field("trail")});
  world.run(3).get();
  EXPECT_LT(world.engine().memory().peak, 1 << 20);
}

TEST_F(SplitWorld, ASnapshotOfOneLayoutGoesOnInTheOther) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 45});
  for (const World& world : worlds) add_rovers(world, 1);
  for (const int from : {0, 1}) {
    worlds[from].run(2);
    worlds[1 - from].restore(worlds[from].snapshot().get());
    for (const World& world : worlds) world.run(2);
    expect_same_state(worlds);
  }
}

TEST_F(SplitWorld, GivenAgentsKeepTheirState) {
  const Twins worlds = make_twins<World>(WorldOptions{.width = 4, .height = 30});
  const AgentTable agents{{7, 3, 5}, {1, 2, 3}, {29.5F, 0, 14}, {{"wins", {1, 2, 3}}, {"mood", {4}}}};
  for (const World& world : worlds) {
    const WorldField food = world.add_field("food");
    world.spawn<seams::Rover>("rovers", {.agents = agents}, {.food = food, .trail = food});
  }
  EXPECT_THAT(worlds[1].population("rovers").download().get()["wins"], testing::ElementsAre(2, 3, 1));
  expect_same_state(worlds);
}

TEST_F(SplitWorld, EveryBundledModelHasOneDigest) {
  const bool is_slow = Simulation::available();
  int models = 0;
  for (const std::string name : {"ants", "epidemic", "flocking", "foragers", "gray_scott", "maze", "physarum",
                                 "plume", "schelling", "tumor", "wolf_sheep"}) {
    std::vector<std::string> settings;
    if (is_slow && name == "tumor")
      settings = {"world.width=8", "world.height=8", "agents.cells.region=[2, 2, 10, 4, 4, 4]",
                  "agents.cells.room=200", "world.dt=0.001"};
    const Model model = Model::load(STIGMO_SOURCE_DIR "/config/models/" + name + ".toml", settings);
    const bool is_small = name == "ants" || name == "foragers" || name == "wolf_sheep";
    const Twins worlds{model.instantiate(cpu), model.instantiate(*registry, {.split = true})};
    for (const World& world : worlds) world.run(is_slow ? (is_small ? 5 : 2) : 60);
    EXPECT_EQ(worlds[0].summary().get().digest, worlds[1].summary().get().digest) << name;
    EXPECT_EQ(worlds[1].is_split(), name != "schelling");
    ++models;
  }
  const std::filesystem::directory_iterator files{STIGMO_SOURCE_DIR "/config/models"};
  EXPECT_EQ(std::ranges::count_if(files, [](auto& file) { return file.path().extension() == ".toml"; }),
            models);
}

// Tests that set up their own simulated devices.

using SplitSimulated = SimulatedTest;

uint64 digest_after_steps(Registry& registry, int32 width, int32 height, int64 steps) {
  const World world{registry, {.width = width, .height = height, .split = true}};
  add_marchers(world, height);
  world.run(steps);
  return world.summary().get().digest;
}

TEST_F(SplitSimulated, AWorldTooLargeForOneDeviceRunsOnFour) {
  simulation.set("DEVICES", 4);
  simulation.set("MEMORY", 768 << 10);
  Registry cpu{"cpu"};
  Registry one{"cuda:0"};
  EXPECT_THROW(digest_after_steps(one, 64, 1024, 1), OutOfMemory);
  one.stop();
  Registry four{"cuda"};
  EXPECT_EQ(digest_after_steps(four, 64, 1024, 1), digest_after_steps(cpu, 64, 1024, 1));
  for (std::size_t index = 0; index < 4; ++index)
    EXPECT_LT(four.engine(index).memory().peak, cpu.engine().memory().peak * 0.33);
}

TEST_F(SplitSimulated, TheHostDoesNotWaitForEachStep) {
  Registry registry{"cuda"};
  const World world{registry, {.width = 4, .height = 40, .split = true}};
  add_marchers(world, 40);
  world.step().get();
  const auto waits_in = [&](int64 steps) {
    const long long before = simulation.count("cuStreamSynchronize");
    world.run(steps).get();
    return simulation.count("cuStreamSynchronize") - before;
  };
  EXPECT_EQ(waits_in(8), waits_in(1));
}

TEST_F(SplitSimulated, DroppingAnyEventWaitOfAStepIsCaught) {
  for (const int peer_access : {1, 0}) {
    simulation.set("PEER_ACCESS", peer_access);
    long long waits = 1;
    for (long long dropped = 0; dropped <= waits; ++dropped) {
      Registry registry{"cuda"};
      const World world{registry, {.width = 4, .height = 40, .split = true}};
      add_marchers(world, 40);
      world.step().get();
      const long long before = simulation.count("cuStreamWaitEvent");
      simulation.set("DROP_WAIT", dropped);
      // Drop only the first step's waits: by the last step, the host may have seen the other strip finish.
      survives([&] { world.run(3).get(); });
      if (dropped == 0) waits = (simulation.count("cuStreamWaitEvent") - before) / 3;
      registry.stop();
      EXPECT_EQ(simulation.take_violations().empty(), dropped == 0) << "wait " << dropped << " of " << waits;
    }
    EXPECT_GT(waits, 0);
  }
}

}  // namespace
}  // namespace stigmo::test

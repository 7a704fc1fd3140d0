// What a rule can do in a step.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <random>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "conformance/world_rules.hpp"
#include "support/conformance.hpp"

namespace {

using namespace stigmo;
using namespace probes;
using test::Fails;
using test::ramp;
using test::Scratch;
using test::ScratchWithCache;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using RuleTest = test::Conformance;

SpawnOptions placed(std::vector<float> x, std::vector<float> y, std::vector<AgentColumn> state = {}) {
  return {.agents = {.x = std::move(x), .y = std::move(y), .state = std::move(state)}};
}

NeighborTable drawn_walls(const std::vector<std::string>& rows, Edges edges) {
  Walls walls{static_cast<int32>(rows[0].size()), static_cast<int32>(rows.size()), {}};
  for (const std::string& row : rows) {
    for (const char cell : row) walls.cells.push_back(cell == '#');
  }
  return NeighborTable::walled(walls, edges);
}

double total_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

TEST_F(RuleTest, AMoveThatMeetsAWallOrAClosedEdgeLeavesTheAgentWhereItWas) {
  const World world{registry,
                    {.table = drawn_walls({"..#...", ".#....", "......", "....#."}, Edges::wrap_x)}};
  const auto map = world.add_field("map");
  map.upload(ramp(24));
  // Over a wall; between two; past a corner; off the top; across the joined edge; twice around; around into a
  // wall.
  const auto walkers = world.spawn<Walker>(
      "walkers",
      placed({1.5F, 1.5F, 3.5F, 4.5F, 0.25F, 3.5F, 0.5F}, {0.5F, 0.5F, 0.5F, 0.5F, 2.5F, 2.5F, 3.5F},
             {{"dx", {2, 1, -1, 0, -1, 12, -3}}, {"dy", {0, 1, 1, -1, 0, 0, 0}}}),
      {.map = map});
  world.step();
  const AgentTable after = walkers.download().get();
  EXPECT_THAT(after["moved"], ElementsAre(0, 0, 1, 0, 1, 1, 0));
  EXPECT_THAT(after.x, ElementsAre(1.5F, 1.5F, 2.5F, 4.5F, 5.25F, 3.5F, 0.5F));
  EXPECT_THAT(after["sensed"], ElementsAre(4, 9, 9, 0, 18, 16, 22));
  EXPECT_THAT(after["saw_open"], ElementsAre(1, 1, 1, 0, 1, 1, 1));
}

TEST_F(RuleTest, ARandomMoveIsBlockedExactlyIfItsLineCrossesAWall) {
  const Walls walls = detail::random_walls(12, 12, 0.3F, 5);
  std::mt19937 random{2};
  std::uniform_real_distribution<float> place{3, 9}, way{-1.6F, 1.6F};
  std::vector<float> x, y;
  std::vector<double> dx, dy, is_clear;
  while (x.size() < 400) {
    const std::array from{place(random), place(random)};
    if (walls(static_cast<int32>(from[0]), static_cast<int32>(from[1]))) continue;
    x.push_back(from[0]);
    y.push_back(from[1]);
    dx.push_back(way(random));
    dy.push_back(way(random));
    is_clear.push_back(1);
    for (int cell = 0; cell < 144; ++cell) {
      const double column = cell % 12;
      const double row = std::floor(cell / 12.0);
      // The shares of the move at which it is within the cell's column, and within its row.
      const auto [x_in, x_out] =
          std::minmax({(column - x.back()) / dx.back(), (column + 1 - x.back()) / dx.back()});
      const auto [y_in, y_out] =
          std::minmax({(row - y.back()) / dy.back(), (row + 1 - y.back()) / dy.back()});
      if (walls.cells[cell] && std::max({x_in, y_in, 0.0}) < std::min({x_out, y_out, 1.0}))
        is_clear.back() = 0;
    }
  }
  const World world{registry, {.table = NeighborTable::walled(walls, Edges::box)}};
  const auto walkers =
      world.spawn<Walker>("walkers", placed(x, y, {{"dx", dx}, {"dy", dy}}), {.map = world.add_field("map")});
  world.step();
  EXPECT_EQ(walkers.download().get()["moved"], is_clear);
  EXPECT_THAT(is_clear, testing::AllOf(testing::Contains(0), testing::Contains(1)));
}

TEST_F(RuleTest, AgentsGetTheAnswersThatTheGridGivesAndNeverEndInAWall) {
  const World world{
      registry,
      {.seed = 3,
       .table = drawn_walls({"..#....", ".#...#.", ".......", "#...#..", "..##..."}, Edges::torus)}};
  const auto map = world.add_field("map");
  map.upload(ramp(35));
  std::mt19937 random{1};
  std::vector<double> dx(200), dy(200);
  for (auto* column : {&dx, &dy})
    std::generate(column->begin(), column->end(),
                  [&] { return static_cast<double>(random() % 600) / 100 - 3; });
  const auto walkers = world.spawn<Walker>(
      "walkers", {.count = 200, .agents = {.state = {{"dx", dx}, {"dy", dy}}}}, {.map = map});
  world.run(3);
  const AgentTable before = walkers.download().get();
  world.step();
  const AgentTable after = walkers.download().get();

  std::vector<Position> places;
  places.reserve(before.size());
  for (std::size_t i = 0; i < before.size(); ++i) places.emplace_back(before.x[i], before.y[i]);
  EXPECT_THAT(map.get(places).get(), Each(testing::Gt(0)));
  EXPECT_THAT(map.uphill(places).get(), testing::ElementsAreArray(after["uphill"]));
  EXPECT_THAT(map.window_mean(places, 2).get(), testing::ElementsAreArray(after["mean"]));
  EXPECT_EQ(map.gradient(places).get()[9].y, after["slope"][9]);
}

TEST_F(RuleTest, DepositsAreExactSumsWhateverTheirAmountsAndHoweverTheyCrowd) {
  // Tallies that carry into the next cell, that wrap a whole word to 0, and amounts that are not the usual
  // one.
  const std::vector<float> x{0, 1, 2, 7, 9, 9, 9, 10};
  for (const std::vector<double>& amounts :
       {std::vector<double>(8, 0.3F), {0.3F, 5, -2.5, 0.3F, 1e6, 0x1p-24, -1e6, 0x1p-26}}) {
    for (const std::vector<double>& times :
         {std::vector<double>(8, 3), {300, 255, 255, 256, 200, 200, 200, 2}}) {
      const World world{registry, {.width = 11, .height = 2}};
      const auto still = world.add_field("still");
      const auto fading = world.add_field("fading", {.diffusion = 0.5F, .evaporation = 0.25F});
      const PheromoneGrid twin{registry, {.width = 11, .height = 2, .diffusion = 0.5F, .evaporation = 0.25F}};
      const SpawnOptions agents = placed(x, std::vector<float>(8), {{"amount", amounts}, {"times", times}});
      const auto counted = world.spawn<Depositor>("a", agents, {.trail = still});
      world.spawn<Depositor>("b", agents, {.trail = fading});

      std::vector<double> sums(22);
      for (int i = 0; i < 8; ++i)
        sums[static_cast<int>(x[i])] += std::rint(amounts[i] * 0x1p24) * times[i] * 0x1p-24;
      std::vector<float> expected(22);
      for (int step = 0; step < 4; ++step) {
        std::vector<float> values = twin.download().get().cells;
        for (int cell = 0; cell < 22; ++cell) {
          expected[cell] += static_cast<float>(sums[cell]);
          values[cell] += static_cast<float>(sums[cell]);
        }
        twin.upload(values);
        twin.step();
      }
      world.run(4);
      EXPECT_EQ(still.download().get().cells, expected);
      EXPECT_EQ(fading.download().get(), twin.download().get());
      EXPECT_EQ(counted.summary().get().counter("deposits"), 4 * total_of(times));
    }
  }
}

TEST_F(RuleTest, TakesAreServedInTheSeededOrderAndNeverExceedWhatACellHolds) {
  const World world{registry, {.width = 3, .height = 1, .seed = 9}};
  const auto food = world.add_field("food");
  const SpawnOptions crowd{
      .agents = {.x = std::vector<float>(37), .y = std::vector<float>(37), .state = {{"wants", {2}}}}};
  const Population rivals[] = {world.spawn<Rival>("a", crowd, {.food = food}),
                               world.spawn<Rival>("b", crowd, {.food = food})};
  const auto others =
      world.spawn<Rival>("c", placed({1, 1, 2}, {0, 0, 0}, {{"wants", {1, -1, 1}}}), {.food = food});
  for (int64 step = 0; step < 2; ++step) {
    food.upload({41, 5, -3});
    world.step();
    std::map<uint64, double, std::greater<>> grants;
    for (int32 index = 0; index < 2; ++index) {
      const AgentTable table = rivals[index].download().get();
      for (const uint64 id : table.ids) grants[detail::priority_of(9, step, index, id)] = table["got"][id];
    }
    double left = 41;
    for (const auto& [priority, got] : grants) {
      EXPECT_EQ(got, std::min(left, 2.0));
      left -= got;
    }
    EXPECT_THAT(others.download().get()["got"], ElementsAre(1, 0, 0));
    EXPECT_THAT(food.download().get().cells, ElementsAre(0, 4, -3));
  }
}

TEST_F(RuleTest, AClaimSucceedsForOneAgentOnItsOwnCellOrAFreeOne) {
  const World world{registry, {.width = 12, .height = 1, .edges = Edges::box}};
  const auto food = world.add_field("food");
  // Three want free cell 1; one wants 4, whose agent wants 5; two in 7 want to stay and one to join them; one
  // wants another population's cell, and one to leave the world.
  const auto rivals = world.spawn<Rival>("rivals",
                                         placed({0, 2, 3, 3, 4, 7, 7, 8, 9, 11}, std::vector<float>(10),
                                                {{"dx", {1, -1, -2, 1, 1, 0, 0, -1, 1, 1}}}),
                                         {.food = food});
  world.spawn<Depositor>("bystander", placed({10}, {0}), {.trail = food});
  std::vector<int> wins(3);
  for (int step = 0; step < 24; ++step) {
    world.run(step % 2 + 1);
    const std::vector<double> won = rivals.download().get()["won"];
    EXPECT_EQ(won[0] + won[1] + won[2], 1);
    EXPECT_EQ(won[5] + won[6], 1);
    EXPECT_THAT((std::vector{won[3], won[4], won[7], won[8], won[9]}), ElementsAre(0, 1, 0, 0, 0));
    for (int i = 0; i < 3; ++i) wins[i] += static_cast<int>(won[i]);
  }
  EXPECT_THAT(wins, Each(testing::Gt(2)));
}

TEST_F(RuleTest, AllPopulationsThatClaimAreSpawnedOnDistinctCells) {
  const World world{registry, {.width = 10, .height = 10}};
  const auto trail = world.add_field("trail");
  const auto spawn = [&](const char* name, int64 count) {
    return world.spawn<rules::Physarum>(name, count, {.trail = trail, .exclusive = true});
  };
  spawn("a", 40);
  world.run(3);
  spawn("b", 40);
  EXPECT_THAT([&] { spawn("c", 21); }, Fails<InputError>("21 agents", "100 open cells", "hold 80"));
  spawn("c", 20);
  std::set<int> cells;
  for (const Population& population : world.populations()) {
    const AgentTable agents = population.download().get();
    for (std::size_t i = 0; i < agents.size(); ++i)
      cells.insert(10 * static_cast<int>(agents.y[i]) + static_cast<int>(agents.x[i]));
  }
  EXPECT_EQ(cells.size(), 100);
}

TEST_F(RuleTest, ChildrenGetTheNextIdsWithSiblingsInOrderAndTheDeadMakeRoom) {
  const World world{registry, {.width = 9, .height = 70}};
  const uint64 first = (uint64{1} << 32) - 3;  // so that IDs outgrow 32 bits
  const auto breeders = world.spawn<Breeder>(
      "breeders", {.count = 2, .agents = {.ids = {5, first}}, .room = 128}, {.mortality = 1});
  EXPECT_EQ(world.run(6).get(), 6);
  const AgentTable table = breeders.download().get();
  ASSERT_EQ(table.size(), 128);
  for (std::size_t i = 0; i < table.size(); ++i) {
    EXPECT_EQ(table.ids[i], first + 1 + 124 + i);
    EXPECT_EQ(table["order"][i], i % 2);
    EXPECT_EQ(table["parent"][i], table["parent"][i ^ 1]);
  }
  EXPECT_THAT([&] { world.step().get(); },
              ThrowsMessage<RuleError>(
                  HasSubstr("in step 7, population \"breeders\" outgrew its room of 128 agents")));
}

TEST_F(RuleTest, RandomNumbersHaveTheirDistributionAndDifferBetweenPopulations) {
  const World world{registry, {.width = 8, .height = 8}};
  const auto a = world.spawn<Breeder>("a", {.count = 2000, .room = 2000}, {.litter = 0, .mortality = 0.25F});
  const auto b = world.spawn<Breeder>("b", {.count = 2000, .room = 2000}, {.litter = 0, .mortality = 0.25F});
  world.step();
  std::vector<double> draws = a.download().get()["draw"];
  EXPECT_NE(draws, b.download().get()["draw"]);
  const auto count = static_cast<double>(draws.size());
  EXPECT_NEAR(count, 1500, 80);
  EXPECT_NEAR(total_of(draws) / count, 0, 0.1);
  EXPECT_NEAR(std::inner_product(draws.begin(), draws.end(), draws.begin(), 0.0) / count, 1, 0.15);
}

World world_of_offenders(Registry& registry, int offence, int first = 7) {
  const World world{registry, {.width = 8, .height = 8}};
  const auto trail = world.add_field("trail", {.diffusion = 0.5F});
  const AgentTable agents{.x = std::vector(40, 1.5F), .y = std::vector(40, 2.0F)};
  world.spawn<Offender>("offenders", {.agents = agents, .room = 80}, {trail, trail, offence, first});
  return world;
}

TEST_F(RuleTest, AViolationIsOneErrorThatNamesTheStepTheFirstAgentAndTheMemberOrCall) {
  const char* const violations[] = {
      "went past its reach of 3",
      ("made a NaN or an infinity in its member \"level\"; the agent is at (1.5, 2) with age = 35, level = "
       "nan"),
      "made a NaN or an infinity in a call of move",
      "overflowed its deposits",
      "claimed a cell",
      "gave birth, which needs births() and a child of the rule's own type",
      "made a NaN or an infinity in its child's member \"level\"",
      "made a NaN or an infinity in a call of deposit(trail, ...)",
      "made a NaN or an infinity in a call of sense, sense_at or is_open_at; the agent is at (1.5, 2)"};
  for (int offence = 0; offence < std::ssize(violations); ++offence) {
    const World world = world_of_offenders(registry, offence);
    const auto is_reported = Fails<RuleError>(
        std::string{"in step 35, agent 7 of population \"offenders\" "} + violations[offence]);
    EXPECT_THAT([&] { world.run(100).get(); }, is_reported);
    EXPECT_THAT([&] { world.step().get(); }, is_reported);
  }
}

TEST_F(RuleTest, OnceItsErrorIsCaughtAWorldCanBeReadAsTheFaultyStepLeftIt) {
  const World blameless = world_of_offenders(registry, 1, 40);
  blameless.run(35);
  // Whether the step is an odd or an even one of its run decides which plane holds the field.
  for (const int earlier_steps : {0, 1, 34}) {
    const World world = world_of_offenders(registry, 1);
    const WorldField trail = world.field("trail");
    world.run(earlier_steps);
    world.run(100);
    EXPECT_THAT([&] { trail.download().get(); }, Fails<RuleError>("in step 35"));

    EXPECT_EQ(trail.download().get(), blameless.field("trail").download().get());
    EXPECT_EQ(trail.view().download().get(), blameless.field("trail").view().download().get());
    EXPECT_EQ(world.summary().get().steps, 35);
    const AgentTable agents = world.snapshot().get().populations[0].agents;
    EXPECT_THAT(agents["age"], Each(35));
    EXPECT_EQ(std::ranges::count_if(agents["level"], [](double level) { return level != level; }), 33);

    const Scratch scratch;
    EXPECT_THROW(trail.fill(0), RuleError);
    EXPECT_THROW(save_checkpoint(world, scratch / "state"), RuleError);
    EXPECT_THAT(scratch.names(), testing::IsEmpty());
  }
}

TEST_F(RuleTest, CellRulesAllReadTheFieldsAsDepositsAndSourcesLeftThem) {
  const World world{registry, {.width = 3, .height = 2}};
  const auto a = world.add_field("a");
  const auto b = world.add_field("b");
  a.upload({1, 2, 3, 4, 5, 6});
  world.add_source("a", {.cells = {{0, 1}, {0, 1}}, .value = 10});
  world.add_source("b", {.cells = {{1, 1}}, .value = 7, .holds = true});
  world.spawn<Depositor>("depositor", placed({1}, {1}, {{"amount", {100}}}), {.trail = b});
  world.spawn<Depositor>("other", placed({2}, {1}, {{"amount", {100}}}), {.trail = b});
  world.add_cell_rule<Shift>("there", {.from = a, .to = b});
  world.add_cell_rule<Shift>("back", {.from = b, .to = a});
  world.step();
  EXPECT_THAT(a.download().get().cells, ElementsAre(1, 2, 3, 100, 0, 7));
  EXPECT_THAT(b.download().get().cells, ElementsAre(0, 0, 0, 6, 14, 5));

  world.add_cell_rule<Shift>("blast", {.from = a, .to = world.add_field("c"), .factor = 2e28F});
  EXPECT_THAT([&] { world.step().get(); },
              ThrowsMessage<RuleError>(
                  HasSubstr("in step 2, cell (1, 1) of cell rule \"blast\" set a value beyond")));
}

TEST_F(RuleTest, ARuleFromAHeaderRunsAsOneThatWasCompiledIn) {
  const Rule loaded = Rule::from_file(STIGMO_SOURCE_DIR "/config/include/stigmo/config/rules/physarum.hpp");
  const auto digest = [&](const Rule& rule) {
    const World world{registry, {.width = 20, .height = 20}};
    world.add_field("trail", {.diffusion = 0.5F});
    world.spawn("mold", rule, {.count = 50}, {{"sensor_distance", 2.5}, {"exclusive", true}});
    world.run(10);
    return world.summary().get().digest;
  };
  EXPECT_EQ(digest(loaded), digest(Rule::of<rules::Physarum>()));
}

TEST_F(RuleTest, ARuleFromAHeaderGetsEachGroupOfKernelsWhenAWorldNeedsIt) {
  if (!is_on_gpu()) GTEST_SKIP() << "a CPU has no groups of kernels";
  const ScratchWithCache scratch;
  const Rule rule = Rule::from_text(R"(struct Clock {
    struct Env { stigmo::Counter ticks; };
    void step(stigmo::Self& me, const Env& env) const { me.count(env.ticks); }
  };
  STIGMO_AGENT(Clock, env(ticks));)");
  EXPECT_EQ(scratch.count_compiled(".gpu"), 1) << "those for planes are compiled beside the CPU's";
  const auto resident_steps = [&](int64 depth, int64 steps) {
    const World world{registry, {.width = 4, .height = 4, .depth = depth}};
    world.spawn("clocks", rule, {.count = 2});
    world.stop_when({{.quantity = "agents.clocks.ticks", .at_least = 6}});
    EXPECT_EQ(world.run(steps).get(), 3);
    return detail::paths_of(world).resident;
  };
  EXPECT_EQ(resident_steps(0, 30'000), 0);
  EXPECT_EQ(scratch.count_compiled(".gpu"), 1);
  EXPECT_EQ(resident_steps(2, 30'000), 0);
  EXPECT_EQ(scratch.count_compiled(".gpu"), 2);
  EXPECT_EQ(resident_steps(0, 30'000), 3);
  EXPECT_EQ(resident_steps(0, 3), 3);
  EXPECT_EQ(scratch.count_compiled(".gpu"), 3);
}

TEST_F(RuleTest, ARuleThatIncludesNothingRunsOnEveryEngine) {
  const World world{registry, {.width = 2, .height = 2}};
  world.add_field("field");
  world.add_cell_rule("seven", Rule::from_text(R"(struct Seven {
  struct Env { stigmo::FieldRef field; };
  void step(stigmo::CellSelf& here, const Env& env) const { here.set(env.field, 7); }
};
STIGMO_CELL_RULE(Seven, env(field));)"));
  world.step();
  EXPECT_EQ(world.summary().get().fields[0].sum, 4 * 7);
}

}  // namespace

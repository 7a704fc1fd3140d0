// What float32 does to small moves, amounts and rates: the right result, or one warning.
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/positions.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "conformance/world_rules.hpp"
#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

class RoundingTest : public Conformance {
 protected:
  static Population add_crawlers(const World& world, AgentTable agents, const Parameters& parameters = {}) {
    world.add_field("trail");
    return world.spawn("crawlers", Rule::of<probes::Crawler>(), {.agents = std::move(agents), .room = 64},
                       parameters);
  }

  /// The lines that are logged until all that `work` has queued is finished.
  std::vector<std::string> warnings_of(const std::function<void()>& work) {
    testing::internal::CaptureStderr();
    work();
    registry.synchronize_all();
    std::istringstream log{testing::internal::GetCapturedStderr()};
    std::vector<std::string> lines;
    for (std::string line; std::getline(log, line);) lines.push_back(line);
    return lines;
  }

  /// A world must be long for its positions to be coarse, which makes it slow to simulate.
  int32 long_side() const { return is_simulated() ? 1 << 12 : 1 << 20; }
  /// A little over the distance between positions at the end of such a world.
  float spacing() const { return static_cast<float>(long_side()) * 0x1.1p-24F; }
};

auto IsOneLineWith(const auto&... parts) {
  return testing::ElementsAre(testing::AllOf(testing::HasSubstr(parts)...));
}

TEST_F(RoundingTest, WithFinePositionsSlowAgentsGoAtTheirSpeedAnywhere) {
  const auto far = static_cast<float>(long_side());
  const World world{registry, {.width = long_side(), .height = 1, .fine_positions = true}};
  const std::vector<float> starts{0.5F, far - 40, far - 40, far - spacing(), 0};
  const std::vector<double> speeds{0.001, spacing() / 100, -1.6 * spacing(), spacing() / 3, -spacing() / 3};
  const auto crawlers = add_crawlers(
      world, {.x = starts, .y = std::vector(5, 0.5F), .state = {{"dx", speeds}}}, {{"birthday", 30}});
  EXPECT_THAT(warnings_of([&] { world.run(100); }), testing::IsEmpty());

  const AgentTable agents = crawlers.download().get();
  ASSERT_EQ(agents.size(), 10);
  for (std::size_t i = 0; i < agents.size(); ++i) {
    const double speed = agents["dx"][i];
    const auto parent = std::ranges::find(agents["dx"], speed) - agents["dx"].begin();
    const double gone = std::remainder(agents.x[i] + agents["x_remainder"][i] - starts[parent], far);
    EXPECT_NEAR(gone, 100 * speed, std::abs(speed) / 100) << "agent " << i;
  }
}

TEST_F(RoundingTest, FinePositionsSurviveACheckpointAndRefuseALargeRemainder) {
  const auto make = [&](double remainder) {
    const World world{registry, {.width = 300, .height = 2, .fine_positions = true}};
    add_crawlers(world, {.x = {299}, .y = {1}, .state = {{"dx", {1e-6}}, {"y_remainder", {remainder}}}});
    return world;
  };
  const Scratch scratch;
  const World unbroken = make(0);
  const World resumed = make(0);
  unbroken.run(10);
  save_checkpoint(unbroken, scratch / "state");
  load_checkpoint(resumed, scratch / "state");
  for (const World& world : {unbroken, resumed}) world.run(10);
  EXPECT_EQ(resumed.snapshot().get(), unbroken.snapshot().get());
  EXPECT_EQ(resumed.population("crawlers").download().get().x[0], std::nextafter(299.0F, 300.0F));
  EXPECT_THAT([&] { make(2); }, IsRefusedWith("y_remainder", "0.125"));
}

TEST_F(RoundingTest, ARunThatLosesMovesWarnsOnceAndNamesTheRemedy) {
  for (const float speed : {spacing() / 10, 2.3F * spacing()}) {
    const World world{registry, {.width = long_side(), .height = 1}};
    add_crawlers(world, {.x = {static_cast<float>(long_side() - 40)}, .y = {0}, .state = {{"dx", {speed}}}});
    EXPECT_THAT(warnings_of([&] {
                  for (int run = 0; run < 3; ++run) world.run(3);
                }),
                IsOneLineWith("population \"crawlers\" makes moves", "fine_positions"));
  }
}

TEST_F(RoundingTest, ARunWithTinyDepositsWarnsOnceAndNamesTheRemedy) {
  for (const double amount : {1e-8, 1e-7, -1e-6}) {
    const World world{registry, {.width = 4, .height = 4}};
    const auto crawlers =
        add_crawlers(world, {.x = {1}, .y = {1}, .state = {{"amount", {amount}}}}, {{"moves", 0}});
    EXPECT_THAT(warnings_of([&] {
                  world.run(40);
                  world.stop_when({});
                  world.run(5);
                }),
                IsOneLineWith("population \"crawlers\" deposits", "smaller unit"));
  }
}

TEST_F(RoundingTest, WhatIsRightOrOnlyNowAndThenTinyGivesNoWarning) {
  const World world{registry, {.width = 200, .height = 2}};
  const AgentTable agents{
      .x = std::vector(50, 150.0F), .y = std::vector(50, 1.0F), .state = {{"dx", {1}}, {"amount", {0.02}}}};
  add_crawlers(world, agents, {{"is_random", true}});
  world.spawn("exact", Rule::of<probes::Crawler>(),
              {.agents = {.x = {0}, .y = {0}, .state = {{"dx", {1e-5}}, {"amount", {0x1p-24}}}}, .room = 1});
  EXPECT_THAT(warnings_of([&] { world.run(200); }), testing::IsEmpty());
}

TEST_F(RoundingTest, ATinyRateWarnsOnceAndAnyOtherIsRightWithinATenthOfAPercent) {
  EXPECT_THAT(warnings_of([&] {
                const PheromoneGrid grid{registry, {.width = 4, .height = 4, .evaporation = 2e-8F}};
                grid.set_rates(0, 1e-7F);
              }),
              IsOneLineWith("evaporation is below", "longer time"));
  const World world{registry, {.width = 4, .height = 4}};
  EXPECT_THAT(warnings_of([&] { world.add_field("slow", {.diffusion = 1e-6F}); }),
              IsOneLineWith("\"slow\"", "diffusion"));

  const float rate = 6.2e-5F;
  EXPECT_THAT(warnings_of([&] {
                const PheromoneGrid grid{registry, {.width = 4, .height = 4, .evaporation = rate}};
                grid.fill(1.01F);
                grid.run(10);
                EXPECT_NEAR((1 - grid.summary().get().max / double{1.01F}) / (1 - std::pow(1.0 - rate, 10)),
                            1, 0.001);
              }),
              testing::IsEmpty());
}

TEST_F(RoundingTest, SmallMovesThatRoundingCarriesPastTheReachAreAReachError) {
  // Each move forth is rounded up to a whole spacing, and each move back is lost.
  const World world{registry, {.width = long_side(), .height = 1}};
  const auto start = static_cast<float>(long_side() - 100);
  const int moves = static_cast<int>(3 / spacing());
  const auto crawlers = add_crawlers(world, {.x = {start}, .y = {0}, .state = {{"dx", {0.5F * spacing()}}}},
                                     {{"moves", moves}, {"back", 0.9}});
  EXPECT_THAT([&] { world.step().get(); }, Fails<RuleError>("in step 1, agent 0", "past its reach of 1"));
  EXPECT_LT(crawlers.download().get().x[0], start + 2);
}

TEST_F(RoundingTest, APositionLiesInTheSameCellForAgentsAsForGrids) {
  for (const Edges edges : all_edges) {
    for (const double at : {190.999999, 199.999999, 200.0, 431.5, -1e-50, -0.25, -200.0}) {
      const World world{registry, {.width = 200, .height = 200, .edges = edges}};
      const WorldField probe = world.add_field("probe");
      for (const Position position : {Position{at, 3}, Position{3, at}}) {
        AgentTable agents;
        detail::set_positions(detail::options_of(world), std::array{position.x, position.y}, agents);
        const auto spawn = [&] {
          return world.spawn(position.x == 3 ? "down" : "across", Rule::of<probes::Crawler>(),
                             {.agents = agents, .room = 1}, {{"trail", "probe"}});
        };
        try {
          probe.set({position}, {7});
        } catch (const InputError&) {
          EXPECT_THAT(spawn, IsRefusedWith("outside the world")) << at;
          continue;
        }
        const AgentTable placed = spawn().download().get();
        EXPECT_EQ(probe.download().get()(static_cast<int64>(placed.x[0]), static_cast<int64>(placed.y[0])), 7)
            << at;
      }
    }
  }
}

TEST_F(RoundingTest, APositionWrapsForSpawningAndForDistancesHoweverManyLapsAwayItIs) {
  const World world{registry, {.width = 10, .height = 10}};
  const auto crawlers = add_crawlers(world, {.x = {-17}, .y = {24}});
  world.step();
  const AgentTable agents = crawlers.download().get();
  EXPECT_EQ(agents.x[0], 3);
  EXPECT_EQ(agents.y[0], 4);
  EXPECT_EQ(agents["distance"][0], 5);
}

}  // namespace
}  // namespace stigmo::test

// Agents in the SIMD lanes of a CPU against agents that run one at a time. A GPU must give the same results.
#include <stigmo/objects/detail/step_paths.hpp>

#include "conformance/lane_rules.hpp"
#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using Lanes = detail::StepPaths::Lanes;

class LanesTest : public Conformance {
 protected:
  /// A world in lanes on the engine under test, and its twin without them on a CPU.
  std::array<World, 2> make_twins(const WorldOptions& options) {
    std::array twins{World{own, options}, World{cpu, options}};
    detail::paths_of(twins[0]).lanes = Lanes::always;
    detail::paths_of(twins[1]).lanes = Lanes::never;
    return twins;
  }

  void expect_the_paths(const std::array<World, 2>& twins) const {
    EXPECT_EQ(detail::paths_of(twins[0]).agents_in_lanes > 0, !is_on_gpu() && detail::has_simd());
    EXPECT_EQ(detail::paths_of(twins[1]).agents_in_lanes, 0);
  }

  static std::string fault_of(const World& world) try {
    world.run(9).get();
    return "";
  } catch (const RuleError& error) {
    const std::string text = error.what();
    return text.substr(text.find("in step"));
  }

  Registry own{engine.info().name};
  Registry cpu{"cpu"};
};

TEST_F(LanesTest, EveryCallGivesTheSameBitsAtAnyEdgesAndWalls) {
  const int32 side = is_simulated() ? 9 : 61;
  const auto walled = [&](Edges edges) {
    return WorldOptions{.table =
                            NeighborTable::walled(detail::random_walls(side, side + 2, 0.25F, 1), edges)};
  };
  int32 kind = 0;
  for (const WorldOptions& options : {WorldOptions{side, side}, WorldOptions{side, side, Edges::box},
                                      walled(Edges::torus), walled(Edges::wrap_y)}) {
    SCOPED_TRACE(++kind);
    const auto twins = make_twins(options);
    for (const World& world : twins) {
      // The food has few distinct values, so that many neighbors tie.
      std::vector<float> food = detail::random_values(world.width(), world.height(), 2).cells;
      for (float& value : food) value = floor(3 * value);
      const WorldField stock = world.add_field("food", {.neighbors = kind % 2 == 0 ? 4 : 8});
      stock.upload(food);
      world.spawn<probes::Skater>(
          "skaters", side * side / 2,
          {.trail = world.add_field("trail", {.diffusion = 0.3F, .evaporation = 0.1F}),
           .food = stock,
           .climbs = kind > 1});
      world.run(is_simulated() ? 4 : 70);
    }
    EXPECT_TRUE(twins[0].snapshot().get() == twins[1].snapshot().get());
    EXPECT_GT(twins[0].population("skaters").summary().get().counter("meals"), 0);
    expect_the_paths(twins);
  }
}

TEST_F(LanesTest, ARuleFromAHeaderGetsLanesOnceItsRunsAreLongEnough) {
  if (is_on_gpu()) GTEST_SKIP() << "a GPU has no lanes";
  const ScratchWithCache scratch;
  const Rule rule = Rule::from_text(R"(struct Drifter {
      struct Env { stigmo::Counter moves; };
      void step(stigmo::Self& me, const Env& env) { me.count(env.moves, me.move(me.uniform("way", 0, 360), 1)); }
    };
    STIGMO_AGENT(Drifter, env(moves), reach(1));)");
  const NeighborTable walled = NeighborTable::walled(detail::random_walls(20, 20, 0.1F, 1));
  for (const WorldOptions& options : {WorldOptions{20, 20}, WorldOptions{.table = walled}}) {
    const auto twins = make_twins(options);
    for (const World& world : twins) {
      world.spawn("drifters", rule, {.count = 1000});
      world.run(2).get();
      EXPECT_EQ(detail::paths_of(world).agents_in_lanes, 0);
    }
    for (const World& world : twins) {
      world.stop_when({{.quantity = "agents.drifters.moves", .at_least = 5000}});
      world.run(20'000).get();
    }
    EXPECT_EQ(twins[0].summary().get().digest, twins[1].summary().get().digest);
    expect_the_paths(twins);
  }
}

TEST_F(LanesTest, APopulationThatOthersCaptureIsNotCompiledForLanes) {
  if (is_on_gpu()) GTEST_SKIP() << "a GPU has no lanes";
  const ScratchWithCache scratch;
  const std::string text = R"(
    struct Hare {
      struct Env {};
      void step(stigmo::Self& me, const Env&) { me.move(0, 1); }
      void settle(stigmo::Self& me, const Env&) { if (me.was_captured()) me.die(); }
    };
    STIGMO_AGENT(Hare, reach(1));
    struct Lynx {
      struct Env { stigmo::PopulationRef<Hare> hares; };
      void step(stigmo::Self& me, const Env& env) { me.capture(me.one_of("prey", me.agents_here(env.hares))); }
      void settle(stigmo::Self&, const Env&) {}
    };
    STIGMO_AGENT(Lynx, env(hares), reach(1), captures(hares));)";
  const World world{own, {20, 20}};
  world.spawn("hares", Rule::from_text(text, "Hare"), {.count = 1000});
  world.spawn("lynxes", Rule::from_text(text, "Lynx"), {.count = 100});
  world.stop_when({{.quantity = "agents.hares.count", .at_most = 900}});
  world.run(100'000).get();
  EXPECT_EQ(scratch.count_compiled(".so"), 1);
}

TEST_F(LanesTest, WallsThatComeAndGoChangeTheCodeForLanes) {
  const auto twins = make_twins({20, 20});
  for (const World& world : twins) {
    world.spawn<probes::Skater>("skaters", 200,
                                {.trail = world.add_field("trail"), .food = world.add_field("food")});
    for (const Walls& walls : {detail::random_walls(20, 20, 0.25F, 1), Walls{}}) {
      world.run(3);
      world.set_walls(walls);
    }
    world.run(3);
  }
  EXPECT_TRUE(twins[0].snapshot().get() == twins[1].snapshot().get());
  expect_the_paths(twins);
}

TEST_F(LanesTest, AMoveBeyondTheMaxMoveIsTheSameFault) {
  const auto twins = make_twins({20, 20});
  for (const World& world : twins)
    world.spawn<probes::Blunderer>("blunderers", 400, {.first_culprit = 301, .leap = 2});
  const std::string fault = fault_of(twins[0]);
  EXPECT_THAT(fault, testing::StartsWith("in step 4, agent 301 of population \"blunderers\" moved, claimed "
                                         "or gave birth past its max_move of 1"));
  EXPECT_EQ(fault_of(twins[1]), fault);
  expect_the_paths(twins);
}

TEST_F(LanesTest, ATrapNamesTheLowestAgentThatCausesIt) {
#if !defined(__x86_64__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "dividing by 0 does not trap here";
#endif
  if (is_on_gpu()) GTEST_SKIP() << "only a CPU finds a division by 0";
  const auto twins = make_twins({20, 20});
  for (const World& world : twins) {
    world.spawn<probes::Blunderer>("blunderers", 400, {.first_culprit = 301, .divisor = 0});
    EXPECT_THAT(fault_of(world),
                testing::StartsWith("in step 4, agent 301 of population \"blunderers\" divided"));
  }
  expect_the_paths(twins);
}

}  // namespace
}  // namespace stigmo::test

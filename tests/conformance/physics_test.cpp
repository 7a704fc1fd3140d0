// Physical fields against exact solutions, exchange, and rules that act every so many steps.
#include <fmt/format.h>

#include <numbers>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/volume.hpp>
#include <stigmo/objects/world.hpp>

#include "conformance/encounter_rules.hpp"
#include "conformance/stage_rules.hpp"
#include "conformance/volume_rules.hpp"
#include "support/conformance.hpp"

namespace physics_test {

using namespace stigmo;
using test::Fails;
using testing::ElementsAre;

constexpr double half_turn = std::numbers::pi;

class PhysicsTest : public test::Conformance {
 protected:
  using Profile = std::function<double(double at)>;

  /// A closed world that is `cells` long along one axis, and thin along the others. Axis 2 makes it a volume.
  static WorldOptions rod(int axis, int64 cells, double cell_size, double dt) {
    return {.width = axis == 0 ? cells : 2,
            .height = axis == 1 ? cells : 1,
            .edges = Edges::box,
            .depth = axis == 2 ? cells : 0,
            .cell_size = cell_size,
            .dt = dt};
  }

  /// A profile's values at the centers of a rod's cells.
  static Raster<float> sampled(const WorldOptions& world, const Profile& profile) {
    Raster<float> values{static_cast<int32>(world.width),
                         static_cast<int32>(world.height),
                         {},
                         static_cast<int32>(world.depth)};
    const int64 length = std::max({world.width, world.height, world.depth});
    for (int64 cell = 0; cell < length; ++cell) {
      const auto value = static_cast<float>(profile((static_cast<double>(cell) + 0.5) * world.cell_size));
      values.cells.insert(values.cells.end(), world.width == length ? 1 : 2, value);
    }
    return values;
  }

  std::vector<float> after(int64 steps, const WorldOptions& options, const Physics& physics,
                           const std::vector<float>& first) {
    const World world{registry, options};
    const WorldField field = world.add_field("c", {.physics = physics});
    field.upload(first);
    world.run(steps).get();
    return field.download().get().cells;
  }

  double largest_error(int64 steps, const WorldOptions& world, const Physics& physics, const Profile& first,
                       const Profile& last) {
    const std::vector<float> got = after(steps, world, physics, sampled(world, first).cells);
    const std::vector<float> exact = sampled(world, last).cells;
    return std::transform_reduce(got.begin(), got.end(), exact.begin(), 0.0, max<double>,
                                 [](double a, double b) { return std::abs(a - b); });
  }

  /// The error at t = 0.5 of the mode 1 + cos(πx/500) on [−500, 500], with D = 1e5.
  double error_of_cosine(int axis, int64 cells, int64 steps) {
    const auto mode = [](double time) {
      return [time](double at) {
        return 1 +
               std::cos(half_turn * (at - 500) / 500) * std::exp(-1e5 * std::pow(half_turn / 500, 2) * time);
      };
    };
    return largest_error(
        steps, rod(axis, cells, 1000.0 / static_cast<double>(cells), 0.5 / static_cast<double>(steps)),
        {.diffusivity = 1e5}, mode(0), mode(0.5));
  }

  static Boundary ends(int axis, float near, float far) {
    if (axis == 0) return {.left = near, .right = far};
    return axis == 1 ? Boundary{.top = near, .bottom = far} : Boundary{.front = near, .back = far};
  }

  static double total(const std::vector<float>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  }
};

TEST_F(PhysicsTest, ACosineModeHasATenthOfBioFvmsErrorAlongEveryAxisAndAFifthInOneStiffStep) {
  for (int axis = 0; axis < 3; ++axis) {
    if (!is_simulated()) {
      EXPECT_LT(error_of_cosine(axis, 50, 50), 5.7e-4) << axis;
    }
    EXPECT_LT(error_of_cosine(axis, 50, 1), 5.7e-3 / 5) << axis;
  }
}

TEST_F(PhysicsTest, TheErrorIsOfSecondOrderInSpace) {
  // The substeps' error in time is of that order too, since they shrink as dx². Short steps remove it.
  EXPECT_NEAR(error_of_cosine(0, 20, 1) / error_of_cosine(0, 40, 1), 4, 0.8);
  if (is_simulated()) return;
  EXPECT_NEAR(error_of_cosine(0, 10, 5000) / error_of_cosine(0, 20, 5000), 4, 0.2);
}

TEST_F(PhysicsTest, FixedFacesGiveALinearProfileThatBendsBetweenTwoDiffusivities) {
  const auto zero = [](double /*at*/) { return 0; };
  for (int axis = 0; axis < 3; ++axis) {
    for (const int64 steps : {1, 200}) {
      if (is_simulated() && steps > 1) continue;
      const WorldOptions world = rod(axis, 10, 2, 800.0 / static_cast<double>(steps));
      EXPECT_LT(largest_error(steps, world, {.diffusivity = 1.0, .boundary = ends(axis, 3, -1)}, zero,
                              [](double at) { return 3 - at / 5; }),
                2e-5);
      // The same flux passes 8 units of length with D = 1, and 12 with D = 3.
      const Physics layered{.diffusivity = sampled(world, [](double at) { return at < 8 ? 1 : 3; }),
                            .boundary = ends(axis, 12, 0)};
      EXPECT_LT(largest_error(steps, world, layered, zero,
                              [](double at) { return at < 8 ? 12 - at : (20 - at) / 3; }),
                1e-4);
    }
  }
}

TEST_F(PhysicsTest, DecayIsExponentialAtAnyRateAndBendsAProfileAsTheExactSolutionDoes) {
  for (const double diffusivity : {0.0, 3.0, 500.0}) {
    for (const double decay : {1e-5, 0.01, 2.0}) {
      const float left =
          after(3, rod(0, 3, 1, 1), {.diffusivity = diffusivity, .decay = decay}, {1, 1, 1})[0];
      EXPECT_NEAR(-std::log(left) / 3, decay, decay / 100 + (diffusivity > 100 ? 1e-6 : 0)) << diffusivity;
    }
  }
  EXPECT_NEAR(after(1, rod(0, 1, 1, 1), {.decay = 30}, {1})[0] / std::exp(-30), 1, 1e-4);
  const auto steady = [](double at) { return std::cosh((at - 20) / 10) / std::cosh(2); };
  EXPECT_LT(largest_error(1, rod(0, 40, 1, 1000),
                          {.diffusivity = 1.0, .decay = 0.01, .boundary = ends(0, 1, 1)}, steady, steady),
            5e-3);
}

TEST_F(PhysicsTest, APointSourceKeepsItsTotalAndFallsOffWithoutNegativeValuesOrACheckerboard) {
  for (const int64 depth : {0, 9}) {
    for (const double stiffness : {0.16, 0.25, 0.5, 2.5, 20.0, 300.0, 1e6}) {
      if (is_simulated() && stiffness > 20) continue;
      SCOPED_TRACE(fmt::format("depth {}, D dt / dx² = {}", depth, stiffness));
      const int64 width = is_simulated() ? 9 : stiffness > 1000 ? 31 : 201;
      std::vector<float> first(width * 9 * max<int64>(depth, 1));
      const std::size_t middle = first.size() / 2;
      first[middle] = 1;
      const std::vector<float> last =
          after(1, {.width = width, .height = 9, .edges = Edges::box, .depth = depth},
                {.diffusivity = stiffness}, first);
      EXPECT_GE(std::ranges::min(last), 0);
      EXPECT_NEAR(total(last), 1, stiffness > 1000 ? 2e-4 : 2e-5);
      for (std::size_t cell = middle; cell < middle + width / 2; ++cell)
        ASSERT_LE(last[cell + 1], last[cell] + 1e-5 * last[middle]);
    }
  }
  const std::vector<float> board =
      after(1, {.width = 2, .height = 2, .depth = 2}, {.diffusivity = 2.5}, {0, 2, 2, 0, 2, 0, 0, 2});
  EXPECT_THAT(board, testing::Each(testing::FloatNear(1, 1e-3F)));
}

TEST_F(PhysicsTest, AStiffStepKeepsNegativeValues) {
  EXPECT_THAT(after(1, rod(0, 4, 1, 1), {.diffusivity = 400.0}, {-3, 0, 1, 0}),
              testing::Each(testing::FloatNear(-0.5F, 1e-5F)));
}

TEST_F(PhysicsTest, APulseKeepsItsTotalMovesWithTheWindAndSpreadsAsItShould) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  for (const auto& [axis, dt, from_field] :
       {std::tuple{0, 0.1, false}, {1, 4.0, false}, {2, 0.5, false}, {0, 2.0, true}, {2, 0.25, true}}) {
    SCOPED_TRACE(fmt::format("axis {}, dt {}", axis, dt));
    const WorldOptions options = rod(axis, 200, 0.5, dt);
    Physics physics{.diffusivity = 0.05, .wind = {0.0, 0.0, 0.0}};
    from_field ? physics.wind[axis] = "u" : physics.wind[axis] = -1.3;
    const World world{registry, options};
    const WorldField field = world.add_field("c", {.physics = physics});
    world.add_field("u").fill(-1.3F);
    const std::vector<float> first =
        sampled(options, [](double at) { return std::exp(-std::pow(at - 80, 2) / 2); }).cells;
    field.upload(first);
    world.run(std::llround(40 / dt));
    const std::vector<float> last = field.download().get().cells;
    const auto moment = [&](int power) {
      const auto weights =
          sampled(options, [&](double at) { return std::pow(at - (80 - 1.3 * 40), power); }).cells;
      return std::inner_product(last.begin(), last.end(), weights.begin(), 0.0) / total(first);
    };
    EXPECT_NEAR(moment(0), 1, 1e-5);
    EXPECT_NEAR(moment(1), 0, 0.02);
    EXPECT_NEAR(moment(2) - 1, 2 * 0.05 * 40, 0.06 * 2 * 0.05 * 40);
    EXPECT_GE(std::ranges::min(last), 0);
  }
}

TEST_F(PhysicsTest, WindCarriesAFixedFacesValueInAndTheFieldsOwnOutButNothingThroughAClosedFace) {
  const Physics open{.boundary = ends(0, 7, 9), .wind = {1.0, 0.0}};
  EXPECT_THAT(after(1, rod(0, 4, 1, 2), open, {1, 2, 3, 4}), ElementsAre(7, 7, 1, 2));
  EXPECT_THAT(after(1, rod(0, 4, 1, 2), {.wind = {-1.0, 0.0}}, {1, 2, 3, 4}), ElementsAre(6, 4, 0, 0));
}

TEST_F(PhysicsTest, GustsAmongWallsKeepTheTotalAndMakeNoNegativeValue) {
  const Walls walls{9, 7, detail::random_walls(9, 7 * 4, 0.15F, 1).cells, 4};
  const World world{registry, {.table = NeighborTable::walled(walls, Edges::wrap_x)}};
  const WorldField field = world.add_field("c", {.physics = Physics{.wind = {"gust", "gust", -0.7}}});
  world.add_cell_rule<probes::Gusts>("gusts", {world.add_field("gust"), 2.5F});
  field.fill(1);
  const double first = field.summary().get().sum;
  world.run(is_simulated() ? 2 : 40);
  const FieldSummary last = field.summary().get();
  EXPECT_NEAR(last.sum / first, 1, 1e-5);
  EXPECT_EQ(last.min, 0);
  EXPECT_GT(last.max, 3);

  world.add_cell_rule<probes::Gusts>("gale", {world.add_field("storm"), 1e20F});
  world.add_field("d", {.physics = Physics{.wind = {0.0, 0.0, "storm"}}});
  EXPECT_THAT([&] { world.step().get(); },
              Fails<RuleError>("field \"d\"", "the wind crosses", "make dt smaller"));
}

TEST_F(PhysicsTest, MistakesSayWhatToChange) {
  const auto refused = [&](const WorldOptions& options, const FieldOptions& field) {
    return [=, this] { World{registry, options}.add_field("c", field); };
  };
  const WorldOptions box{4, 3, Edges::box};
  EXPECT_THAT(refused(box, {.diffusion = 0.1F, .physics = Physics{}}),
              Fails<InputError>("`diffusion`", "`diffusivity`"));
  EXPECT_THAT(refused(box, {.evaporation = 0.1F, .physics = Physics{}}), Fails<InputError>("`decay`"));
  EXPECT_THAT(refused(box, {.physics = Physics{.diffusivity = -1.0}}),
              Fails<InputError>("diffusivity is -1"));
  EXPECT_THAT(refused(box, {.physics = Physics{.decay = NAN}}), Fails<InputError>("decay is nan"));
  EXPECT_THAT(refused(box, {.physics = Physics{.diffusivity = 1e12}}),
              Fails<InputError>("hours", "make dt smaller"));
  EXPECT_THAT(refused(box, {.physics = Physics{.wind = {1e9, 0.0}}}),
              Fails<InputError>("hours", "make dt smaller"));
  EXPECT_THAT(refused(box, {.physics = Physics{.wind = {1.0, 0.0, 1.0}}}),
              Fails<InputError>("2 axes", "has 3"));
  EXPECT_THAT(refused(box, {.physics = Physics{.wind = {"c", 0.0}}}), Fails<InputError>("its own wind"));
  EXPECT_THAT(refused(box, {.physics = Physics{.boundary = {.back = 1}}}), Fails<InputError>("no back face"));
  EXPECT_THAT(refused({4, 3, Edges::wrap_y}, {.physics = Physics{.boundary = {.all = 1}}}),
              Fails<InputError>("top face", "\"box\""));
  EXPECT_THAT(refused(box, {.physics = Physics{.diffusivity = Raster<float>{3, 4, test::ramp(12)}}}),
              Fails<InputError>("3 × 4 cells", "4 × 3"));
  EXPECT_THAT(refused({2, 1}, {.physics = Physics{.diffusivity = Raster<float>{2, 1, {1, -2}}}}),
              Fails<InputError>("cell (1, 0) is -2"));
  EXPECT_THAT(refused({.table = NeighborTable::hexagonal(4, 4)}, {.physics = Physics{}}),
              Fails<InputError>("square cells"));
  EXPECT_THAT(refused({.width = 2, .height = 2, .dt = 0}, {}), Fails<InputError>("dt is 0"));

  const World world{registry, box};
  const WorldField field = world.add_field("c", {.physics = Physics{.wind = {"u", 0.0}}});
  EXPECT_THAT([&] { world.step(); }, Fails<InputError>("the wind of field \"c\"", "no field"));
  EXPECT_THAT([&] { field.set_rates(0.1F, 0); }, Fails<InputError>("physical"));
}

class ExchangeTest : public test::Conformance {
 protected:
  /// All in cell (1, 0).
  static SpawnOptions glands(std::vector<AgentColumn> state, int64 every = 1) {
    const std::vector<float> ones(state[0].values.size(), 1);
    return {.agents = {.x = ones, .y = std::vector<float>(ones.size()), .state = std::move(state)},
            .every = every};
  }

  World world{registry, {.width = 2, .height = 1, .dt = 0.25}};
  WorldField medium = world.add_field("medium");
};

TEST_F(ExchangeTest, FollowsItsFormulaOverAllPopulationsInACell) {
  medium.fill(8);
  world.spawn<probes::Gland>("a", glands({{"secretion", {2, 1}}, {"target", {10, -4}}, {"uptake", {0, 3}}}),
                             {medium});
  world.spawn<probes::Gland>("b", glands({{"uptake", {6}}}), {medium});
  world.step();
  EXPECT_THAT(medium.download().get().cells, ElementsAre(8, (8 + 0.25 * 16) / (1 + 0.25 * 12)));
}

TEST_F(ExchangeTest, SumsAreExactInACrowdAndUptakeNeverOverdraws) {
  std::vector<double> targets(is_simulated() ? 202 : 20'002, 1e-12);
  targets.front() = 1e20;
  targets.back() = -1e20;
  const auto count = static_cast<double>(targets.size());
  const Population crowd = world.spawn<probes::Gland>(
      "crowd", glands({{"target", targets}, {"secretion", {4}}, {"acts", {1}}}), {medium});
  world.step();
  EXPECT_FLOAT_EQ(medium.download().get()(1, 0), static_cast<float>(1e-12 * (count - 2) / (1 + count)));
  medium.fill(1);
  world.spawn<probes::Gland>("sink", glands({{"uptake", {4e20}}}), {medium});
  world.step();
  EXPECT_FLOAT_EQ(medium.download().get()(1, 0), 1e-20F);
  EXPECT_THAT(crowd.download().get()["medium.rate"], testing::Each(0));
}

TEST_F(ExchangeTest, RatesStayInForceUntilTheRuleNextActs) {
  medium.fill(1024);
  const Population slow =
      world.spawn<probes::Gland>("slow", glands({{"uptake", {4}}, {"acts", {2}}}, 3), {medium});
  world.run(10);
  EXPECT_THAT(medium.download().get().cells, ElementsAre(1024, 1024 >> 6));
  EXPECT_THAT(slow.download().get()["acts"], ElementsAre(2 - 4));
}

TEST_F(ExchangeTest, ANegativeRateIsAnError) {
  world.spawn<probes::Gland>("a", glands({{"uptake", {1, -1}}}), {medium});
  EXPECT_THAT([&] { world.step().get(); }, Fails<RuleError>("agent 1 of population \"a\"", "negative rate"));
}

using PaceTest = test::Conformance;

TEST_F(PaceTest, ACellRuleActsInEveryNthStepHoweverTheRunsAreCutOrStopped) {
  const World world{registry, {3, 3}};
  const WorldField level = world.add_field("level");
  world.add_cell_rule<probes::Riser>("rise", {level}, {.every = 3});
  for (const auto& [steps, acts] : {std::pair{1, 1}, {2, 1}, {1, 2}, {36, 14}}) {
    world.run(steps);
    EXPECT_EQ(level.summary().get().max, acts);
  }
  world.stop_when({{.quantity = "fields.level.sum", .at_least = 9 * 16}});
  EXPECT_EQ(world.run(27).get(), 6);
  EXPECT_EQ(level.summary().get().max, 16);
  EXPECT_THAT([&] { world.add_cell_rule<probes::Riser>("never", {level}, {.every = 0}); },
              Fails<InputError>("every 0 steps"));
}

TEST_F(PaceTest, AnAgentBetweenItsActsIsStillCapturedAndStillHoldsItsCell) {
  const World world{registry, {6, 6}};
  const WorldField grass = world.add_field("grass");
  const Population sheep = world.spawn<rules::Sheep>("sheep", {.count = 60, .every = 1000}, {.grass = grass});
  const Population wolves = world.spawn<rules::Wolf>("wolves", 5, {});
  world.step();
  const int64 first_kills = wolves.summary().get().counter("kills");
  world.run(5);
  EXPECT_GT(wolves.summary().get().counter("kills"), first_kills);
  EXPECT_EQ(wolves.summary().get().counter("kills"), sheep.summary().get().counter("eaten"));

  const World full{registry, {4, 4}};
  const rules::Physarum::Env env{.trail = full.add_field("trail"), .sensor_distance = 1, .exclusive = true};
  full.spawn<rules::Physarum>("resting", {.count = 15, .every = 1000}, env);
  const Population mover = full.spawn<rules::Physarum>("mover", 1, env);
  full.step();
  const AgentTable before = mover.download().get();
  full.run(20);
  const AgentTable resting = full.population("resting").download().get();
  const AgentTable after = mover.download().get();
  for (std::size_t i = 0; i < resting.size(); ++i)
    EXPECT_FALSE(std::floor(resting.x[i]) == std::floor(after.x[0]) &&
                 std::floor(resting.y[i]) == std::floor(after.y[0]));
  EXPECT_NE(before["heading"], after["heading"]);
}

}  // namespace physics_test

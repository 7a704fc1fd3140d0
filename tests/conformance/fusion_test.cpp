// Fused passes in the cases that the table of stages leaves out, against a launch for each stage.
#include <cstring>
#include <stigmo/objects/detail/step_paths.hpp>

#include "conformance/stage_rules.hpp"
#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

class FusionTest : public Conformance {
 protected:
  /// Does the same to a fused and an unfused world, and returns the paths that the fused one took.
  detail::StepPaths expect_no_difference(const WorldOptions& options,
                                         const std::function<void(const World&)>& use) {
    std::vector<std::pair<std::string, WorldSnapshot>> outcomes;
    detail::StepPaths paths;
    for (const bool may_fuse : {false, true}) {
      const World world{registry, options};
      detail::paths_of(world) = {.may_reside = false, .may_fuse = may_fuse};
      world.add_field("a", {.diffusion = 0.5F})
          .upload(detail::random_values(world.width(), world.height(), 1).cells);
      std::string fault;
      try {
        use(world);
      } catch (const RuleError& error) {
        fault = std::strstr(error.what(), "in step");
      }
      outcomes.emplace_back(fault, world.snapshot().get());
      paths = detail::paths_of(world);
    }
    EXPECT_EQ(outcomes[0].first, outcomes[1].first);
    EXPECT_TRUE(outcomes[0].second == outcomes[1].second);
    return paths;
  }

  const WorldOptions small{.width = 20, .height = 12};
};

TEST_F(FusionTest, EveryFaultOfACellIsReplayed) {
  for (int offence = 0; offence < 4; ++offence) {
    const detail::StepPaths paths = expect_no_difference(small, [&](const World& world) {
      world.add_cell_rule<probes::Riser>("rise", {world.field("a"), 11, offence});
      world.run(20).get();
      ADD_FAILURE() << "no fault for offence " << offence;
    });
    EXPECT_EQ(paths.replays, 1);
  }
}

TEST_F(FusionTest, ASumThatStaysCloserToItsBoundThanEstimatesCanTellDoesNotStopTheRun) {
  const detail::StepPaths paths = expect_no_difference(small, [](const World& world) {
    world.field("a").fill(1);
    world.stop_when({{.quantity = "fields.a.sum", .at_most = 240 - 1e-9}});
    EXPECT_EQ(world.run(20).get(), 20);
  });
  EXPECT_GT(paths.replays, 0);
}

TEST_F(FusionTest, ASumOfValuesThatCancelStopsTheRunOnTime) {
  expect_no_difference(small, [](const World& world) {
    const WorldField level = world.add_field("level");
    level.upload(std::vector{1e20F, 0.0F, -1e20F}, {0, 0, 3, 1});
    world.add_source("level", {{{1, 0}}, 1});
    world.stop_when({{.quantity = "fields.level.sum", .at_least = 5}});
    EXPECT_EQ(world.run(20).get(), 5);
  });
}

TEST_F(FusionTest, MoreSumsThanAPassEstimatesAreAllTested) {
  expect_no_difference(small, [](const World& world) {
    std::vector<StopCondition> stops;
    for (int index = 0; index < 6; ++index) {
      const std::string name = "f" + std::to_string(index);
      world.add_field(name, {.diffusion = 0.5F});
      world.add_source(name, {{{0, 0}}, 1});
      stops.push_back({.quantity = "fields." + name + ".sum", .at_least = 15.5 - index});
    }
    world.stop_when(stops);
    EXPECT_EQ(world.run(20).get(), 11);
  });
}

TEST_F(FusionTest, RatesSourcesAndRulesMayChangeBetweenRuns) {
  const detail::StepPaths paths = expect_no_difference(small, [](const World& world) {
    world.add_source("a", {{{3, 3}}, 1});
    world.run(9);
    world.field("a").set_rates(0, 0);
    world.run(9);
    world.add_source("a", {{{3, 3}, {19, 11}}, 4, true});
    world.field("a").set_rates(0.2F, 0.1F);
    world.run(9);
    world.add_cell_rule<probes::Riser>("rise", {world.field("a")});
    world.run(9).get();
  });
  EXPECT_EQ(paths.fused, 27);
}

TEST_F(FusionTest, SparseSourcesReachAcrossTilesAndSeams) {
  // The sources lie at the corners of the grid and of a tile, and are few enough to be redone on their own.
  const int32 height = is_simulated() ? 200 : 1000;
  for (const Edges edges : {Edges::torus, Edges::box}) {
    const WorldOptions options{.width = is_simulated() ? 450 : 1003, .height = height, .edges = edges};
    const detail::StepPaths paths = expect_no_difference(options, [&](const World& world) {
      world.add_source("a", {{{0, 0}, {world.width() - 1, height - 1}, {112, 57}}, 1e6F});
      world.run(is_simulated() ? 8 : 27).get();
    });
    EXPECT_GT(paths.fused, 0);
  }
}

TEST_F(FusionTest, ALongerReachTakesFewerStepsAPass) {
  for (const auto& [reach, steps] : {std::pair{1, 4}, {3, 2}, {7, 1}}) {
    const detail::StepPaths paths =
        expect_no_difference({.width = 17, .height = 16}, [&, reach = reach](const World& world) {
          world.add_cell_rule<probes::Surveyor>("survey", {world.field("a"), world.field("a"), reach});
          world.run(5).get();
        });
    EXPECT_EQ(paths.fused, 5);
    EXPECT_EQ(paths.steps_in_pass, steps);
  }
}

}  // namespace
}  // namespace stigmo::test

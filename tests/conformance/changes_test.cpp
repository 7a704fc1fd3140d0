// Changes to a world between runs, and reading parts of it.
#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/objects/detail/picture.hpp>
#include <stigmo/objects/detail/readout.hpp>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

class Changes : public Conformance {
 protected:
  Changes() {
    world.add_field("grass");
    world.add_field("growth");
  }

  Population spawn_sheep(const SpawnOptions& options) const {
    return world.spawn("sheep", bundled_rules().at("sheep"), options);
  }
  /// Agent i stands in cell (i, 2 × i), and has the energy 10 × i.
  Population spawn_four_sheep() const {
    return spawn_sheep({.agents = {.x = {0.5F, 1.5F, 2.5F, 3.5F},
                                   .y = {0.5F, 2.5F, 4.5F, 6.5F},
                                   .state = {{"energy", {0, 10, 20, 30}}}}});
  }

  World world{registry, {.width = 10, .height = 8, .seed = 3}};
};

TEST_F(Changes, AddedAgentsStartAndGetIdsThatWereNeverUsed) {
  const Population sheep = spawn_four_sheep();
  sheep.remove({3, 0});
  EXPECT_THAT(
      sheep.add({.count = 2, .region = Rectangle{7, 1, 1, 1}, .agents = {.state = {{"energy", {5}}}}}),
      testing::ElementsAre(4, 5));
  const AgentTable agents = sheep.download().get();
  EXPECT_THAT(agents.ids, testing::ElementsAre(1, 2, 4, 5));
  EXPECT_THAT(agents["energy"], testing::ElementsAre(10, 20, 5, 5));
  EXPECT_EQ(std::floor(agents.x[3]), 7);
  EXPECT_NE(agents["heading"][2], agents["heading"][3]);
}

TEST_F(Changes, ARoomGrowsUnlessItWasGiven) {
  const Population sheep = spawn_four_sheep();
  sheep.add({.count = 1500});
  world.step().get();
  EXPECT_GT(sheep.summary().get().count, 1100);
  const Population wolves = world.spawn("wolves", bundled_rules().at("wolves"), {.count = 2, .room = 3});
  EXPECT_THAT([&] { wolves.add({.count = 2}); }, IsRefusedWith("room for 3 agents, not 4"));
}

TEST_F(Changes, AnEditOverwritesOnlyWhatItGivesAndAWrongOneChangesNothing) {
  const Population sheep = spawn_four_sheep();
  AgentTable expected = sheep.download().get();
  sheep.edit({.ids = {2, 1}, .state = {{"energy", {7, 8}}}});
  sheep.edit({.ids = {0}, .x = {9.25F}, .y = {7.5F}});
  EXPECT_THAT([&] { sheep.edit({.ids = {1, 9}, .state = {{"energy", {1}}}}); },
              IsRefusedWith("no living agent with the ID 9"));
  EXPECT_THAT([&] { sheep.edit({.ids = {1}, .state = {{"enrgy", {1}}}}); }, IsRefusedWith("enrgy", "energy"));
  EXPECT_THAT([&] { sheep.remove({1, 1}); }, IsRefusedWith("twice"));
  expected.state[1].values = {0, 8, 7, 30};
  expected.x[0] = 9.25F;
  expected.y[0] = 7.5F;
  EXPECT_EQ(sheep.download().get(), expected);
}

TEST_F(Changes, ACellRuleTakesNewParametersFromTheNextQueuedStep) {
  world.field("growth").fill(100);
  world.add_cell_rule("regrowth", bundled_rules().at("regrowth"),
                      {{"stock", "grass"}, {"capacity", "growth"}});
  world.run(3);
  world.set_parameters("regrowth", {{"rate", 10}});
  world.run(2);
  EXPECT_THAT(world.field("grass").download().get().cells, testing::Each(23));
  EXPECT_THAT([&] { world.set_parameters("regrowt", {}); }, IsRefusedWith("regrowt", "regrowth"));
}

TEST_F(Changes, NewWallsTakeTheValuesAndAgentsInThemAndCanBeRemoved) {
  const Population sheep = spawn_four_sheep();
  const WorldField scent = world.add_field("scent", {.diffusion = 1});
  scent.fill(1);
  Walls walls{10, 8, std::vector<uint8>(80)};
  walls(1, 2) = 1;
  world.set_walls(walls);
  EXPECT_THAT(sheep.download().get().ids, testing::ElementsAre(0, 2, 3));
  world.step();
  EXPECT_EQ(scent.download().get()(1, 2), 0);
  world.set_walls({});
  world.step();
  EXPECT_EQ(scent.download().get()(1, 2), 1);
}

TEST_F(Changes, SummariesHoldTheMeasuresThatWereAskedFor) {
  spawn_four_sheep();
  world.set_measures({"agents.sheep.energy.mean", "agents.sheep.energy.max", "agents.sheep.energy.sum"});
  std::vector<double> values;
  for (const MeasureValue& measure : world.summary().get().measures) values.push_back(measure.value);
  EXPECT_THAT(values, testing::ElementsAre(15, 30, 60));
  EXPECT_THAT([&] { world.set_measures({"agents.sheep.enrgy.mean"}); }, IsRefusedWith("enrgy"));
}

TEST_F(Changes, TheDeviceChoosesAgentsByStateIdAndPlace) {
  spawn_four_sheep().add({.count = 5000, .agents = {.state = {{"energy", {99}}}}});
  const auto ids_of = [&](const detail::AgentChoice& choice) {
    detail::ChosenAgents chosen = detail::choose_agents(world, "sheep", choice, {"energy"}, UINT32_MAX)();
    std::vector<uint64> ids;
    chosen.sort_by_id();
    for (std::size_t row = 0; row < chosen.size(); ++row) ids.push_back(chosen.id(row));
    return ids;
  };
  EXPECT_THAT(ids_of({.where = {{"energy", 10, 30}, {"y", 0, 5}}}), testing::ElementsAre(1, 2));
  EXPECT_THAT(ids_of({.ids = {{0, 3, 4, 9999}}, .one_in = 2}), testing::ElementsAre(0, 4));
  EXPECT_THAT(ids_of({.ids = std::vector<uint64>{}}), testing::IsEmpty());
  EXPECT_EQ(ids_of({}).size(), 5004);
  EXPECT_EQ(detail::choose_agents(world, "sheep", {}, {}, 10)().size(), 10);
}

TEST_F(Changes, TheDeviceReducesFieldsAndAgentsToPixels) {
  spawn_four_sheep();
  world.field("grass").upload(ramp(80));
  const detail::PixelGrid grid = detail::Viewport{}.grid({10, 8}, 3);
  EXPECT_THAT(detail::reduce_field(world, "grass", grid)(),
              testing::ElementsAre(17.5, 21.5, 24.5, 57.5, 61.5, 64.5));
  const detail::Density density =
      detail::bin_agents(world, "sheep", {.where = {{"energy", 0, 20}}}, grid, "energy")();
  EXPECT_THAT(density.agents, testing::ElementsAre(0.125, 0, 0, 0.0625, 0, 0));
  EXPECT_EQ(density.samples[3], 20);
}

}  // namespace
}  // namespace stigmo::test

// Captures, sending, births elsewhere, jumps, measures, and what a rule may do at its start.
#include <map>
#include <set>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/world.hpp>

#include "conformance/encounter_rules.hpp"
#include "support/conformance.hpp"

namespace encounter_test {

using namespace stigmo;
using namespace probes;
using test::Fails;
using testing::Each;
using testing::ElementsAre;

double sum_of(const std::vector<double>& values) { return std::reduce(values.begin(), values.end()); }

std::multiset<std::pair<int, int>> cells_of(const AgentTable& agents) {
  std::multiset<std::pair<int, int>> cells;
  for (std::size_t i = 0; i < agents.size(); ++i) cells.emplace(agents.x[i], agents.y[i]);
  return cells;
}

class EncounterTest : public test::Conformance {
 protected:
  Population add_traders(int offence = 0) const {
    return world.spawn<Trader>("traders", 60, {.trail = world.add_field("trail"), .offence = offence});
  }

  const World world{registry, {.width = 10, .height = 9, .seed = 5}};
};

TEST_F(EncounterTest, OfAllWhoTryForOneAgentTheFirstInContestOrderCapturesIt) {
  const Population traders = add_traders();
  world.run(2);
  const AgentTable table = traders.download().get();
  std::map<double, std::vector<uint64>> hunters;
  for (const uint64 id : table.ids) hunters[table["targets[1]"][id]].push_back(id);
  int contested = 0;
  for (const uint64 id : table.ids) {
    const std::vector<uint64> rivals = hunters[table["targets[1]"][id]];
    const uint64 first =
        std::ranges::max(rivals, {}, [](uint64 rival) { return detail::priority_of(5, 1, 0, rival); });
    EXPECT_EQ(table["has_won"][id], table["targets[1]"][id] >= 0 && first == id);
    EXPECT_EQ(table["is_caught"][id], !hunters[static_cast<double>(id)].empty());
    contested += first != id;
  }
  EXPECT_GT(contested, 5);
  const PopulationSummary summary = traders.summary().get();
  EXPECT_EQ(summary.counter("wins"), summary.counter("losses"));
}

TEST_F(EncounterTest, WhatIsSentArrivesExactly) {
  const Population traders = add_traders();
  const AgentTable before = traders.download().get();
  world.run(5);
  const AgentTable after = traders.download().get();
  EXPECT_NE(after["wealth"], before["wealth"]);
  EXPECT_EQ(sum_of(after["wealth"]), sum_of(before["wealth"]));
}

TEST_F(EncounterTest, AStartMayDepositAlsoInAStoppedWorld) {
  world.add_field("empty");
  world.stop_when({{.quantity = "fields.empty.sum", .at_most = 0}});
  ASSERT_EQ(world.run(9).get(), 1);
  const AgentTable traders = add_traders().download().get();
  Raster<float> expected{10, 9, std::vector<float>(90)};
  for (std::size_t i = 0; i < traders.size(); ++i)
    expected(static_cast<int32>(traders.x[i]), static_cast<int32>(traders.y[i])) +=
        static_cast<float>(traders["wealth"][i]);
  EXPECT_EQ(world.field("trail").download().get(), expected);
  EXPECT_EQ(world.run(9).get(), 0);
}

TEST_F(EncounterTest, EachMistakeIsNamed) {
  const char* const causes[] = {
      "called move, move_by, climb or descend, which cannot be used in start",
      "called neighbors or another search for agents, which cannot be used in start",
      "called measure, which cannot be used in start",
      "a NaN or an infinity in a call of send",
      "tried to capture twice",
      "sent outside its step function",
      "jumped, which needs jumps()"};
  for (int offence = 1; const char* cause : causes) {
    const World own{registry, {.width = 4, .height = 4}};
    own.spawn<Trader>("traders", 20, {.trail = own.add_field("trail"), .offence = offence++});
    EXPECT_THAT([&] { own.step().get(); }, Fails<Error>("population \"traders\"", cause));
  }
}

TEST_F(EncounterTest, ChildrenOfAnotherPopulationGetItsNextIdsInTheOrderOfTheCalls) {
  const World box{registry, {.width = 6, .height = 6, .edges = Edges::box}};
  const Population layers = box.spawn<Layer>("layers", {.agents = {.x = {1.25F, 1, 5}, .y = {3.5F, 0, 1}}},
                                             {.ground = box.add_field("ground")});
  const Population larvae = box.spawn<Larva>("larvae", 1, {});
  box.step();
  const AgentTable born = larvae.download().get();
  EXPECT_THAT(born.ids, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(born["parent"], ElementsAre(0, 1, 1, 1, 2, 2, 0, 0, 0));
  EXPECT_THAT(born["order"], ElementsAre(0, 0, 1, 2, 0, 1, 0, 1, 2));
  EXPECT_THAT(born["age"], ElementsAre(1, 0, 0, 0, 0, 0, 0, 0, 0));
  EXPECT_THAT(std::vector(born.x.begin() + 6, born.x.end()), ElementsAre(1.25F, 1.25F, 2.25F));
  EXPECT_THAT(std::vector(born.y.begin() + 6, born.y.end()), ElementsAre(3.5F, 3.5F, 5.5F));
  EXPECT_THAT(layers.download().get()["laid"], ElementsAre(3, 3, 2));
}

TEST_F(EncounterTest, ChildrenOfAnotherPopulationNeedItsRoom) {
  world.spawn<Larva>("larvae", {.room = 5}, {});
  world.spawn<Layer>("layers", 2, {.ground = world.add_field("ground")});
  EXPECT_THAT([&] { world.step().get(); }, Fails<RuleError>("population \"larvae\" outgrew its room of 5"));
}

TEST_F(EncounterTest, AnAgentClimbsACellAtATimeAndStaysOnAPeak) {
  const WorldField ground = world.add_field("ground");
  ground.deposit({{1, 1}, {0, 0}, {9, 8}, {5, 5}, {5, 6}}, std::vector<float>{1, 2, 3, 7, 7});
  world.spawn<Larva>("larvae", 0, {});
  const Population layers = world.spawn<Layer>("layers", {.agents = {.x = {2.25F, 5.5F}, .y = {2.5F, 5.5F}}},
                                               {.ground = ground, .laying = 0});
  world.run(7);
  const AgentTable table = layers.download().get();
  EXPECT_THAT(table.x, ElementsAre(9.25F, 5.5F));
  EXPECT_THAT(table.y, ElementsAre(8.5F, 5.5F));
}

TEST_F(EncounterTest, JumpersGetAFreeOpenCellEachAndAnyOfThem) {
  const Walls walls = detail::random_walls(7, 6, 0.2F, 1);
  const World walled{registry, {.table = NeighborTable::walled(walls, Edges::box)}};
  const auto stayers = cells_of(
      walled.spawn<Trader>("traders", 6, {.trail = walled.add_field("trail"), .stride = 0}).download().get());
  const Population first = walled.spawn<Hopper>("first", 9, {.jumping = 1});
  const Population second = walled.spawn<Hopper>("second", 4, {.jumping = 1});
  std::set<std::pair<int, int>> visited(stayers.begin(), stayers.end());
  for (int step = 0; step < 20; ++step) {
    walled.step();
    auto cells = cells_of(first.download().get());
    cells.merge(cells_of(second.download().get()));
    for (const auto& [x, y] : cells) {
      ASSERT_EQ(cells.count({x, y}) + stayers.count({x, y}) + walls(x, y), 1);
      visited.emplace(x, y);
    }
  }
  EXPECT_EQ(std::ssize(visited), std::ranges::count(walls.cells, 0));
}

TEST_F(EncounterTest, JumpersThatFindNoFreeCellStay) {
  const World tiny{registry, {.width = 2, .height = 2}};
  const Population hoppers = tiny.spawn<Hopper>(
      "hoppers", {.agents = {.x = std::vector(7, 0.0F), .y = std::vector(7, 1.0F)}}, {.jumping = 1});
  const AgentTable before = hoppers.download().get();
  tiny.step();
  const AgentTable after = hoppers.download().get();
  std::set<std::pair<float, float>> centers;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (after.x[i] != before.x[i]) centers.emplace(after.x[i], after.y[i]);
  }
  EXPECT_THAT(centers, ElementsAre(std::pair{0.5F, 0.5F}, std::pair{0.5F, 1.5F}, std::pair{1.5F, 0.5F},
                                   std::pair{1.5F, 1.5F}));
}

TEST_F(EncounterTest, AWorldWithJumpsIsNeitherSplitNorVast) {
  Registry two{engine.info().name + ',' + engine.info().name};
  const World split{two, {.width = 8, .height = 8, .split = true}};
  EXPECT_THAT([&] { split.spawn<Hopper>("hoppers", 7, {}); },
              Fails<InputError>("Hopper jumps", "stay whole"));
  const World vast{registry, {.width = 1 << 16, .height = 1 << 16, .expected_bytes = 1}};
  EXPECT_THAT([&] { vast.spawn<Hopper>("hoppers", 7, {}); }, Fails<InputError>("at most 4294967295 cells"));
}

TEST_F(EncounterTest, MeasuresAreExactAndAreThoseOfTheStepsBeginning) {
  SpawnOptions given{.count = 4};
  given.agents.state = {{"wealth", {0x1p25, -3, -0x1p25, 0.25}},
                        {"targets[2]", {2147483647, -2147483646, 16777217, -16777216}},
                        {"is_caught", {1, 0, 1, 1}}};
  world.spawn<Trader>("traders", given, {.trail = world.add_field("trail")});
  world.spawn<Larva>("nobody", 0, {});
  world.field("trail").fill(0.5F);
  const std::pair<const char*, float> expected[] = {{"agents.traders.count", 4},
                                                    {"agents.traders.wins", 0},
                                                    {"agents.traders.wealth.sum", -2.75F},
                                                    {"agents.traders.wealth.mean", -0.6875F},
                                                    {"agents.traders.wealth.min", -0x1p25F},
                                                    {"agents.traders.targets[2].sum", 2},
                                                    {"agents.traders.targets[2].min", -0x1p31F},
                                                    {"agents.traders.targets[2].max", 0x1p31F},
                                                    {"agents.traders.is_caught.mean", 0.75F},
                                                    {"agents.traders.is_caught.min", 0},
                                                    {"agents.nobody.age.mean", 0},
                                                    {"agents.nobody.age.max", 0},
                                                    {"fields.trail.sum", 45}};
  for (int index = 0; const auto& [quantity, value] : expected) {
    const std::string name = std::to_string(index++);
    world.add_cell_rule<Gauge>("gauge" + name, {.dial = world.add_field(name), .shown = quantity});
  }
  world.step();
  for (int index = 0; const auto& [quantity, value] : expected)
    EXPECT_THAT(world.field(std::to_string(index++)).download().get().cells, Each(value)) << quantity;
}

TEST_F(EncounterTest, AWrongQuantityIsNamed) {
  add_traders();
  const auto show = [&](const char* quantity) {
    world.add_cell_rule<Gauge>("gauge", {.dial = world.field("trail"), .shown = quantity});
  };
  EXPECT_THAT([&] { show(nullptr); },
              Fails<InputError>("\"shown\" of cell rule \"gauge\"", "agents.NAME.count"));
  EXPECT_THAT([&] { show("agents.traders.welth.sum"); }, Fails<InputError>("\"welth\"", "wealth"));
  EXPECT_THAT([&] { show("agents.traders.wealth.median"); }, Fails<InputError>("\"median\""));
  show("agents.trader.count");
  EXPECT_THAT([&] { world.step(); }, Fails<InputError>("\"shown\" of cell rule \"gauge\"", "\"trader\""));
}

TEST_F(EncounterTest, CellsStartAndCountAgentsAndTheirCountersAreState) {
  const auto set_up = [](const World& one) {
    one.add_cell_rule<Census>(
        "census", {.density = one.add_field("density"), .counted = "larvae", .added = "cells.census.found"});
    return one.spawn<Larva>("larvae", 50, {});
  };
  const auto cells = cells_of(set_up(world).download().get());
  EXPECT_NEAR(world.field("density").summary().get().sum, 45, 10);
  world.stop_when({{.quantity = "cells.census.found", .at_least = 100}});
  EXPECT_EQ(world.run(9).get(), 2);
  const Raster<float> density = world.field("density").download().get();
  for (int32 cell = 0; cell < 90; ++cell)
    EXPECT_EQ(std::floor(density.cells[cell]), 50 + cells.count({cell % 10, cell / 10}));
  const WorldSummary summary = world.summary().get();
  EXPECT_THAT(summary.cell_rules, ElementsAre(CellRuleSummary{"census", {{"started", 90}, {"found", 100}}}));

  const test::Scratch folder;
  save_checkpoint(world, folder / "saved");
  const World twin{registry, {.width = 10, .height = 9}};
  set_up(twin);
  load_checkpoint(twin, folder / "saved");
  EXPECT_EQ(twin.summary().get().cell_rules, summary.cell_rules);
  EXPECT_EQ(twin.summary().get().digest, summary.digest);
  WorldSnapshot changed = twin.snapshot().get();
  ++changed.populations.back().counters[0].value;
  twin.restore(changed);
  EXPECT_NE(twin.summary().get().digest, summary.digest);
}

TEST_F(EncounterTest, ATransientFieldHoldsOnlyTheDepositsOfTheStepBefore) {
  const World lasting{registry, {.width = 10, .height = 9, .seed = 5}};
  lasting.spawn<Trader>("traders", 60, {.trail = lasting.add_field("trail")});
  world.spawn<Trader>("traders", 60, {.trail = world.add_field("trail", {.transient = true})});
  world.run(3);
  lasting.run(2);
  lasting.field("trail").fill(0);
  lasting.step();
  EXPECT_GT(world.field("trail").summary().get().sum, 0);
  EXPECT_EQ(world.field("trail").download().get(), lasting.field("trail").download().get());
}

}  // namespace encounter_test

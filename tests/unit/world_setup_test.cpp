#include <cmath>
#include <stigmo/config/bundled_rules.hpp>
#include <stigmo/config/rules/all.hpp>
#include <stigmo/objects/world.hpp>

#include "support/scratch.hpp"

namespace {

using namespace stigmo;
using test::IsRefusedWith;

class WorldSetup : public testing::Test {
 protected:
  auto spawning(const SpawnOptions& options, const Parameters& parameters = {}) {
    return [=, this] { world.spawn("mold", bundled_rules().at("physarum"), options, parameters); };
  }

  Registry registry{"cpu"};
  World world{registry, {.table = NeighborTable::walled({3, 2, {0, 1, 0, 0, 0, 0}})}};
  WorldField trail = world.add_field("trail");
};

TEST_F(WorldSetup, ARuleDescribesItsMembers) {
  const Rule ants = Rule::of<rules::Ant>();
  EXPECT_EQ(ants.name(), "Ant");
  EXPECT_EQ(ants.state().at(1).name, "has_food");
  EXPECT_EQ(ants.state().at(1).type, MemberType::flag);
  EXPECT_EQ(ants.parameters().at(0).type, MemberType::stock);
  EXPECT_EQ(ants.parameters().at(2).initial, 60);
  EXPECT_THAT(ants.counters(), testing::ElementsAre("picked_up", "delivered"));
  EXPECT_TRUE(Rule::of<rules::GrayScott>().is_cell_rule());
}

TEST_F(WorldSetup, WrongAgentsAreRefusedAndChangeNothing) {
  EXPECT_THAT(spawning({.count = -1}), IsRefusedWith("count", "-1"));
  EXPECT_THAT(spawning({.count = 5, .room = 4}), IsRefusedWith("room must be from 5"));
  EXPECT_THAT(spawning({.count = 6}, {{"exclusive", true}}), IsRefusedWith("do not fit on 5 open cells"));
  EXPECT_THAT(spawning({.count = 1, .region = Rectangle{1, 0, 1, 1}}), IsRefusedWith("0 open cells"));
  EXPECT_THAT(spawning({.count = 1, .region = Rectangle{1, 0, 3, 1}}), IsRefusedWith("sticks out"));
  EXPECT_THAT(spawning({.agents = {.x = {0, 1.5}, .y = {0, 0}}}), IsRefusedWith("agent 1", "in a wall"));
  EXPECT_THAT(spawning({.agents = {.x = {NAN}, .y = {0}}}), IsRefusedWith("outside"));
  EXPECT_THAT(spawning({.agents = {.x = {0, 0}, .y = {0}}}), IsRefusedWith("\"y\" has 1"));
  EXPECT_THAT(spawning({.count = 2, .agents = {.ids = {4, 4}}}), IsRefusedWith("the ID 4"));
  EXPECT_THAT(spawning({.count = 1, .agents = {.ids = {~uint64{0}}}}), IsRefusedWith("below 2^48"));
  EXPECT_THAT(spawning({.count = 1, .agents = {.state = {{"angle", {1}}}}}),
              IsRefusedWith("\"angle\"; choose from heading"));
  EXPECT_THAT(spawning({.count = 1, .agents = {.state = {{"heading", {1e300}}}}}), IsRefusedWith("finite"));
  EXPECT_TRUE(world.populations().empty());
  spawning({.count = 0})();
  EXPECT_EQ(world.run(3).get(), 3);
  EXPECT_EQ(world.population("mold").download().get().size(), 0);
}

TEST_F(WorldSetup, WrongParametersAreRefusedByName) {
  EXPECT_THAT(spawning({}, {{"speed", 1}}), IsRefusedWith("no parameter \"speed\"", "sensor_angle"));
  EXPECT_THAT(spawning({}, {{"trail", "scent"}}), IsRefusedWith("no field \"scent\"; choose from trail"));
  EXPECT_THAT(spawning({}, {{"trail", 1}}), IsRefusedWith("the name of a field"));
  EXPECT_THAT(spawning({}, {{"exclusive", 2}}), IsRefusedWith("true or false"));
  EXPECT_THAT(spawning({}, {{"sensor_distance", 1e9}}), IsRefusedWith("reach"));
  const World other{registry, {.width = 3, .height = 2}};
  EXPECT_THAT([&] { other.spawn<rules::Physarum>("mold", 1, {.trail = trail}); },
              IsRefusedWith("a field of this world"));
}

TEST_F(WorldSetup, WrongPartsAreRefused) {
  EXPECT_THAT([&] { world.add_field("trail"); }, IsRefusedWith("already"));
  EXPECT_THAT([&] { world.add_field("../trail"); }, IsRefusedWith("letters"));
  EXPECT_THAT([&] { trail.set_walls({}); }, IsRefusedWith("world"));
  EXPECT_THAT(([&] { world.add_source("trail", {.cells = {{3, 0}}}); }), IsRefusedWith("(3, 0)"));
  EXPECT_THAT([&] { world.stop_when({{"fields.trail.sum"}}); }, IsRefusedWith("at_most"));
  EXPECT_THAT(([&] { world.stop_when({{"trail", 0}}); }), IsRefusedWith("fields.NAME.sum"));
  const auto add_regrowth = [&](const char* name) {
    world.add_cell_rule<rules::Regrowth>(name, {trail, trail});
  };
  add_regrowth("first");
  EXPECT_THAT([&] { add_regrowth("second"); }, IsRefusedWith("only one may set it"));
  const World hexagons{registry, {.table = NeighborTable::hexagonal(4, 4)}};
  EXPECT_THAT([&] { hexagons.spawn<rules::Physarum>("mold", 1, {hexagons.add_field("trail")}); },
              IsRefusedWith("square cells"));
}

TEST_F(WorldSetup, ASnapshotThatDoesNotFitIsRefused) {
  spawning({.count = 2})();
  const WorldSnapshot good = world.snapshot().get();
  const auto restoring = [&](void (*spoil)(WorldSnapshot&)) {
    WorldSnapshot spoiled = good;
    spoil(spoiled);
    return [this, spoiled] { world.restore(spoiled); };
  };
  EXPECT_THAT(restoring([](auto& s) { s.fields[0].name = "scent"; }), IsRefusedWith("[scent]", "[trail]"));
  EXPECT_THAT(restoring([](auto& s) { s.fields[0].values.cells.pop_back(); }), IsRefusedWith("3 × 2"));
  EXPECT_THAT(restoring([](auto& s) { s.fields[0].values.cells[1] = 1; }), IsRefusedWith("(1, 0)"));
  EXPECT_THAT(restoring([](auto& s) { s.populations[0].agents.state.clear(); }), IsRefusedWith("heading"));
  EXPECT_THAT(restoring([](auto& s) { s.populations[0].next_id = 1; }), IsRefusedWith("IDs"));
  EXPECT_EQ(world.snapshot().get(), good);
}

}  // namespace

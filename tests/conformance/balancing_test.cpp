// Placement by size, speed and health, and moving objects afterwards.
#include <stigmo/config/model.hpp>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/objects/vector_set.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Balancing : public Conformance {
 protected:
  std::string devices(int count) const {
    return count == 1 ? engine.name() : engine.name() + ',' + devices(count - 1);
  }

  /// The index of each object's engine, in the order of IDs.
  static std::vector<int> places(const Registry& in) {
    std::vector<int> indices;
    for (const ObjectInfo& object : in.objects()) {
      indices.push_back(0);
      while (&in.engine(indices.back()) != object.engine) ++indices.back();
    }
    return indices;
  }

  static std::vector<PheromoneGrid> grids(Registry& in, std::initializer_list<int64> sides) {
    std::vector<PheromoneGrid> made;
    for (const int64 side : sides) made.emplace_back(in, GridOptions{side, side, 0.25F});
    return made;
  }
};

TEST_F(Balancing, RoundRobinPassesOverAFullEngineAndStaysExactOtherwise) {
  Registry three{devices(3), {.memory_limit = 1000 << 10}};
  const auto kept = grids(three, {256, 8, 8, 256, 8, 8, 256, 8, 8, 8});
  EXPECT_THAT(places(three), ElementsAre(0, 1, 2, 2, 1, 2, 1, 1, 2, 0));
  EXPECT_THAT([&] { grids(three, {256}); }, Fails<OutOfMemory>("grid #11", three.engine(1).info().label));
  EXPECT_THROW((PheromoneGrid{three, {.width = 256, .height = 256, .placement = Placement::beside(kept[0])}}),
               OutOfMemory);
  EXPECT_EQ(three.object_count(), 10);
}

TEST_F(Balancing, AWorldGoesWhereItsModelWillFit) {
  Registry two{devices(2), {{.memory_limit = 64 << 10}, {}}};
  const std::vector<std::string> size{"world.width=64", "world.height=64", "agents.mold.count=4000"};
  const World world = Model::load(STIGMO_SOURCE_DIR "/config/models/physarum.toml", size).instantiate(two);
  const World small{two, {.width = 8, .height = 8}}, fits{two, {.width = 8, .height = 8}};
  const World too_large_for_any{two, {.width = 8, .height = 8, .expected_bytes = ~uint64{0}}};
  EXPECT_THAT(places(two), ElementsAre(1, 1, 0, 1));
}

TEST_F(Balancing, EachEngineHasItsOwnOptionsAndLabel) {
  Registry mixed{devices(2) + ",cpu", {{.weight = 3, .label = "fast"}, {}, {.weight = 2, .threads = 3}}};
  EXPECT_EQ(mixed.engine(0).info().label, "fast");
  EXPECT_EQ(mixed.engine(1).info().label, engine.name() + " (engine 1)");
  EXPECT_EQ(mixed.engine(1).name(), engine.name());
  EXPECT_EQ(mixed.engine(2).info().processors, 3);
  mixed.set_placement(Placement::weighted());
  const auto kept = grids(mixed, {4, 4, 4, 4, 4, 4});
  EXPECT_THAT(places(mixed), testing::UnorderedElementsAre(0, 0, 0, 1, 2, 2));

  const CpuEngine one{1}, another{1};
  EXPECT_NE(one.info().label, another.info().label);
  EXPECT_THAT([] { Registry("cpu,cpu", {{.weight = 2}}); }, IsRefusedWith("2 engines", "options for 1"));
  EXPECT_THAT([] { Registry("auto", {{.weight = 2}}); }, IsRefusedWith("list of devices"));
  EXPECT_THAT([] { Registry("cpu", {.weight = 0}); }, IsRefusedWith("weight"));
  EXPECT_EQ(Registry("cpu", {}).engine_count(), 1);
}

TEST_F(Balancing, TheLeastLoadedEngineIsNotOneWithAnEndlessRun) {
  Registry two{devices(2)};
  const auto hot_and_cold = grids(two, {8, 256});
  two.synchronize_all();
  while (two.engine(1).activity().load > 0.05) std::this_thread::sleep_for(1ms);
  const stigmo::Run run = hot_and_cold[0].run(1'000'000'000'000);
  while (two.engine(0).activity().load < 0.6) std::this_thread::sleep_for(1ms);
  two.set_placement(Placement::least_loaded());
  const auto kept = grids(two, {4, 4, 4, 4});
  run.cancel();
  EXPECT_THAT(places(two), ElementsAre(0, 1, 1, 1, 1, 1));
}

TEST_F(Balancing, ObjectsAreListedWithTheirBytesWhereverTheyMove) {
  Registry two{devices(2)};
  const PheromoneGrid grid{two, {.width = 64, .height = 32, .name = "trail"}};
  const World world{two, {.width = 64, .height = 64}};
  const uint64 bare = two.objects()[1].bytes;
  world.add_field("food");
  grid.set_priority(2);
  grid.move_to(two.engine(1));
  for (int i = 0; i < 2; ++i) two.engine(0).trim();
  const std::vector<ObjectInfo> objects = two.objects();
  EXPECT_THAT(objects[0],
              testing::FieldsAre(1, "grid", "trail", &two.engine(1), 64 * 32 * 8, testing::Gt(0), 2));
  EXPECT_EQ(objects[1].bytes, bare + 64 * 64 * 8);
}

TEST_F(Balancing, ARetiredEngineLosesItsObjectsAndGetsNoMore) {
  Registry three{devices(3)};
  const auto kept = grids(three, {4, 4, 4, 4});
  const PheromoneGrid companion{three, {.width = 4, .height = 4, .placement = Placement::beside(kept[3])}};
  kept[0].fill(2);
  kept[0].run(3);
  three.set_placement(Placement::on(three.engine(0)));
  three.retire(three.engine(0));
  EXPECT_THAT(places(three), ElementsAre(1, 1, 2, 2, 2));
  EXPECT_EQ(kept[0].summary().get().sum, 32);
  EXPECT_THAT([&] { grids(three, {4}); }, Fails<StateError>("is retired"));
  EXPECT_THAT([&] { kept[0].move_to(three.engine(0)); }, Fails<StateError>("is retired"));

  three.set_placement({});
  const auto later = grids(three, {4, 4, 4});
  const PheromoneGrid split{three, {.width = 4, .height = 4, .split = true}};
  EXPECT_TRUE(split.is_split());
  EXPECT_THAT(places(three), testing::Not(testing::Contains(0)));
  three.engine(0).trim();
  EXPECT_EQ(three.engine(0).memory().in_use, 0);

  const auto vectors = three.create<VectorSet>(Placement::on(three.engine(1)), "vectors", 3);
  const PheromoneGrid pinned{three,
                             {.width = 4, .height = 4, .placement = Placement::pinned(three.engine(1))}};
  EXPECT_THAT([&] { three.retire(three.engine(1)); },
              Fails<StateError>("grid #10 is split", "vectors #11 stays", "grid #12 is pinned"));
  EXPECT_EQ(&kept[0].engine(), &three.engine(2));
  EXPECT_THAT([&] { three.retire(three.engine(2)); }, Fails<StateError>("no other is in service"));
}

TEST_F(Balancing, APlacementByNameKeepsThePinsAndCompanionsOfItsRules) {
  Registry three{devices(3)};
  const auto kept = grids(three, {4});
  three.set_placement(
      Placement::by_name({{"fixed", Placement::by_name({{"*", Placement::pinned(three.engine(1))}})},
                          {"companion", Placement::beside(kept[0])}}));
  const PheromoneGrid fixed{three, {.width = 4, .height = 4, .name = "fixed"}};
  const PheromoneGrid companion{three, {.width = 4, .height = 4, .name = "companion"}};
  three.set_placement({});
  three.retire(three.engine(0));
  EXPECT_EQ(&companion.engine(), &kept[0].engine());
  EXPECT_THAT([&] { three.retire(three.engine(1)); }, Fails<StateError>("is pinned"));
}

/// A user's object whose work takes three times as long on an engine labelled "slow".
struct Sleeper {
  explicit Sleeper(Engine& on) : engine{on}, state{on, 1} {}
  Sleeper(Engine& on, const Sleeper& /*old*/) : Sleeper{on} {}

  void tick() const {
    const auto time = engine.info().label == "slow" ? 30ms : 10ms;
    engine.submit([time](CudaStream, auto) { std::this_thread::sleep_for(time); }, writes(state));
  }

  Engine& engine;
  Buffer<int> state;
};

TEST_F(Balancing, RebalancingFindsTheSlowEngineAndUnloadsIt) {
  for (const Placement& start :
       {Placement::round_robin(),
        Placement{[](const Registry& in, const Newcomer&) -> Engine& { return in.engine(1); }}}) {
    Registry two{devices(2), {{.label = "fast"}, {.label = "slow"}}};
    std::vector<Handle<Sleeper>> sleepers(8);
    for (auto& sleeper : sleepers) sleeper = two.create<Sleeper>(start, "sleeper");
    std::size_t moved = 0;
    for (int round = 0; round < 3; ++round) {
      for (const auto& sleeper : sleepers) sleeper->tick();
      two.synchronize_all();
      moved += two.rebalance();
    }
    EXPECT_THAT(std::ranges::count(places(two), 1), testing::AnyOf(1, 2));
    EXPECT_GE(moved, 2);
    EXPECT_EQ(two.rebalance(), 0);
  }
}

}  // namespace
}  // namespace stigmo::test

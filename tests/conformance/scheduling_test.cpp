#include <stigmo/config/model.hpp>
#include <stigmo/engine/buffer.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using detail::ReferenceGrid;
using detail::same_bits;
using testing::Each;

/// Two engines of the kind under test, and a CPU.
class Scheduling : public Conformance {
 protected:
  PheromoneGrid placed(const Placement& placement, const std::string& name = "") {
    return {mixed, {.width = 8, .height = 8, .name = name, .placement = placement}};
  }

  Registry mixed{engine.name() + ',' + engine.name() + ",cpu"};
};

TEST_F(Scheduling, BatchedGridsKeepTheirOwnShapesRatesWallsAndOrder) {
  registry.set_placement(Placement::on(engine));
  std::vector<ReferenceGrid> references;
  std::vector<PheromoneGrid> grids;
  for (int i = 0; i < 40; ++i) {
    const int width = i % 2 == 0 ? 9 : 131;
    auto& reference = references.emplace_back(ReferenceGrid{detail::random_values(width, 5, i),
                                                            0.02F * static_cast<float>(i), 0.01F,
                                                            all_edges[i / 20], i % 4 < 2 ? 8 : 4});
    if (i % 3 == 0) reference.walls = detail::random_walls(width, 5, 0.2F, i);
    grids.push_back(grid_like(reference));
  }
  Gate gate{engine};
  std::vector<Future<Raster<float>>> halfway;
  for (int i = 0; i < 40; ++i) {
    grids[i].run(1 + i % 7);
    halfway.push_back(grids[i].download());
    grids[i].set_rates(0.5F, 0);
    grids[i].run(i % 5);
  }
  gate.open();
  for (int i = 0; i < 40; ++i) {
    references[i].run(1 + i % 7);
    EXPECT_TRUE(same_bits(halfway[i].get().cells, references[i].values.cells)) << i;
    references[i].diffusion = 0.5F;
    references[i].evaporation = 0;
    references[i].run(i % 5);
    EXPECT_TRUE(same_bits(grids[i].download().get().cells, references[i].values.cells)) << i;
  }
}

TEST_F(Scheduling, LikeStepsShareLaunchesAndKeepTheirErrorsApart) {
  registry.set_placement(Placement::on(engine));
  std::vector<PheromoneGrid> grids;
  for (int i = 0; i < 200; ++i) grids.emplace_back(registry, GridOptions{4, 4, 0, 0.5F}).fill(8);
  engine.synchronize();
  const int64 launches = engine.activity().launches;

  Gate gate{engine};
  grids[7].deposit({{0, 0}, {0, 0}}, 9e29F);
  std::vector<stigmo::Run> runs;
  runs.reserve(grids.size());
  for (const auto& grid : grids) runs.push_back(grid.step());
  runs[9].cancel();
  gate.open();
  EXPECT_THAT([&] { runs[7].get(); }, Fails<Error>("grid #8", "overflowed"));
  engine.synchronize();
  if (is_on_gpu()) {
    EXPECT_LE(engine.activity().launches - launches, 4 + 2);  // the deposit's, and two batches
  }
  for (const int i : {6, 8, 9, 199}) {
    EXPECT_EQ(runs[i].get(), i == 9 ? 0 : 1);
    EXPECT_THAT(grids[i].download().get().cells, Each(i == 9 ? 8 : 4));
  }
}

TEST_F(Scheduling, RepeatedRunsReplayAsGraphsUntilAnArgumentChanges) {
  ReferenceGrid reference{detail::random_values(6, 6, 1), 0.1F, 0.001F};
  const PheromoneGrid grid = grid_like(reference);
  for (const float diffusion : {0.1F, 0.2F}) {
    grid.set_rates(reference.diffusion = diffusion, reference.evaporation);
    for (int repeat = 0; repeat < 4; ++repeat) grid.run(64).get();
    const int64 launches = engine.activity().launches;
    grid.run(64).get();
    EXPECT_EQ(engine.activity().launches - launches == 1, is_on_gpu());
    reference.run(5 * 64);
    EXPECT_TRUE(same_bits(grid.download().get().cells, reference.values.cells));
  }
}

TEST_F(Scheduling, ActivityCountsTasksAndTime) {
  Gate gate{engine};
  engine.submit([] { std::this_thread::sleep_for(std::chrono::milliseconds{5}); });
  EXPECT_EQ(engine.activity().queued, 2);
  gate.open();
  engine.synchronize();
  const EngineActivity activity = engine.activity();
  EXPECT_EQ(activity.queued, 0);
  EXPECT_EQ(activity.finished, 3);
  EXPECT_GE(activity.busy_seconds, 0.005);
}

TEST_F(Scheduling, EachPlacementChoosesItsEngine) {
  const PheromoneGrid anchor = placed(Placement::on(mixed.engine(2)));
  EXPECT_EQ(&anchor.engine(), &mixed.engine(2));
  EXPECT_EQ(&placed(Placement::beside(anchor)).engine(), &mixed.engine(2));

  mixed.set_placement(Placement::by_name({{"trail*", Placement::on(mixed.engine(1))}}));
  EXPECT_EQ(&placed({}, "trail 2").engine(), &mixed.engine(1));
  EXPECT_EQ(&placed({}, "food").engine(), &mixed.engine(0));
  EXPECT_EQ(&placed(Placement::round_robin(), "trail").engine(), &mixed.engine(1));

  const Placement own{[](const Registry& in, const Newcomer& newcomer) -> Engine& {
    return in.engine(newcomer.name.size());
  }};
  EXPECT_EQ(&placed(own, "a").engine(), &mixed.engine(1));
  EXPECT_THAT([&] { placed(Placement::on(engine)); }, IsRefusedWith("its own registry"));
}

TEST_F(Scheduling, TheLeastLoadedEngineHasLittleMemoryInUseAndLittleQueued) {
  const Buffer<float> weight{mixed.engine(0), 1 << 20};
  const Gate gate{mixed.engine(2)};
  for (int i = 0; i < 500; ++i) mixed.engine(2).submit([] {});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(&placed(Placement::least_loaded()).engine(), &mixed.engine(1));
}

TEST_F(Scheduling, AGridMovesWithItsValuesRatesWallsAndHandles) {
  ReferenceGrid reference{detail::random_values(21, 9, 1), 0.3F, 0.01F, Edges::wrap_x, 4};
  const PheromoneGrid grid{mixed, {21, 9, 0, 0, Edges::wrap_x, 4}};
  const std::vector<PheromoneGrid> copies{grid};
  grid.upload(reference.values.cells);
  grid.set_rates(0.3F, 0.01F);
  grid.set_walls(reference.walls = detail::random_walls(21, 9, 0.2F, 2));
  for (const std::size_t index : {2, 1, 1, 0}) {
    grid.run(3);
    copies[0].move_to(mixed.engine(index));
    EXPECT_EQ(&grid.engine(), &mixed.engine(index));
  }
  reference.run(12);
  EXPECT_TRUE(same_bits(grid.download().get().cells, reference.values.cells));
  EXPECT_EQ(grid.id(), 1);
  mixed.engine(2).trim();
  EXPECT_EQ(mixed.engine(2).memory().in_use, 24 * 9);  // the table, which stays built
}

TEST_F(Scheduling, AWorldThatMovesEndsAsOneThatStays) {
  for (const std::string name : {"ants", "foragers", "gray_scott", "maze", "physarum", "wolf_sheep"}) {
    std::vector<std::string> settings;
    if (name == "physarum") settings = {"world.width=48", "world.height=40", "agents.mold.count=300"};
    if ((name == "maze" || name == "gray_scott") && is_simulated()) continue;  // too large to interpret
    const Model model = Model::load(STIGMO_SOURCE_DIR "/config/models/" + name + ".toml", settings);
    const World stays = model.instantiate(mixed, {.placement = Placement::on(mixed.engine(2))});
    const World moves = model.instantiate(mixed);
    const WorldField field = moves.fields().at(0);
    for (const std::size_t index : {0, 2, 1}) {
      moves.run(3);
      moves.move_to(mixed.engine(index));
      EXPECT_EQ(&field.engine(), &mixed.engine(index));
    }
    moves.run(3);
    stays.run(12);
    EXPECT_EQ(moves.summary().get().digest, stays.summary().get().digest) << name;
    EXPECT_EQ(field.summary().get(), stays.fields()[0].summary().get()) << name;
    EXPECT_THAT([&] { field.move_to(mixed.engine(0)); }, IsRefusedWith("only with the whole"));
  }
}

TEST_F(Scheduling, DepositsFromAnotherThreadAreNotLostInAMove) {
  const PheromoneGrid grid = placed({});
  std::jthread depositor{[&] {
    for (int i = 0; i < 100; ++i) {
      grid.deposit({{0, 0}}, 1).get();
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
  }};
  for (std::size_t i = 1; i < 10; ++i) grid.move_to(mixed.engine(i % 3));
  depositor.join();
  EXPECT_EQ(grid.summary().get().sum, 100);
}

TEST_F(Scheduling, AnObjectThatDoesNotFitStaysWhereItWas) {
  Registry tight{engine.name() + ",cpu", {.memory_limit = 1 << 16}};
  const PheromoneGrid grid{tight, {64, 64}};
  const Buffer<uint8> ballast{tight.engine(1), 1 << 16};
  grid.fill(2);
  EXPECT_THROW(grid.move_to(tight.engine(1)), OutOfMemory);
  EXPECT_EQ(&grid.engine(), &tight.engine(0));
  EXPECT_EQ(grid.summary().get().sum, 8192);
}

struct Movable {
  explicit Movable(Engine& engine) : values{engine, 4} {}
  Movable(Engine& engine, const Movable& old) : Movable{engine} { copy(old.values.view(), values.view()); }
  Buffer<int> values;
};

TEST_F(Scheduling, AUsersObjectMovesByItsOwnConstructor) {
  const auto object = mixed.create<Movable>("movable");
  object->values.fill(6);
  object.move_to(mixed.engine(2));
  EXPECT_EQ(&object.engine(), &mixed.engine(2));
  EXPECT_THAT(object->values.download().get(), Each(6));
}

}  // namespace
}  // namespace stigmo::test

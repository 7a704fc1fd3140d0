#include <stigmo/engine/buffer.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using testing::Each;
using testing::ElementsAre;

/// Three engines of the kind under test.
class Registries : public Conformance {
 protected:
  Registry three{engine.name() + ',' + engine.name() + ',' + engine.name()};
};

/// A user's own object, which says on which thread it was destroyed.
struct Probe {
  Probe(Engine& engine, std::promise<std::thread::id>& end) : values{engine, 100}, end_{end} {}
  ~Probe() { end_.set_value(std::this_thread::get_id()); }

  Buffer<float> values;
  std::promise<std::thread::id>& end_;
};

std::thread::id thread_of(Engine& engine) {
  return engine.submit([] { return std::this_thread::get_id(); }).get();
}

TEST_F(Registries, DealObjectsRoundRobinAndTablesTakeNoId) {
  const NeighborTable table = NeighborTable::hexagonal(4, 4);
  for (uint64 id = 1; id <= 7; ++id) {
    const PheromoneGrid grid{three, {.table = table}};
    EXPECT_EQ(grid.id(), id);
    EXPECT_EQ(&grid.engine(), &three.engine((id - 1) % 3));
    EXPECT_EQ(three.object_count(), 1);
  }
  EXPECT_EQ(three.object_count(), 0);
}

TEST_F(Registries, DestroyAnObjectOnItsOwnEngineWhereverItsLastHandleIsDropped) {
  for (const std::size_t dropper : {0, 1, 2}) {
    std::promise<std::thread::id> end;
    auto probe = three.create<Probe>("probe", end);
    Engine& owner = probe.engine();
    three.engine(dropper * 2 % 3).submit([dropped = std::move(probe)]() mutable { dropped = {}; });
    EXPECT_EQ(end.get_future().get(), thread_of(owner));
    owner.trim();
    EXPECT_EQ(owner.memory().in_use, 0);
  }
}

TEST_F(Registries, DroppingAHandleWaitsForNothingAndLosesNoQueuedWork) {
  Future<Raster<float>> values;
  Gate gate{engine};
  {
    const PheromoneGrid grid{registry, {.width = 2, .height = 1, .evaporation = 0.5F}};
    grid.fill(8);
    grid.run(2);
    values = grid.download();
  }
  gate.open();
  EXPECT_THAT(values.get().cells, Each(2));
}

TEST_F(Registries, FreeAllEndsOldObjectsAndSparesNewOnes) {
  std::promise<std::thread::id> end;
  std::optional<PheromoneGrid> old{std::in_place, three, GridOptions{.width = 8, .height = 8, .name = "old"}};
  const auto probe = three.create<Probe>("probe", end);
  const auto view = old->view();
  std::optional<Buffer<float>> buffer{std::in_place, three.engine(2), 128};
  three.free_all();

  EXPECT_EQ(end.get_future().wait_for(std::chrono::seconds{0}), std::future_status::ready);
  for (std::size_t i = 0; i < 3; ++i) {
    EXPECT_EQ(three.engine(i).memory().in_use + three.engine(i).memory().cached, 0);
  }
  const PheromoneGrid fresh{three, {8, 8}};
  fresh.fill(3);
  EXPECT_THAT([&] { old->step(); }, Fails<StateError>("grid \"old\" #1", "freed"));
  EXPECT_THAT([&] { probe->values.fill(1); }, Fails<StateError>("probe #2", "freed"));
  EXPECT_THAT([&] { buffer->fill(1); }, Fails<StateError>("buffer of 128", "freed"));
  EXPECT_THROW(view.download(), StateError);
  old.reset();
  buffer.reset();
  const Buffer<float> reuse{three.engine(2), 128};
  EXPECT_THAT(fresh.download().get().cells, Each(3));
}

TEST_F(Registries, StopFinishesQueuedWorkFreesEverythingAndRefusesMore) {
  std::promise<std::thread::id> end;
  const PheromoneGrid grid{three, {.width = 1, .height = 1, .evaporation = 0.5F}};
  const auto probe = three.create<Probe>("probe", end);
  const auto owner = thread_of(probe.engine());
  grid.fill(1024);
  grid.run(10);
  const auto values = grid.download();
  three.stop();
  three.stop();

  EXPECT_TRUE(values.ready());
  EXPECT_THAT(values.get().cells, ElementsAre(1));
  EXPECT_EQ(end.get_future().get(), owner);
  EXPECT_THAT([&] { grid.step(); }, Fails<StateError>("grid #1"));
  EXPECT_THAT([&] { (PheromoneGrid{three, {1, 1}}); }, Fails<StateError>("stopped"));
  EXPECT_THAT([&] { three.synchronize_all(); }, Fails<StateError>("stopped"));
  EXPECT_THAT([&] { three.free_all(); }, Fails<StateError>("stopped"));
}

TEST_F(Registries, AHandleOutlivesItsRegistry) {
  std::optional<PheromoneGrid> grid;
  {
    Registry brief{engine.name()};
    grid.emplace(brief, GridOptions{4, 4});
  }
  EXPECT_THROW(grid->download(), StateError);
  EXPECT_THROW(grid->engine().synchronize(), StateError);
}

TEST_F(Registries, SynchronizeAllWaitsForEveryEngineAndReportsEveryFailure) {
  std::atomic<bool> has_run{false};
  three.engine(0).submit([] { throw InputError{"on the first"}; });
  three.engine(1).submit([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    has_run = true;
  });
  three.engine(2).submit([] { throw std::runtime_error{"on the last"}; });
  EXPECT_THAT([&] { three.synchronize_all(); }, IsRefusedWith("on the first", "on the last"));
  EXPECT_TRUE(has_run);
}

TEST(DeviceList, TakesRepeatsSpacesAndCapitalsAndNamesAWrongEntry) {
  EXPECT_EQ(Registry{" CPU, cpu "}.engine_count(), 2);
  for (const char* list : {"gpu", "cpu,", "cuda:", "cuda:-1", "cuda:0x", "cpu,auto"}) {
    EXPECT_THAT([&] { Registry{list}; }, IsRefusedWith(list, "cuda:N"));
  }
  EXPECT_THROW(Registry{"cuda:9999"}, DeviceError);
}

}  // namespace
}  // namespace stigmo::test

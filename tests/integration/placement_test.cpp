#include <latch>
#include <map>
#include <set>
#include <thread>

#include "engines.hpp"

namespace stigmo::test {
namespace {

using namespace std::chrono_literals;
using Placement = EnginesTest;

TEST_F(Placement, SixteenThreadsGetEveryIdOnceAndFillTheEnginesEvenly) {
  constexpr std::size_t threads = 16;
  std::vector<std::vector<PheromoneGrid>> made(threads);
  std::latch start{threads};
  {
    std::vector<std::jthread> creators;
    for (auto& grids : made) {
      creators.emplace_back([&] {
        start.arrive_and_wait();
        for (std::size_t i = 0; i < engine_count(); ++i) grids.push_back(stepped_pulse(*registry));
      });
    }
  }
  std::set<uint64> ids;
  std::map<const Engine*, std::size_t> loads;
  for (const auto& grids : made) {
    for (const PheromoneGrid& grid : grids) {
      ids.insert(grid.id());
      ++loads[&grid.engine()];
      EXPECT_EQ(&grid.engine(), &engine(grid.id() - 1));
      EXPECT_EQ(grid.download().get().cells, pulse_after_step());
    }
  }
  EXPECT_EQ(ids.size(), threads * engine_count());
  EXPECT_EQ(*ids.rbegin(), ids.size());
  EXPECT_THAT(loads, Each(testing::Pair(testing::_, threads)));
}

TEST_F(Placement, EveryLaunchAndCopyComesFromItsEnginesThread) {
  STIGMO_NEEDS_SIMULATION();
  using Issuers = std::set<std::pair<int, std::thread::id>>;
  Issuers expected, seen;
  for (std::size_t i = 0; i < engine_count(); ++i) {
    expected.emplace(engine(i).info().ordinal, engine(i).submit(std::this_thread::get_id).get());
  }
  const auto note = [](void* issuers, const char* function, int device) {
    for (const char* work : {"cuLaunch", "cuMemcpy", "cuMemset", "cuMemFreeAsync", "cuModule"}) {
      if (!std::string_view{function}.starts_with(work)) continue;
      static_cast<Issuers*>(issuers)->emplace(device, std::this_thread::get_id());
    }
  };
  simulation.observe(note, &seen);
  for (std::size_t i = 0; i < engine_count(); ++i) {
    const PheromoneGrid grid = stepped_pulse(*registry);
    const Buffer<float, 2> elsewhere{engine(i + 1), {4, 3}};
    copy(grid.view(), elsewhere.view());
    EXPECT_EQ(elsewhere.download().get(), pulse_after_step());
  }
  registry->stop();
  simulation.observe(nullptr, nullptr);
  EXPECT_EQ(seen, expected);
}

TEST_F(Placement, GridsOfOneShapeShareOneTableAnEngine) {
  constexpr int32 side = 64;
  Walls walls{side, side, std::vector<uint8>(side * side)};
  walls(3, 5) = 1;
  std::vector<PheromoneGrid> grids;
  const auto bytes_of_a_round = [&](bool walled) {
    std::vector<uint64> added;
    for (std::size_t i = 0; i < engine_count(); ++i) {
      const uint64 before = engine(i).memory().in_use;
      // Equal tables, made apart.
      const NeighborTable table = walled ? NeighborTable::walled(walls) : NeighborTable{};
      grids.emplace_back(*registry, GridOptions{.width = side, .height = side, .table = table});
      engine(i).trim();
      added.push_back(engine(i).memory().in_use - before);
    }
    return added;
  };
  const uint64 plain = bytes_of_a_round(false).front();
  EXPECT_THAT(bytes_of_a_round(true), Each(testing::Ge(plain + side * side)));
  EXPECT_THAT(bytes_of_a_round(true), Each(plain));
}

/// Holds engine 0 in a task, and checks that free_all meanwhile destroys objects on all the others.
class FanOut : public EnginesTest {
 protected:
  struct Announcer {
    Announcer(Engine& /*engine*/, std::atomic<std::size_t>& counter) : destroyed{counter} {}
    ~Announcer() { ++destroyed; }
    std::atomic<std::size_t>& destroyed;
  };

  void hold_first_engine_until_the_others_are_reached() {
    for (std::size_t i = 0; i < engine_count(); ++i)
      objects.push_back(registry->create<Announcer>("probe", destroyed));
    held = engine(0).submit([this] {
      const auto deadline = std::chrono::steady_clock::now() + 60s;
      while (destroyed + 1 < engine_count() && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::sleep_for(1ms);
      }
      return destroyed.load();
    });
  }

  void TearDown() override { registry.reset(); }

  std::atomic<std::size_t> destroyed{0};
  std::vector<Handle<Announcer>> objects;
  Future<std::size_t> held;
};

TEST_F(FanOut, FreeAllReachesEveryEngineWhileOneIsBusyAndAnotherHasFailed) {
  engine(1).submit([] { throw InputError{"a task went wrong"}; });
  hold_first_engine_until_the_others_are_reached();
  EXPECT_THAT([&] { registry->free_all(); }, ThrowsMessage<Error>(HasSubstr("a task went wrong")));
  EXPECT_EQ(held.get(), engine_count() - 1);
  EXPECT_EQ(destroyed, engine_count());
}

TEST_F(FanOut, StopReachesEveryEngineWhileOneIsBusy) {
  hold_first_engine_until_the_others_are_reached();
  registry->stop();
  EXPECT_EQ(held.get(), engine_count() - 1);
  EXPECT_EQ(destroyed, engine_count());
}

using FanOutSimulated = SimulatedTest;

TEST_F(FanOutSimulated, SynchronizeAllAsksEveryDeviceBeforeItWaitsForAny) {
  Registry registry{"cuda"};
  std::atomic<bool> second_was_asked{false};
  const auto note = [](void* flag, const char* function, int device) {
    if (device == 1 && std::string_view{function} == "cuEventRecord")
      *static_cast<std::atomic<bool>*>(flag) = true;
  };
  simulation.observe(note, &second_was_asked);
  const auto held = registry.engine(0).submit([&] {
    for (int waited = 0; !second_was_asked && waited < 60'000; ++waited) std::this_thread::sleep_for(1ms);
    return second_was_asked.load();
  });
  registry.synchronize_all();
  simulation.observe(nullptr, nullptr);
  EXPECT_TRUE(held.get());
}

}  // namespace
}  // namespace stigmo::test

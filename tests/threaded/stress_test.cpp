// Threads create, step, read, copy and drop objects while others synchronize, rebalance, free and stop. It is
// a program of its own so that it builds quickly under sanitizers. STIGMO_DEVICES chooses the engines.
#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <optional>
#include <random>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/when_all.hpp>
#include <stigmo/objects/pheromone_grid.hpp>
#include <thread>

#include "support/simulation.hpp"

namespace stigmo::test {
namespace {

/// The continuations that have been added but not called.
std::atomic<int64> uncalled{0};
/// The objects that rebalancing has moved.
std::atomic<int64> moved{0};

/// One thread's objects, and what they should hold. Any call may find its object freed or its engine
/// stopped, but none may give a wrong value or any other error.
class Worker {
 public:
  Worker(Registry& registry, uint64 seed) : registry_{registry}, random_{seed} {}

  /// Returns whether the operation was a read that could be checked.
  bool operate() {
    Tracked& tracked = tracked_[random_() % tracked_.size()];
    try {
      if (tracked.grid) return use(tracked);
      create(tracked);
    } catch (const StateError&) {
      tracked = {};
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("another engine"));  // it has just moved
    }
    return false;
  }

 private:
  static constexpr int32 width = 5, height = 3;

  /// A flat field that loses half each step, so its value is known exactly.
  struct Tracked {
    std::optional<PheromoneGrid> grid;
    float level = 0;
  };

  Engine& any_engine() { return registry_.engine(random_() % registry_.engine_count()); }

  void create(Tracked& tracked) {
    const NeighborTable table =
        random_() % 4 ? NeighborTable{} : NeighborTable::hexagonal(width, height, Edges::box);
    tracked = {PheromoneGrid{
        registry_,
        {.width = width, .height = height, .diffusion = 0.25F, .evaporation = 0.5F, .table = table}}};
  }

  bool use(Tracked& tracked) {
    const PheromoneGrid& grid = *tracked.grid;
    const std::vector<float> expected(width * height, tracked.level);
    switch (tracked.level < 1 ? 0 : random_() % 14) {
      case 0: grid.fill(tracked.level = static_cast<float>(1024 + random_() % 1024)); return false;
      case 1: tracked = {}; return false;
      case 2: any_engine().submit([dropped_there = std::exchange(tracked, {})] {}); return false;
      case 3: EXPECT_EQ(grid.download().get().cells, expected); return true;
      case 4: EXPECT_EQ(grid.summary().get().max, tracked.level); return true;
      case 5: EXPECT_EQ(read_by_copies(grid), expected); return true;
      case 6: grid.set_priority(static_cast<int32>(random_() % 9) - 4); return false;
      case 7: check_later(grid, tracked.level); return false;
      case 8:
        grid.engine().submit(
            [](CudaStream, Span<float, 2> cells) { EXPECT_EQ(cells.size(), width * height); }, writes(grid));
        return false;
      default:
        grid.step();
        tracked.level /= 2;
        return false;
    }
  }

  static void check_later(const PheromoneGrid& grid, float level) {
    const auto summary = grid.summary();
    const Future<void> both = when_all(summary, grid.run(0));
    ++uncalled;
    both.on_ready([summary, level, dropped_there = grid] {
      --uncalled;
      try {
        EXPECT_EQ(summary.get().min, level);
      } catch (const StateError&) {
        return;
      }
    });
  }

  std::vector<float> read_by_copies(const PheromoneGrid& grid) {
    Engine& engine = any_engine();
    const Buffer<float, 2> values{engine, {width, height}};
    const HostBuffer<float, 2> host{engine, {width, height}};
    copy(grid.view(), values.view());
    copy(values.view(), host.view());
    return host.download().get();  // not its span, which another thread's free_all may take away
  }

  Registry& registry_;
  std::mt19937_64 random_;
  std::array<Tracked, 3> tracked_;
};

/// Runs workers for `operations` in all, with two threads that disturb them. Returns the reads checked.
int64 churn(Registry& registry, uint64 seed, int64 operations, bool ends_in_stop) {
  std::atomic<int64> done{0}, checked{0};
  const auto work = [&](uint64 index) {
    Worker worker{registry, seed * 16 + index};
    while (done++ < operations) checked += worker.operate();
  };
  const auto disturb = [&](uint64 index) {
    std::mt19937_64 random{seed * 16 + index};
    for (int64 next = 0; next < operations; next = done + static_cast<int64>(random() % 100)) {
      while (done < std::min(next, operations)) std::this_thread::sleep_for(std::chrono::microseconds{100});
      try {
        if (ends_in_stop && done > operations * 3 / 4) return registry.stop();
        const uint64 choice = random() % 8;
        if (choice < 3) moved += static_cast<int64>(registry.rebalance());
        if (choice >= 3) choice < 6 ? registry.synchronize_all() : registry.free_all();
      } catch (const StateError&) {
        continue;  // a task that lost its object to free_all, or the other thread's stop
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (uint64 i = 0; i < 6; ++i) i < 4 ? threads.emplace_back(work, i) : threads.emplace_back(disturb, i);
  }
  return checked;
}

uint64 first_seed() {
  const char* text = std::getenv("STIGMO_STRESS_SEED");
  return text ? std::stoull(text) : 1;
}

TEST(Stress, ThreadsGetRightValuesOrStateErrorsWhileOthersSynchronizeFreeAndStop) {
  int64 checked = 0;
  for (uint64 seed = first_seed(); seed < first_seed() + 8; ++seed) {
    SCOPED_TRACE("STIGMO_STRESS_SEED=" + std::to_string(seed));
    const Simulation simulation;
    if (Simulation::available()) simulation.set("SEED", static_cast<long long>(seed));
    Registry registry;
    checked += churn(registry, seed, 1000, true);
    registry.stop();
    EXPECT_EQ(registry.object_count(), 0);
    while (uncalled > 0) std::this_thread::yield();  // one that was added during the stop may come after it
    EXPECT_EQ(uncalled, 0) << "a continuation was called twice";
  }
  EXPECT_GT(checked, 200);
  EXPECT_GT(moved, 0);
}

int64 resident_bytes() {
  int64 total = 0, resident = 0;
  std::ifstream{"/proc/self/statm"} >> total >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

// Takes minutes: run it with --gtest_also_run_disabled_tests.
TEST(Soak, DISABLED_AMillionOperationsEndWithFlatMemory) {
  const Simulation simulation;
  Registry registry;
  std::vector<int64> resident;
  for (uint64 round = 0; round < 10; ++round) {
    EXPECT_GT(churn(registry, first_seed() + round, 100'000, false), 5000);
    for (std::size_t i = 0; i < 2 * registry.engine_count(); ++i)
      registry.engine(i % registry.engine_count()).trim();
    for (std::size_t i = 0; i < registry.engine_count(); ++i)
      EXPECT_EQ(registry.engine(i).memory().in_use, 0);
    resident.push_back(resident_bytes());
    std::cout << "after " << (round + 1) * 100'000 << " operations: " << resident.back() / 1024
              << " KiB resident" << '\n'
              << std::flush;
  }
  EXPECT_LT(resident.back() - resident[1], 4 << 20);
}

}  // namespace
}  // namespace stigmo::test

// The integration suite runs unchanged on whatever STIGMO_DEVICES names. Suites whose names end in
// "Simulated" choose their own simulated devices, and run once.
#pragma once

#include <gmock/gmock.h>

#include <future>
#include <numeric>
#include <optional>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "support/registry_fixture.hpp"

namespace stigmo::test {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Runs code that may end in an error of Stigmo's but in nothing else. Returns whether there was none.
template <class Part>
bool survives(const Part& part) try {
  part();
  return true;
} catch (const Error&) {
  return false;
}

class EnginesTest : public RegistryFixture {
 protected:
  std::size_t engine_count() const { return registry->engine_count(); }
  /// The index wraps around, so that a test for two engines also runs on one.
  Engine& engine(std::size_t index) const { return registry->engine(index % engine_count()); }
};

class SimulatedTest : public testing::Test {
 protected:
  void SetUp() override {
    STIGMO_NEEDS_SIMULATION();
    simulation.set("DEVICES", 2);
  }

  /// Until `thaw`, engines issue work but never see it finish, which would order it before later work.
  void freeze() const { simulation.set("FROZEN_DEVICES", -1); }

  /// Waits until all is issued. Device 0 then finishes first, and gives back what it has cached.
  void thaw(const Registry& registry) const {
    for (std::size_t i = 0; i < registry.engine_count(); ++i) {
      std::promise<void> issued;
      const std::future<void> done = issued.get_future();
      survives(
          [&] { registry.engine(i).submit([issued = std::move(issued)]() mutable { issued.set_value(); }); });
      done.wait();
    }
    simulation.set("FROZEN_DEVICES", ~1);
    survives([&] { registry.engine(0).trim(); });
    simulation.set("FROZEN_DEVICES", 0);
  }

  Simulation simulation;
};

/// Runs `body` in a fresh copy of this program, which must pass its checks and exit with status 0.
template <class Body>
void expect_in_new_process(const Body& body) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&] {
    body();
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::exit(result.Failed());
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

inline std::vector<int32> counting(std::size_t count, int32 first = 1) {
  std::vector<int32> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// A grid with a pulse and one step queued, after which it holds pulse_after_step().
inline PheromoneGrid stepped_pulse(Registry& registry) {
  const PheromoneGrid grid{registry, {.width = 4, .height = 3, .diffusion = 0.5F}};
  grid.deposit({{1, 1}}, 16.0F);
  grid.step();
  return grid;
}

inline std::vector<float> pulse_after_step() { return {1, 1, 1, 0, 1, 8, 1, 0, 1, 1, 1, 0}; }

}  // namespace stigmo::test

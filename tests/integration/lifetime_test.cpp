// Objects, threads and processes that end at awkward moments.
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "engines.hpp"

namespace stigmo::test {
namespace {

using Lifetime = EnginesTest;

/// The statics are made empty first, so they are destroyed after all that the library and the driver set up.
void leave_work_in_a_static(const char* devices) {
  static std::optional<PheromoneGrid> outliving_grid;
  static std::optional<Registry> registry;
  registry.emplace(devices);
  static const PheromoneGrid grid = stepped_pulse(*registry);
  outliving_grid = stepped_pulse(*registry);
  grid.run(200);
  outliving_grid->run(3);
}

TEST_F(Lifetime, AProcessExitsCleanlyWithWorkQueuedOnStaticGrids) {
  registry.reset();
  expect_in_new_process([] { leave_work_in_a_static(""); });
}

TEST(LifetimeSimulated, AProcessExitsCleanlyAHundredTimesOfAHundred) {
  STIGMO_NEEDS_SIMULATION();
  for (int i = 0; i < 100; ++i) {
    expect_in_new_process([i] {
      leave_work_in_a_static("cuda:0,cpu");
      std::this_thread::sleep_for(std::chrono::microseconds{i * i});
    });
  }
}

/// The simulated driver turns the status into 70 if any device has not been released by the end.
TEST_F(Lifetime, AnExitFromATaskReleasesEveryDeviceAndKeepsItsStatus) {
  registry.reset();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_from_task = [this] {
    struct Counted {
      explicit Counted(Engine& /*engine*/) {}
      ~Counted() { std::fputs("freed ", stderr); }
    };
    registry.emplace();
    const PheromoneGrid split{*registry, {.width = 4, .height = 64, .diffusion = 0.5F, .split = true}};
    std::promise<void> queued;
    engine(1).submit([all_queued = queued.get_future()] {
      all_queued.wait();
      std::exit(3);
    });
    registry->create<Counted>("dropped");
    registry->create<Counted>("dropped");
    const auto never = split.summary();  // the other engines wait here for the one that exits
    queued.set_value();
    never.get();
  };
  EXPECT_EXIT(exit_from_task(), testing::ExitedWithCode(3), "freed .*freed ");
}

TEST_F(Lifetime, AForkedChildGetsAnErrorAtOnceAndExits) {
  const PheromoneGrid grid = stepped_pulse(*registry);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_THROW(grid.step(), StateError);
    EXPECT_THROW(stepped_pulse(*registry), StateError);
    EXPECT_THROW(registry->synchronize_all(), StateError);
    registry.reset();
#ifdef __SANITIZE_ADDRESS__
    std::_Exit(HasFailure());  // the check for leaks would report what the parent's other threads hold
#else
    std::exit(HasFailure());
#endif
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(grid.download().get().cells, pulse_after_step());
}

TEST_F(Lifetime, WhatIsDroppedInATaskOfAnotherEngineIsFreedByItsOwner) {
  for (std::size_t dropper = 0; dropper < engine_count(); ++dropper) {
    auto buffer = std::make_shared<Buffer<int32>>(engine(0), 1000);
    auto grid = std::make_shared<PheromoneGrid>(stepped_pulse(*registry));
    buffer->fill(1);
    engine(dropper)
        .submit([buffer = std::move(buffer), grid = std::move(grid)]() mutable {
          buffer.reset();
          grid.reset();
        })
        .get();
  }
  EXPECT_EQ(registry->object_count(), 0);
  for (std::size_t i = 0; i < engine_count(); ++i) {
    engine(i).trim();
    EXPECT_EQ(engine(i).memory().in_use, 0);
  }
}

}  // namespace
}  // namespace stigmo::test

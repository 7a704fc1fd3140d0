#include <cstdlib>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/engine/cpu_engine.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using Tasks = Conformance;

TEST_F(Tasks, RunInOrderOnOneThreadThatIsNotTheCallers) {
  std::vector<int> order;
  std::set<std::thread::id> threads;
  for (int i = 0; i < 200; ++i) {
    engine.submit([&, i] {
      order.push_back(i);
      threads.insert(std::this_thread::get_id());
    });
  }
  engine.synchronize();
  EXPECT_EQ(order.size(), 200);
  EXPECT_TRUE(std::is_sorted(order.begin(), order.end()));
  EXPECT_THAT(threads, testing::ElementsAre(testing::Ne(std::this_thread::get_id())));
}

TEST_F(Tasks, GetTheStreamOnAGpuAndGiveBackMoveOnlyValues) {
  const auto future = engine.submit([kept = std::make_unique<int>(7)](CudaStream stream) mutable {
    return std::pair{std::move(kept), stream != nullptr};
  });
  const auto [value, has_stream] = future.get();
  EXPECT_EQ(*value, 7);
  EXPECT_EQ(has_stream, is_on_gpu());
  EXPECT_THAT([&] { future.get(); }, Fails<StateError>("taken already"));
}

TEST_F(Tasks, AFutureDoesNotWaitForALaterTask) {
  Gate first{engine};
  const auto future = engine.submit([] { return 1; });
  const Gate second{engine};
  EXPECT_FALSE(future.wait_for(std::chrono::milliseconds{1}));
  first.open();
  EXPECT_EQ(future.get(), 1);
}

TEST_F(Tasks, AnErrorGoesToItsFutureOrElseToTheNextSynchronizeOnce) {
  EXPECT_THROW(engine.submit([] { throw std::out_of_range{"read"}; }).get(), std::out_of_range);
  engine.synchronize();

  engine.submit([] { throw std::runtime_error{"first"}; });
  engine.submit([] { throw 2; });
  EXPECT_THAT([&] { engine.synchronize(); }, Fails<Error>(engine.name() + ": first", "not a std::exception"));
  engine.synchronize();
}

TEST_F(Tasks, BlockingCallsOnAnExecutorThreadThrowInsteadOfHanging) {
  const std::function<void()> calls[] = {
      [&] { engine.synchronize(); },       [&] { engine.free_all(); },   [&] { engine.stop(); },
      [&] { registry.synchronize_all(); }, [&] { registry.free_all(); }, [&] { registry.stop(); },
      [&] { engine.submit([] {}).get(); }, [&] { engine.trim(); }};
  CpuEngine other{1};
  const PheromoneGrid grid{registry, {2, 2}};
  for (const auto& call : calls) {
    EXPECT_THAT([&] { engine.submit(call).get(); }, Fails<StateError>("executor thread"));
  }
  EXPECT_THAT([&] { other.submit(calls[0]).get(); }, Fails<StateError>("executor thread"));
  EXPECT_EQ(grid.step().get(), 1);
}

TEST_F(Tasks, SubmitBlocksAtTheBoundButFreesAndTasksOfTheEngineDoNot) {
  std::optional<Buffer<float>> buffer{std::in_place, engine, 8};
  engine.synchronize();
  Gate gate{engine};
  std::atomic<int> accepted{0};
  std::atomic<int> ran{0};
  std::thread producer{[&] {
    for (; accepted < 6000; ++accepted) engine.submit([&] { ++ran; });
  }};
  while (accepted < 4000) std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::milliseconds{30});
  EXPECT_LE(accepted, 4096);
  buffer.reset();
  gate.open();
  producer.join();

  engine
      .submit([&] {
        for (int i = 0; i < 5000; ++i) engine.submit([&] { ++ran; });
      })
      .get();
  engine.synchronize();
  EXPECT_EQ(ran, 11'000);
}

TEST_F(Tasks, EachOneAcceptedWhileStoppingRunsExactlyOnce) {
  std::atomic<int> accepted{0};
  std::atomic<int> ran{0};
  std::vector<std::jthread> producers(3);
  for (auto& producer : producers) {
    producer = std::jthread{[&] {
      const auto submit_for_ever = [&] {
        for (;; ++accepted) engine.submit([&] { ++ran; });
      };
      EXPECT_THAT(submit_for_ever, Fails<StateError>("stopped"));
    }};
  }
  while (accepted < 500) std::this_thread::yield();
  engine.stop();
  producers.clear();
  EXPECT_EQ(ran, accepted);
  engine.stop();
}

TEST(CpuEngine, RefusesANumberOfThreadsThatMakesNoSense) {
  EXPECT_THAT([] { CpuEngine{0}; }, IsRefusedWith("1 to 4096 threads"));
  EXPECT_EQ(CpuEngine{3}.info().processors, 3);
}

}  // namespace
}  // namespace stigmo::test

// Waiting for futures without blocking a thread.
#include <stigmo/asio.hpp>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/use_future.hpp>
#include <coroutine>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

namespace asio = boost::asio;
using testing::ElementsAre;

class Continuations : public Conformance {
 protected:
  Future<int> failing(const std::string& message) {
    return engine.submit([message]() -> int { throw InputError{message}; });
  }

  PheromoneGrid grid{registry,
                     {.width = 4, .height = 4, .evaporation = 0.5F, .placement = Placement::on(engine)}};
};

TEST_F(Continuations, AreCalledOnceInOrderAndMayBlockOnTheirEngine) {
  std::vector<int> calls;
  std::promise<float> read;
  Gate gate{engine};
  const Future<int> bad = failing("no");
  bad.on_ready([&] {
    EXPECT_THROW(bad.get(), InputError);
    calls.push_back(1);
    throw std::runtime_error{"this is only logged"};
  });
  grid.fill(8).on_ready([&, owned = std::make_unique<int>(2)] { calls.push_back(*owned); });
  grid.step().on_ready([&] {
    calls.push_back(3);
    read.set_value(grid.get({{0, 0}}).get()[0]);
  });
  gate.open();
  EXPECT_EQ(read.get_future().get(), 4);
  registry.stop();
  EXPECT_THAT(calls, ElementsAre(1, 2, 3));
}

TEST_F(Continuations, OfAReadyFutureRunAtOnceExceptInsideATask) {
  const Future<void> done = grid.fill(1);
  done.wait();
  std::thread::id called_on;
  const auto note_thread = [&] { called_on = std::this_thread::get_id(); };
  done.on_ready(note_thread);
  EXPECT_EQ(called_on, std::this_thread::get_id());

  const std::thread::id executor = engine
                                       .submit([&] {
                                         done.on_ready(note_thread);
                                         return std::this_thread::get_id();
                                       })
                                       .get();
  registry.stop();
  EXPECT_THAT(called_on, testing::Not(testing::AnyOf(executor, std::this_thread::get_id())));
  EXPECT_THROW(Future<void>{}.on_ready(note_thread), StateError);
}

TEST_F(Continuations, MayStopTheirRegistry) {
  std::promise<void> stopped;
  Gate gate{engine};
  grid.step().on_ready([&] {
    registry.stop();
    stopped.set_value();
  });
  gate.open();
  stopped.get_future().wait();
  EXPECT_THROW(grid.step(), StateError);
}

TEST_F(Continuations, WhenAllWaitsForEachAndGivesTheFirstError) {
  Registry other{"cpu"};
  Gate gate{other.engine()};
  const Future<int> late = other.engine().submit([] { return 5; });
  const stigmo::Run run = grid.run(3);
  const Future<void> both = when_all(run, late);
  run.wait();
  EXPECT_FALSE(both.ready());
  gate.open();
  both.get();
  EXPECT_EQ(late.get() + run.get(), 8);

  const std::vector<Future<int>> list{engine.submit([] { return 1; }), failing("first"), failing("second")};
  EXPECT_THAT([&] { when_all(list).get(); }, Fails<InputError>("first"));
  EXPECT_THAT([&] { engine.synchronize(); }, Fails<InputError>("second"));
  EXPECT_TRUE(when_all().ready());
  EXPECT_TRUE(when_all(std::vector<stigmo::Run>{}).ready());
}

/// A coroutine that starts at once, and that nobody waits for.
struct Detached {
  struct promise_type {  // NOLINT(readability-identifier-naming)
    static Detached get_return_object() { return {}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { std::terminate(); }
  };
};

Detached halve_thrice(PheromoneGrid grid, Future<int> bad, std::promise<std::string>* result) {
  const std::vector<Position> corner{{0, 0}};
  co_await grid.fill(8);
  const int64 steps = co_await grid.run(3);
  const std::vector<float> values = co_await grid.get(corner);
  try {
    co_await when_all(grid.step(), bad);
  } catch (const InputError&) {
    result->set_value(std::to_string(steps) + " steps leave " + std::to_string(static_cast<int>(values[0])));
  }
}

TEST_F(Continuations, ACoroutineGetsValuesStepsAndErrors) {
  std::promise<std::string> result;
  Gate gate{engine};
  halve_thrice(grid, failing("no"), &result);
  gate.open();
  EXPECT_EQ(result.get_future().get(), "3 steps leave 1");
  registry.stop();
}

asio::awaitable<void> step_and_read(PheromoneGrid grid, Future<int> bad, std::vector<double>* seen) {
  const std::thread::id own = std::this_thread::get_id();
  co_await async_wait(grid.fill(8), asio::use_awaitable);
  seen->push_back(static_cast<double>(co_await async_wait(grid.run(2), asio::use_awaitable)));
  const FieldSummary summary = co_await async_wait(grid.summary(), asio::use_awaitable);
  seen->push_back(summary.max);
  EXPECT_EQ(std::this_thread::get_id(), own);
  co_await async_wait(bad, asio::use_awaitable);
}

TEST_F(Continuations, AsioTokensCompleteOnTheCallersExecutor) {
  asio::io_context io;
  std::vector<double> seen;
  std::exception_ptr error;
  asio::co_spawn(io, step_and_read(grid, failing("no"), &seen),
                 [&](std::exception_ptr thrown) { error = std::move(thrown); });
  io.run();
  EXPECT_THAT(seen, ElementsAre(2, 2));
  ASSERT_TRUE(error);
  EXPECT_THROW(std::rethrow_exception(error), InputError);

  io.restart();
  const stigmo::Run done = grid.run(4);
  done.wait();
  int64 steps = 0;
  async_wait(io.get_executor(), done,
             [&](const std::exception_ptr& /*none*/, int64 taken) { steps = taken; });
  EXPECT_EQ(steps, 0);
  io.run();
  EXPECT_EQ(steps, 4);
  EXPECT_EQ(async_wait(grid.run(5), asio::use_future).get(), 5);
}

}  // namespace
}  // namespace stigmo::test

// Threads and tasks that want one object at the same time.
#include <stigmo/objects/world.hpp>
#include <thread>

#include "integration/engines.hpp"

namespace stigmo::test {
namespace {

using Contention = EnginesTest;

TEST_F(Contention, OneCopyOfAFutureGetsItsValue) {
  /// A value whose move lasts until every other thread has been refused it, or is moving it too.
  struct Slow {
    explicit Slow(std::atomic<int>* counter) : arrivals{counter} {}
    Slow(Slow&& other) noexcept : arrivals{other.arrivals} {
      if (*arrivals < 0) return;
      for (++*arrivals; *arrivals < 3;) std::this_thread::yield();
    }
    std::atomic<int>* arrivals;
  };
  std::atomic<int> arrivals{-1}, takers{0};
  const auto future = engine(0).submit([&] { return Slow{&arrivals}; });
  future.wait();
  arrivals = 0;
  const auto take = [&, future] { survives([&] { future.get(); }) ? ++takers : ++arrivals; };
  {
    const std::jthread first{take}, second{take}, third{take};
  }
  EXPECT_EQ(takers, 1);
}

TEST_F(Contention, AnObjectMovesBesideThreadsThatNeverLetGoOfItForLong) {
  const auto grid = PheromoneGrid{*registry, {.width = 2, .height = 2}};
  const World world{*registry, {.width = 2, .height = 2}};
  const WorldField field = world.add_field("field");
  std::atomic<int> deposits{0};
  {
    const auto deposit = [&](const std::stop_token& stop) {
      for (std::array<Future<void>, 8> queued; !stop.stop_requested();) {
        for (Future<void>& future : queued) future = grid.deposit({{0, 0}}, 1.0F);
        field.deposit({{0, 0}}, 8.0F);
        world.step();
        deposits += 8;
        queued[0].wait();
      }
    };
    const std::jthread first{deposit}, second{deposit};
    for (std::size_t i = 1; i <= 6; ++i) {
      for (const int before = deposits; deposits == before;) std::this_thread::yield();
      grid.move_to(engine(i));
      world.move_to(engine(i));
      EXPECT_EQ(&world.engine(), &engine(i));
    }
  }
  EXPECT_EQ(grid.summary().get().sum, deposits);
  EXPECT_EQ(field.summary().get().sum, deposits);
}

struct Token {
  explicit Token(Engine& /*engine*/) {}
  Token(Engine& /*engine*/, const Token& old) : uses{old.uses} {}
  int uses = 0;
};

TEST_F(Contention, AMoveLetsACallFinishAndHoldsBackTheNext) {
  const auto token = registry->create<Token>("token");
  std::atomic<int> calls{0};
  {
    // Each call locks the object twice, and the next follows at once, so the object is hardly ever free.
    const std::jthread user{[&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const std::shared_ptr<Token> held = token.lock();
        ++calls;
        std::this_thread::sleep_for(std::chrono::milliseconds{5});
        ++token->uses;
      }
    }};
    while (calls == 0) std::this_thread::yield();
    for (std::size_t i = 1; i <= 4; ++i) token.move_to(engine(i));
  }
  EXPECT_EQ(token->uses, calls);
}

TEST_F(Contention, AnObjectThatItsMoverHasLockedStaysWhereItIs) {
  const auto token = registry->create<Token>("token");
  const std::shared_ptr<Token> held = token.lock();
  EXPECT_THAT([&] { token.move_to(engine(1)); }, ThrowsMessage<StateError>(HasSubstr("is locked")));
  EXPECT_EQ(token.lock(), held);
  EXPECT_EQ(&token.engine(), &engine(0));
}

TEST_F(Contention, ATaskUsesAWorldWhileAChangeToItWaitsForMemory) {
  Registry tight{engine(0).name(), {.memory_limit = 1 << 20}};
  const World world{tight, {.width = 128, .height = 128}};
  std::optional<Buffer<uint8>> ballast{std::in_place, tight.engine(), 960 << 10};
  tight.synchronize_all();

  std::promise<void> started;
  const auto task = tight.engine().submit([&] {
    started.set_value();
    while (tight.engine().activity().queued < 2) std::this_thread::yield();  // add_field waits behind this
    EXPECT_EQ(world.width(), 128);
    EXPECT_THAT([&] { world.stop_when({}); }, ThrowsMessage<StateError>(HasSubstr("outside the task")));
  });
  started.get_future().wait();
  ballast.reset();  // its free is queued behind the task
  const WorldField field = world.add_field("field");
  task.get();
  tight.engine().submit([&] { world.stop_when({}); }).get();
  EXPECT_EQ(field.summary().get().sum, 0);
}

}  // namespace
}  // namespace stigmo::test

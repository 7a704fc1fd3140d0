// What waits for what. An endless run stands for a busy engine: whatever waited for it would never end.
#include <stigmo/config/sweep.hpp>
#include <stigmo/engine/buffer.hpp>
#include <stigmo/objects/vector_set.hpp>
#include <thread>

#include "support/conformance.hpp"

namespace stigmo::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;

constexpr int64 endless = 1'000'000'000'000;

class Fairness : public Conformance {
 protected:
  ~Fairness() override { two.cancel_all(); }

  PheromoneGrid grid(int64 side = 4, std::size_t index = 0) {
    return {
        two,
        {.width = side, .height = side, .diffusion = 0.25F, .placement = Placement::on(two.engine(index))}};
  }
  World world(const InstanceOptions& options) {
    const std::vector<std::string> small{"world.width=16", "world.height=16", "agents.mold.count=20"};
    return Model::load(STIGMO_SOURCE_DIR "/config/models/physarum.toml", small).instantiate(two, options);
  }
  static void wait_for_steps(const stigmo::Run& run, int64 more = 1) {
    for (const int64 goal = run.steps_done() + more; run.steps_done() < goal;)
      std::this_thread::sleep_for(1ms);
  }

  Registry two{engine.name() + ',' + engine.name(), {.memory_limit = 64 << 20}};
  Engine& first = two.engine(0);
};

TEST_F(Fairness, AnObjectIsServedDuringEveryKindOfRun) {
  const PheromoneGrid idle = grid();
  const PheromoneGrid hexagons{
      two, {.table = NeighborTable::hexagonal(4, 4, Edges::box), .placement = Placement::on(first)}};
  const PheromoneGrid split{two, {.width = 8, .height = 8, .split = true}};
  std::vector<std::function<stigmo::Run()>> starts{
      [&] { return grid().run(endless); }, [&] { return hexagons.run(endless); },
      [&] { return split.run(endless); },
      [&] { return world({.placement = Placement::on(first)}).run(endless); },
      [&] { return world({.split = true}).run(endless); }};
  if (!is_simulated()) starts.emplace_back([&] { return grid(1024).run(endless); });
  for (float level = 1; const auto& start : starts) {
    const stigmo::Run run = start();
    wait_for_steps(run);
    idle.fill(++level);
    idle.run(3);
    EXPECT_THAT(idle.download().get().cells, Each(level));
    wait_for_steps(run);
    two.cancel_all();
    EXPECT_LT(run.get(), endless);
  }
}

TEST_F(Fairness, AnEarlierQueryIsNotHeldUpByALaterRunOfItsBatch) {
  const PheromoneGrid a = grid(), b = grid();
  Gate gate{first};
  b.fill(2);
  b.step();
  const auto answer = b.get({{1, 1}});
  const stigmo::Run run = a.run(endless);
  gate.open();
  EXPECT_THAT(answer.get(), ElementsAre(2));
  EXPECT_FALSE(run.ready());
}

TEST_F(Fairness, CopiesMovesVectorsAndOutOfMemoryDoNotWaitForAnotherObject) {
  const PheromoneGrid busy = grid(), busy_too = grid(4, 1), idle = grid();
  const stigmo::Run run = busy.run(endless), run_too = busy_too.run(endless);
  const Buffer<float, 2> there{two.engine(1), {4, 4}}, waits{two.engine(1), {4, 4}};
  const auto after_run = copy(busy.view(), waits.view());
  idle.fill(3);
  copy(idle.view(), there.view());
  EXPECT_THAT(there.download().get(), Each(3));

  const VectorSet vectors{two.engine(1), 4};
  const Buffer<float> point{two.engine(1), 4};
  vectors.add(point);
  idle.move_to(two.engine(1));
  EXPECT_EQ(idle.summary().get().sum, 48);
  EXPECT_FALSE(after_run.ready());

  run.cancel();
  after_run.get();
  point.fill(1);
  const auto distances = vectors.distances({1, 1, 1, 3});
  point.fill(9);
  EXPECT_THAT(distances.get(), ElementsAre(2));
  const Buffer<uint8> half{two.engine(1), 40 << 20};
  EXPECT_THROW((Buffer<uint8>{two.engine(1), 40 << 20}), OutOfMemory);
  EXPECT_FALSE(run_too.ready());
}

TEST_F(Fairness, MemoryIsFreedWhileOtherWorkWaitsForARun) {
  const PheromoneGrid busy = grid();
  const stigmo::Run run = busy.run(endless);
  const auto behind_run = busy.download();
  const uint64 before = first.memory().in_use;
  Buffer<uint8>{first, 1 << 20}.fill(1).get();
  while (first.memory().in_use > before) std::this_thread::sleep_for(1ms);
  EXPECT_FALSE(behind_run.ready());
}

TEST_F(Fairness, AnAllocationWaitsForTheRunOfADroppedObject) {
  if (is_simulated()) GTEST_SKIP() << "too large to interpret";
  grid(2048).run(24);
  EXPECT_NO_THROW((Buffer<uint8>{first, 48 << 20}));
}

TEST_F(Fairness, APlainSubmitIsABarrierAndOneWithAccessesIsNot) {
  const PheromoneGrid busy = grid(), idle = grid();
  const stigmo::Run run = busy.run(endless);
  const auto nothing = [](CudaStream, auto...) {};
  const Buffer<float> shared{first, 4};
  const auto after_run = first.submit(nothing, reads(shared), reads(busy));
  first.submit(nothing, reads(shared), writes(idle)).get();
  shared.download().get();
  const auto overwrite = shared.fill(1);
  const auto barrier = first.submit([] {});
  const auto after_barrier = idle.fill(1);
  wait_for_steps(run, 200);
  for (const auto& future : {after_run, overwrite, barrier, after_barrier}) EXPECT_FALSE(future.ready());
  run.cancel();
  after_barrier.get();
  EXPECT_TRUE(after_run.ready() && overwrite.ready() && barrier.ready());
}

TEST_F(Fairness, ACallableGetsTheCurrentCellsAndCannotFillWalls) {
  Walls walls{3, 2, std::vector<uint8>(6)};
  walls.cells[4] = 1;
  const PheromoneGrid walled{
      registry, {.table = NeighborTable::walled(walls, Edges::box), .placement = Placement::on(engine)}};
  const Buffer<float, 2> source{engine, {3, 2}};
  source.upload(ramp(6));
  walled.step();
  // A test has no kernel launch that works on every engine, so the engine copies between the addresses.
  const auto seen = engine.submit(
      [&](CudaStream, Span<const float, 2> from, Span<float, 2> cells) {
        executor_of(engine).with_device([&](detail::Device& device) {
          for (int64 y = 0; y < 2; ++y) {
            device.copy({detail::Space::device, &cells[{0, y}]}, {detail::Space::device, &from[{0, y}]},
                        {3 * sizeof(float)}, detail::Stream::compute);
          }
        });
        return cells.extent();
      },
      reads(source), writes(walled));
  EXPECT_THAT(walled.download().get().cells, ElementsAre(1, 2, 3, 4, 0, 6));
  EXPECT_EQ(seen.get(), (Extent{3, 2}));

  const auto fail = [](CudaStream, auto...) { throw InputError{"no"}; };
  EXPECT_THROW(engine.submit(fail, reads(source), writes(walled)).get(), InputError);
  EXPECT_THROW(walled.download().get(), InputError);
  EXPECT_EQ(source.download().get(), ramp(6));
  EXPECT_THAT([&] { first.submit(fail, reads(source)); },
              IsRefusedWith("another engine", first.info().label));
}

TEST_F(Fairness, AHigherPriorityGoesFirstAndGetsMoreButStarvesNone) {
  const PheromoneGrid low = grid(), middle = grid(), high = grid();
  low.set_priority(-1);
  high.set_priority(4);
  EXPECT_THAT([&] { high.set_priority(5); }, IsRefusedWith("from -4 to 4"));
  std::vector<uint64> order;
  const auto note = [&](const PheromoneGrid& noted) {
    return first.submit([&order, id = noted.id()](CudaStream, auto) { order.push_back(id); }, reads(noted));
  };
  // A task queues the three, so that they reach the engine together.
  first.submit([&] { std::ranges::for_each(std::array{low, middle, high}, note); }).get();
  first.synchronize();
  EXPECT_EQ(order.front(), high.id());

  const stigmo::Run slow = low.run(endless), fast = high.run(endless);
  for (int i = 0; i < 8; ++i) wait_for_steps(slow);
  two.cancel_all();
  EXPECT_GT(fast.get(), 2 * slow.get());
}

TEST_F(Fairness, AStreamOfNewObjectsDoesNotStarveARun) {
  const PheromoneGrid busy = grid();
  const stigmo::Run run = busy.run(endless);
  wait_for_steps(run);
  // Each task outlasts a slice and queues another for a new object, so the engine always has one that is
  // ready.
  std::atomic<bool> is_over{false};
  std::atomic<int> streams{2};
  const std::function<void()> queue_next = [&] {
    const auto work = [&](CudaStream, auto) {
      std::this_thread::sleep_for(2ms);
      is_over ? void(--streams) : queue_next();
    };
    first.submit(work, reads(grid()));
  };
  for (int i = 0; i < 2; ++i) queue_next();
  std::this_thread::sleep_for(50ms);
  wait_for_steps(run);
  is_over = true;
  while (streams > 0) std::this_thread::sleep_for(1ms);
  EXPECT_FALSE(run.ready());
}

TEST_F(Fairness, ASweepSharesItsEnginesWithARun) {
  const stigmo::Run run = grid().run(endless);
  const std::vector<std::string> small{"steps=2", "world.width=8", "world.height=8", "agents.mold.count=4"};
  EXPECT_EQ(
      run_sweep(two, {Model::load(STIGMO_SOURCE_DIR "/config/models/physarum.toml", small), {}, 40}).rows,
      40);
  EXPECT_FALSE(run.ready());
}

TEST_F(Fairness, AFullQueueRefusesATryAndStillTakesAnotherObjectsCalls) {
  const PheromoneGrid busy = grid(), idle = grid();
  first.synchronize();
  const stigmo::Run run = busy.run(endless);
  int64 accepted = 0;
  while (first.try_submit([](CudaStream, auto) {}, reads(busy))) ++accepted;
  EXPECT_EQ(accepted, 4095 + 16);
  EXPECT_FALSE(first.try_submit([] {}));
  for (int tick = 0; tick < 20; ++tick) {
    idle.deposit({{0, 0}}, 1);
    EXPECT_THAT(idle.get({{0, 0}}).get(), ElementsAre(tick + 1));
  }
  run.cancel();
  first.synchronize();
  EXPECT_EQ(first.try_submit([] { return 7; }).value().get(), 7);
}

TEST_F(Fairness, CancelAllEndsQueuedRunsAndSparesLaterOnes) {
  const PheromoneGrid a = grid(), b = grid(4, 1);
  const stigmo::Run running = a.run(endless), queued = a.run(endless), elsewhere = b.run(endless);
  wait_for_steps(running);
  two.cancel_all();
  EXPECT_EQ(a.run(100).get(), 100);
  EXPECT_GT(running.get(), 0);
  EXPECT_EQ(queued.get(), 0);
  EXPECT_LT(elsewhere.get(), endless);
}

TEST_F(Fairness, AStopEndsOnlyTheRunsThatNobodyCanSee) {
  grid().run(endless);
  const stigmo::Run held = grid().run(endless);
  const PheromoneGrid read = grid();
  read.fill(1);
  read.run(300);
  const auto cells = read.download();
  std::jthread stopper{[&] { two.stop(); }};
  while (first.activity().runs > 1) std::this_thread::sleep_for(1ms);
  wait_for_steps(held);
  held.cancel();
  EXPECT_THAT(cells.get().cells, Each(1));
}

TEST_F(Fairness, InterleavingChangesNoDigest) {
  const World alone = world({.placement = Placement::on(two.engine(1))});
  const int64 steps = is_simulated() ? 140 : 3000;
  alone.run(steps);
  const uint64 digest = alone.summary().get().digest;

  const PheromoneGrid other = grid();
  const std::vector<World> worlds{world({.placement = Placement::on(first)}),
                                  world({.placement = Placement::on(first)}), world({.split = true})};
  worlds[0].set_priority(2);
  std::vector<stigmo::Run> runs;
  runs.reserve(worlds.size());
  for (const World& each : worlds) runs.push_back(each.run(steps));
  while (!std::ranges::all_of(runs, &stigmo::Run::ready)) {
    other.run(5);
    other.summary().get();
  }
  for (const World& each : worlds) EXPECT_EQ(each.summary().get().digest, digest);
}

TEST_F(Fairness, BusyTimeMovesDuringARunAndIsChargedToItsObject) {
  const PheromoneGrid busy = grid(), idle = grid(8);
  const Buffer<float, 2> target{two.engine(1), {4, 4}};
  copy(busy.view(), target.view());  // after the trial that precedes the first copy between GPUs
  two.synchronize_all();
  const std::vector<ObjectInfo> before = two.objects();
  const double waiter_before = two.engine(1).activity().busy_seconds;
  const stigmo::Run run = busy.run(endless);
  const auto copied = copy(busy.view(), target.view());
  while (two.objects()[0].busy_seconds < before[0].busy_seconds + 0.1) std::this_thread::sleep_for(1ms);

  const EngineActivity activity = first.activity();
  EXPECT_GE(activity.busy_seconds, 0.1);
  EXPECT_GT(activity.load, 0);
  EXPECT_EQ(activity.runs, 1);
  EXPECT_EQ(two.engine(1).activity().busy_seconds, waiter_before);
  EXPECT_EQ(two.objects()[1].busy_seconds, before[1].busy_seconds);
  run.cancel();
  copied.get();
}

}  // namespace
}  // namespace stigmo::test

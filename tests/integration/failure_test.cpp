// Drivers and devices that fail.
#include <pthread.h>

#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/launch.hpp>
#include <stigmo/engine/when_all.hpp>
#include <thread>

#include "engines.hpp"
#include "integration_kernels.hpp"

namespace stigmo::test {
namespace {

/// Start, allocate, upload, step, copy, read, free and stop. Futures are dropped wherever a user might drop
/// them, so an error must find its way to the read. Returns whether all went well.
bool run_whole_lifecycle() {
  std::optional<Registry> registry;
  if (!survives([&] { registry.emplace("cuda"); })) return false;
  Engine &first = registry->engine(0), &second = registry->engine(1);
  const auto step_a_grid = [&] {
    EXPECT_EQ(stepped_pulse(*registry).download().get().cells, pulse_after_step());
  };
  const auto copy_and_compute = [&] {
    const HostBuffer<int32> host{first, 8};
    const Buffer<int32> here{first, 8}, there{second, 8};
    std::ranges::copy(counting(8), host.span().begin());
    copy(host.view(), here.view());
    launch(first, scale_and_add_kernel, here.extent(), 1, 1, here);
    copy(here.view(), there.view());
    launch(second, scale_and_add_kernel, there.extent(), 1, 1, there);
    copy(there.view(), here.view());
    copy(here.view(), host.view()).get();
    EXPECT_THAT(host.span(), testing::ElementsAreArray(counting(8, 3)));
  };
  const auto replay_a_graph = [&] {
    const PheromoneGrid grid{*registry, {.width = 1, .height = 1, .evaporation = 0.5F}};
    grid.fill(0x1p96F);
    for (int repeat = 0; repeat < 3; ++repeat) grid.run(32);
    EXPECT_THAT(grid.download().get().cells, testing::ElementsAre(1));
  };
  std::atomic<int> calls{0};
  int continuations = 0;
  const auto continue_after_chunks = [&] {
    const auto count = [&](const auto& future) {
      future.on_ready([&] { ++calls; });
      ++continuations;
      return future;
    };
    const PheromoneGrid grid{*registry, {.table = NeighborTable::hexagonal(2, 2, Edges::box), .split = true}};
    const Buffer<float> source{first, 1}, target{second, 1};
    const stigmo::Run run = count(grid.run(11));
    count(when_all(run, count(copy(source.view(), target.view())))).get();
  };
  const bool outcomes[] = {
      survives(step_a_grid),    survives(continue_after_chunks),         survives(copy_and_compute),
      survives(replay_a_graph), survives([&] { registry->free_all(); }), survives(step_a_grid)};
  registry->stop();
  EXPECT_EQ(calls, continuations);
  return std::ranges::count(outcomes, false) == 0;
}

struct Injection {
  const char* name;
  bool for_good;
  int code;
  bool peer_access;
};

class FailingCallSimulated : public testing::TestWithParam<Injection> {};

TEST_P(FailingCallSimulated, GivesAnErrorOrTheRightResultAndLeaksNothing) {
  STIGMO_NEEDS_SIMULATION();
  int failed_lifecycles = 0;
  for (long long n = 1; !HasFailure(); ++n) {
    SCOPED_TRACE("failing call " + std::to_string(n));
    const Simulation simulation;
    simulation.set("DEVICES", 2);
    simulation.set("PEER_ACCESS", GetParam().peer_access);
    simulation.set("FAIL_FOR_GOOD", GetParam().for_good);
    simulation.set("FAIL_CODE", GetParam().code);
    simulation.set("FAIL_CALL", n);
    const bool went_well = run_whole_lifecycle();
    failed_lifecycles += !went_well;
    if (simulation.count() >= n) continue;
    EXPECT_TRUE(went_well);
    break;
  }
  EXPECT_GT(failed_lifecycles, 20);
}

constexpr int unknown_error = 999, out_of_memory = 2;
INSTANTIATE_TEST_SUITE_P(, FailingCallSimulated,
                         testing::Values(Injection{"Once", false, unknown_error, true},
                                         Injection{"OnceForLackOfMemory", false, out_of_memory, false},
                                         Injection{"ForGood", true, unknown_error, true}),
                         [](const auto& test) { return test.param.name; });

using Fault = EnginesTest;

/// The second of five tasks on engine 0 writes to an address that is not mapped.
void fault_the_second_of_five_tasks() {
  Registry registry;
  Engine& victim = registry.engine(0);
  const Buffer<int32> values{victim, 8};
  std::vector<Future<void>> futures;
  const bool all_were_accepted = survives([&] {
    futures.push_back(values.fill(1));
    futures.push_back(launch(victim, write_through_kernel, {1}, reinterpret_cast<int32*>(256)));
    for (int i = 0; i < 3; ++i) futures.push_back(values.fill(2));
  });
  std::vector<Future<void>> elsewhere;
  for (std::size_t i = 1; i < registry.engine_count(); ++i) {
    survives([&] { elsewhere.push_back(registry.engine(i).submit([] {})); });
  }
  EXPECT_GE(futures.size(), all_were_accepted ? 5 : 2);
  EXPECT_THAT([&] { registry.synchronize_all(); }, ThrowsMessage<DeviceError>(HasSubstr("ILLEGAL_ADDRESS")));
  for (const Future<void>& future : futures) EXPECT_TRUE(future.ready());
  for (const Future<void>& future : elsewhere) EXPECT_TRUE(future.ready());
  for (std::size_t i = 1; i < futures.size(); ++i) EXPECT_THROW(futures[i].get(), DeviceError);
  EXPECT_THROW(values.download().get(), DeviceError);
  registry.stop();
}

TEST_F(Fault, CompletesEveryFutureAndLetsStopReturn) {
  if (engine(0).info().kind != EngineKind::cuda) GTEST_SKIP() << "only a GPU survives a wild write";
  registry.reset();
  expect_in_new_process([this] {
    fault_the_second_of_five_tasks();
    if (Simulation::available()) simulation.take_violations();  // the wild write
  });
}

using FaultSimulated = SimulatedTest;

TEST_F(FaultSimulated, ReachesACopyThatWasAlreadyIssuedAndSparesOtherDevices) {
  simulation.set("DEVICES", 3);
  Registry registry{"cuda"};
  const Buffer<int32> lost{registry.engine(0), 8}, kept{registry.engine(2), 8}, target{registry.engine(1), 8};
  kept.upload(counting(8));
  copy(lost.view(), target.view()).get();
  simulation.set("FAULT_LAUNCH", 1);
  freeze();
  launch(registry.engine(0), scale_and_add_kernel, lost.extent(), 1, 1, lost);
  const Future<void> copied = copy(lost.view(), target.view());
  thaw(registry);
  EXPECT_THROW(copied.get(), DeviceError);
  EXPECT_THROW(target.download().get(), DeviceError);
  EXPECT_EQ(kept.download().get(), counting(8));
}

TEST_F(FaultSimulated, ACopyThatIsSkippedLeavesItsSourceInOrder) {
  Registry registry{"cuda:0"};
  Engine& engine = registry.engine();
  const HostBuffer<int32> lost{engine, 8}, kept{engine, 8};
  const Buffer<int32> values{engine, 8};
  std::ranges::copy(counting(8), kept.span().begin());
  copy(kept.view(), values.view()).get();

  freeze();
  std::promise<void> queued;
  executor_of(engine).submit({{detail::writes(raw_view_of(lost.view()).lock())}},
                             [all_queued = queued.get_future().share()](detail::Device& /*device*/) {
                               all_queued.wait();
                               throw InputError{"a task went wrong"};
                             });
  launch(engine, scale_and_add_kernel, values.extent(), 1, 1, values);
  const Future<void> skipped = copy(values.view(), lost.view());
  const Future<void> copied = copy(values.view(), kept.view());
  queued.set_value();
  thaw(registry);
  EXPECT_THROW(skipped.get(), InputError);
  copied.get();
  EXPECT_THAT(kept.span(), testing::ElementsAreArray(counting(8, 2)));
}

TEST_F(FaultSimulated, ADeviceThatIsFullLeavesItsEnginesUsable) {
  simulation.set("MEMORY", 1 << 20);
  Registry registry{"cuda:0,cuda:0"};
  Buffer<uint8>{registry.engine(0), 512 << 10}.fill(0);
  const Buffer<uint8> large{registry.engine(1), 768 << 10};
  EXPECT_THROW((Buffer<uint8>{registry.engine(0), 512 << 10}), OutOfMemory);
  EXPECT_EQ(stepped_pulse(registry).download().get().cells, pulse_after_step());
}

/// The driver is opened once, so each of these tests needs a process of its own.
class UnfitDriverSimulated : public SimulatedTest {
 protected:
  template <class... Parts>
  void expect_no_gpu(const char* name, long long value, Parts... parts) {
    expect_in_new_process([&] {
      simulation.set(name, value);
      const auto cause = testing::AllOf(HasSubstr(parts)...);
      EXPECT_THAT([] { Registry{"cuda"}; },
                  ThrowsMessage<DeviceError>(AllOf(HasSubstr("no CUDA device"), cause)));
      const Registry fallback{"auto"};
      EXPECT_EQ(fallback.engine().info().kind, EngineKind::cpu);
      EXPECT_THAT(fallback.fallback_reason(), cause);
    });
  }
};

TEST_F(UnfitDriverSimulated, TheStubIsNamed) { expect_no_gpu("STUB", 1, "stub"); }
TEST_F(UnfitDriverSimulated, AnOldOneIsNamedWithBothVersions) {
  expect_no_gpu("VERSION", 11080, "CUDA 11.8", "made with CUDA 1");
}
TEST_F(UnfitDriverSimulated, OneThatSeesNoDeviceSaysSo) { expect_no_gpu("DEVICES", 0, "sees no device"); }

TEST_F(UnfitDriverSimulated, OneThatHangsAtTheStartIsLeftBehindAndCleansUpIfItEverWakes) {
  using namespace std::chrono_literals;
  CudaEngine::device_count();
  struct Hang {
    int call;
    const char* last_call;  ///< of the thread that was left behind
  };
  for (const Hang hang : {Hang{1, "cuDeviceGetCount"}, Hang{3, "cuDevicePrimaryCtxRelease"}}) {
    const long long before = simulation.count(hang.last_call);
    simulation.set("STALL_CALL", hang.call);
    EXPECT_THAT([] { CudaEngine(0, {.start_time_limit = 300ms}); },
                ThrowsMessage<DeviceError>(HasSubstr("time limit")));
    simulation.set("STALL_CALL", 0);
    while (simulation.count(hang.last_call) == before) std::this_thread::sleep_for(1ms);
  }
}

TEST_F(UnfitDriverSimulated, RefusedPtxIsNamedWithBothVersions) {
  constexpr int unsupported_ptx_version = 222;
  simulation.set("REFUSE_MODULES", unsupported_ptx_version);
  Registry registry{"cuda:0"};
  EXPECT_THAT(
      [&] { stepped_pulse(registry).download().get(); },
      ThrowsMessage<DeviceError>(AllOf(HasSubstr("UNSUPPORTED_PTX_VERSION"), HasSubstr("built with CUDA 1"),
                                       HasSubstr("the driver, for CUDA 1"))));
}

TEST(Starting, TheLongestTimeLimitIsNoLimit) {
  EXPECT_NO_THROW(CpuEngine(1, {.start_time_limit = std::chrono::milliseconds::max()}));
}

TEST(Starting, AContinuationThatGetsNoThreadThrowsAnErrorThatSaysSo) {
  expect_in_new_process([] {
    CpuEngine engine{1};
    std::promise<void> gate;
    const Future<void> held = engine.submit([opened = gate.get_future()] { opened.wait(); });
    pthread_attr_t usual, huge;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60);
    pthread_setattr_default_np(&huge);
    EXPECT_THAT([&] { held.on_ready([] {}); }, ThrowsMessage<Error>(HasSubstr("cannot start a thread")));
    pthread_setattr_default_np(&usual);
    gate.set_value();
  });
}

}  // namespace
}  // namespace stigmo::test

// Drivers and devices that fail.
#include <pthread.h>

#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/cuda_engine.hpp>
#include <stigmo/engine/launch.hpp>
#include <thread>

#include "engines.hpp"
#include "integration_kernels.hpp"
#include "split_call.hpp"

namespace stigmo::test {
namespace {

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

TEST_F(Fault, ASplitCallKeepsTheLeadersPartUntilEveryEngineRankHasEnded) {
  if (engine_count() < 2) GTEST_SKIP() << "needs several engines";
  const int32 last = static_cast<int32>(engine_count()) - 1;
  for (int32 failing = 0; failing < last; ++failing) {
    SCOPED_TRACE("failing engine rank " + std::to_string(failing));
    std::promise<void> gate;
    const std::shared_future<void> opened = gate.get_future();
    const QueuedCall call = call_on_every_engine(
        *registry, [=](const detail::EngineRank& engine_rank, detail::Device& /*device*/) {
          if (engine_rank.index() == failing) throw InputError{"a part went wrong"};
          if (engine_rank.index() == last) opened.wait();
        });
    EXPECT_FALSE(call.done.wait_for(std::chrono::milliseconds{100}));
    EXPECT_FALSE(call.leaders_part.expired());
    gate.set_value();
    EXPECT_THAT([&] { call.done.get(); }, ThrowsMessage<InputError>(HasSubstr("a part went wrong")));
    EXPECT_TRUE(call.leaders_part.expired());
  }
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

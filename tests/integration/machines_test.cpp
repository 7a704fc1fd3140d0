// GPUs and drivers that differ from the usual ones.
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/launch.hpp>

#include "engines.hpp"
#include "integration_kernels.hpp"

namespace stigmo::test {
namespace {

using detail::PeerCopies;

class PeerTrialSimulated : public SimulatedTest {
 protected:
  static bool data_arrives(Engine& from, Engine& to) {
    const Buffer<int32> source{from, 16}, target{to, 16};
    source.upload(counting(16));
    copy(source.view(), target.view());
    return target.download().get() == counting(16);
  }

  static PeerCopies trial(Engine& from, Engine& to) {
    return detail::peer_copies(executor_of(from), executor_of(to));
  }

  static uint64 digest_of_split_grid(const char* devices) {
    Registry registry{devices};
    const PheromoneGrid grid{registry, {.width = 4, .height = 48, .diffusion = 0.5F, .split = true}};
    for (int32 y = 0; y < 48; y += 5) grid.deposit({{1, y}}, 16.0F);
    grid.run(20);
    return grid.summary().get().digest;
  }
};

TEST_F(PeerTrialSimulated, ASplitGridIsRightWhereOpeningAPoolMakesItLoseCopies) {
  simulation.set("DEVICES", 3);
  simulation.set("OPENED_POOLS_LOSE_COPIES", 1);
  const uint64 expected = digest_of_split_grid("cpu");
  for (const char* devices : {"cuda:0,cuda:1", "cuda", "cuda:0,cuda:1,cuda:1"})
    EXPECT_EQ(digest_of_split_grid(devices), expected) << devices;
}

TEST_F(PeerTrialSimulated, ACopyStillArrivesAfterItsTargetHasBeenASource) {
  simulation.set("OPENED_POOLS_LOSE_COPIES", 1);
  Registry registry{"cuda"};
  for (int turn = 0; turn < 3; ++turn)
    EXPECT_TRUE(data_arrives(registry.engine(turn % 2), registry.engine(1 - turn % 2))) << turn;
  EXPECT_EQ(trial(registry.engine(0), registry.engine(1)), PeerCopies::failed_trial);
}

TEST_F(PeerTrialSimulated, AnEngineThatStartsLaterGetsItsOwnTrialAndChangesNoOtherPool) {
  simulation.set("DEVICES", 3);
  Registry first{"cuda:0,cuda:1"};
  EXPECT_EQ(trial(first.engine(0), first.engine(1)), PeerCopies::direct);
  EXPECT_EQ(simulation.count("cuMemPoolSetAccess"), 2);

  simulation.set("OPENED_POOLS_LOSE_COPIES", 1);
  Registry later{"cuda:1,cuda:2"};
  EXPECT_TRUE(data_arrives(first.engine(0), later.engine(0)));
  EXPECT_TRUE(data_arrives(first.engine(0), later.engine(1)));
  EXPECT_EQ(simulation.count("cuMemPoolSetAccess"), 2 + 2 * 2) << "each new pool opens to the two other GPUs";
}

TEST_F(PeerTrialSimulated, ASwitchSendsEveryCopyThroughTheHost) {
  expect_in_new_process([&] {
    setenv("STIGMO_PEER_COPIES", "0", 1);
    EXPECT_EQ(digest_of_split_grid("cuda"), digest_of_split_grid("cpu"));
    Registry registry{"cuda"};
    EXPECT_TRUE(data_arrives(registry.engine(0), registry.engine(1)));
    EXPECT_EQ(simulation.count("cuMemcpyPeerAsync") + simulation.count("cuMemPoolSetAccess"), 0);
    setenv("STIGMO_PEER_COPIES", "off", 1);
    EXPECT_THAT([&] { data_arrives(registry.engine(0), registry.engine(1)); },
                ThrowsMessage<InputError>(HasSubstr("should be 0 or 1")));
  });
}

using UnfitGpuSimulated = SimulatedTest;

TEST_F(UnfitGpuSimulated, OneThatIsTooOldIsSkippedAtTheStart) {
  simulation.set("FIRST_CAPABILITY", 61);
  Registry registry{"auto"};
  ASSERT_EQ(registry.engine_count(), 1);
  EXPECT_EQ(registry.engine().name(), "cuda:1");
  EXPECT_EQ(stepped_pulse(registry).download().get().cells, pulse_after_step());
  EXPECT_THAT([] { Registry{"cuda:0"}; },
              ThrowsMessage<DeviceError>(AllOf(HasSubstr("capability 6.1"), HasSubstr("below 7.0"))));
}

TEST_F(UnfitGpuSimulated, AV100WorksOrIsSkippedWithTheToolkitThatItNeeds) {
  simulation.set("DEVICES", 1);
  simulation.set("FIRST_CAPABILITY", 70);
  Registry registry{"auto"};
  EXPECT_EQ(stepped_pulse(registry).download().get().cells, pulse_after_step());
  if (registry.engine().info().kind == EngineKind::cuda) {
    EXPECT_LT(registry.engine().info().driver_version, 13000);
  } else {
    EXPECT_THAT(registry.fallback_reason(), AllOf(HasSubstr("capability 7.0"), HasSubstr("toolkit 12")));
  }
}

TEST_F(UnfitGpuSimulated, OneWhosePtxCannotBeCompiledIsSkippedAtTheStart) {
  simulation.set("DEVICES", 1);
  simulation.set("FIRST_CAPABILITY", 990);  // no build has a cubin for it
  for (const auto& [error, cause] : {std::pair{221, "libnvidia-ptxjitcompiler.so"},
                                     {222, "Update the driver"},
                                     {223, "CUDA_DISABLE_PTX_JIT"}}) {
    simulation.set("REFUSE_MODULES", error);
    const Registry registry{"auto"};
    EXPECT_EQ(registry.engine().info().kind, EngineKind::cpu);
    EXPECT_THAT(registry.fallback_reason(),
                AllOf(HasSubstr(cause), HasSubstr("990 in STIGMO_CUDA_ARCHITECTURES")));
  }
}

using DriverErrorSimulated = SimulatedTest;

TEST_F(DriverErrorSimulated, OnlyThoseThatNeedANewProcessEndTheEngine) {
  for (const int error : {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911, 1, 701, 801}) {
    Registry registry{"cuda:0"};
    simulation.set("REFUSE_MODULES", error);
    EXPECT_THROW(stepped_pulse(registry).download().get(), DeviceError) << error;
    simulation.set("REFUSE_MODULES", 0);
    EXPECT_EQ(survives([&] { stepped_pulse(registry).download().get(); }),
              error == 1 || error == 701 || error == 801)
        << error;
  }
}

class GraphSimulated : public SimulatedTest {
 protected:
  /// Five times over, one sequence clears the middle of four values and then adds 4 to all of them.
  static std::vector<int32> clear_and_add_repeatedly() {
    Registry registry{"cuda:0"};
    const Buffer<int32> values{registry.engine(), 4};
    const auto repeat = [data = values.pointer()](detail::Device& device) {
      device.repeat([&] {
        device.clear(data + 1, 2 * sizeof(int32));
        for (int i = 0; i < 4; ++i)
          device.launch(scale_and_add_kernel, {4}, 1, 1, Span<int32>{data, {4}, 4, 4});
      });
    };
    for (int i = 0; i < 5; ++i) executor_of(registry.engine()).submit({.uses_anything = true}, repeat);
    return values.download().get();
  }
};

TEST_F(GraphSimulated, MemoryFromAPoolIsClearedWithinOne) {
  EXPECT_THAT(clear_and_add_repeatedly(), testing::ElementsAre(20, 4, 4, 20));
  EXPECT_EQ(simulation.count("cuGraphLaunch"), 3);
}

TEST_F(GraphSimulated, WhereTheDriverRefusesOneKernelsAreLaunchedOneByOne) {
  constexpr int not_supported = 801;
  simulation.set("REFUSE_GRAPHS", not_supported);
  EXPECT_THAT(clear_and_add_repeatedly(), testing::ElementsAre(20, 4, 4, 20));
  EXPECT_EQ(simulation.count("cuGraphCreate"), 1);
}

}  // namespace
}  // namespace stigmo::test

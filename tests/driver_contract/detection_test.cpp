// The model can fail: each of these mistakes would go unnoticed on a real card, at least some of the time.
#include <set>

#include "raw_driver.hpp"

namespace stigmo::test {
namespace {

using testing::HasSubstr;

class SimulatedDriver : public DriverTest {
 protected:
  void SetUp() override {
    STIGMO_NEEDS_SIMULATION();
    simulation.set("DEVICES", 2);
    DriverTest::SetUp();
  }

  std::string violations_after_running() const {
    CU(CtxSynchronize)();
    return simulation.take_violations();
  }
};

TEST_F(SimulatedDriver, CatchesAWrongContext) {
  RawDevice first{0};
  const CUdeviceptr address = first.upload({0});
  const RawDevice second{1};
  EXPECT_NE(first.launch(first.stream, "add_value", {1, 1}, address, 1U, 1U), CUDA_SUCCESS);
  EXPECT_THAT(simulation.take_violations(), HasSubstr("wrong context"));
  EXPECT_NE(CU(EventRecord)(first.event, second.stream), CUDA_SUCCESS);
  EXPECT_THAT(simulation.take_violations(), HasSubstr("wrong context"));
}

TEST_F(SimulatedDriver, CatchesAnAccessOnePastTheEnd) {
  RawDevice gpu;
  const CUdeviceptr address = gpu.upload({1, 2, 3});
  EXPECT_NE(CU(MemsetD8Async)(address, 0, 13, gpu.stream), CUDA_SUCCESS);
  EXPECT_THAT(simulation.take_violations(), HasSubstr("out of bounds"));
  EXPECT_OK(gpu.launch(gpu.stream, "add_value", {1, 32}, address, 4U, 1U));
  EXPECT_THAT(violations_after_running(), HasSubstr("out of bounds: 4 bytes at offset 12"));
}

TEST_F(SimulatedDriver, CatchesAnAccessPastSharedMemory) {
  RawDevice gpu;
  EXPECT_OK(gpu.launch(gpu.stream, "reverse_block", {1, 3, 8}, gpu.upload({1, 2, 3}), true));
  EXPECT_THAT(violations_after_running(), HasSubstr("of 8 bytes of shared memory"));
}

TEST_F(SimulatedDriver, CatchesAMissingBarrierEvenWithinOneWarp) {
  for (const unsigned threads : {32, 64}) {
    RawDevice gpu{threads == 64};
    const CUdeviceptr address = gpu.upload(std::vector<uint32>(threads));
    EXPECT_OK(gpu.launch(gpu.stream, "reverse_block", {1, threads, 4 * threads}, address, false));
    EXPECT_THAT(violations_after_running(), HasSubstr("race in shared memory"));
  }
}

TEST_F(SimulatedDriver, CatchesARaceBetweenBlocks) {
  RawDevice gpu;
  EXPECT_OK(gpu.launch(gpu.stream, "count_threads", {2, 32}, gpu.upload({0}), false));
  EXPECT_THAT(violations_after_running(), HasSubstr("of another block"));
}

TEST_F(SimulatedDriver, CatchesAMissingEventWaitInWhicheverOrderTheStreamsRun) {
  std::set<std::string> reports;
  for (int seed = 0; seed < 16; ++seed) {
    RawDevice gpu;
    const CUdeviceptr address = gpu.upload({0});
    simulation.set("SEED", seed);
    simulation.set("DROP_WAIT", 1);
    EXPECT_OK(gpu.launch(gpu.other_stream, "add_value", {1, 1}, address, 1U, 1U));
    EXPECT_OK(CU(EventRecord)(gpu.event, gpu.other_stream));
    EXPECT_OK(CU(StreamWaitEvent)(gpu.stream, gpu.event, 0));
    EXPECT_OK(CU(MemsetD32Async)(address, 5, 1, gpu.stream));
    EXPECT_THAT(*reports.insert(violations_after_running()).first, HasSubstr("race between streams"));
  }
  EXPECT_EQ(reports.size(), 2) << "each stream should have been the later one";
}

TEST_F(SimulatedDriver, LetsStreamsWriteNeighboringBytes) {
  RawDevice gpu;
  const CUdeviceptr address = gpu.upload({0});
  EXPECT_OK(CU(MemsetD8Async)(address, 1, 1, gpu.other_stream));
  EXPECT_OK(CU(MemsetD8Async)(address + 1, 2, 3, gpu.stream));
  EXPECT_EQ(violations_after_running(), "");
}

TEST_F(SimulatedDriver, CatchesAWaitOnAnEventThatWasNeverRecorded) {
  const RawDevice gpu;
  EXPECT_OK(CU(StreamWaitEvent)(gpu.stream, gpu.event, 0));
  EXPECT_THAT(simulation.take_violations(), HasSubstr("never recorded"));
}

TEST_F(SimulatedDriver, CatchesAUseAfterFree) {
  const RawDevice gpu;
  const CUdeviceptr address = gpu.allocate(4);
  EXPECT_OK(CU(MemFreeAsync)(address, gpu.stream));
  EXPECT_OK(gpu.launch(gpu.stream, "add_value", {1, 1}, address, 1U, 1U));
  EXPECT_THAT(violations_after_running(), HasSubstr("use after free"));
}

TEST_F(SimulatedDriver, CatchesPinnedMemoryFreedUnderACopy) {
  RawDevice gpu;
  void* pinned = nullptr;
  EXPECT_OK(CU(MemHostAlloc)(&pinned, 4, 0));
  EXPECT_OK(CU(MemcpyDtoHAsync)(pinned, gpu.upload({1}), 4, gpu.stream));
  EXPECT_OK(CU(MemFreeHost)(pinned));
  EXPECT_THAT(violations_after_running(), HasSubstr("use after free"));
}

TEST_F(SimulatedDriver, PoisonsNewMemory) {
  const RawDevice gpu;
  const CUdeviceptr address = gpu.allocate(8);
  EXPECT_THAT(gpu.download<float>(address, 2), testing::Each(testing::IsNan()));
  EXPECT_OK(CU(MemFreeAsync)(address, gpu.stream));
}

TEST_F(SimulatedDriver, OpensAPoolToAPeerOnlyWhenThePoolIsToldTo) {
  RawDevice owner{0};
  const CUdeviceptr address = owner.upload({1});
  const RawDevice peer{1};
  EXPECT_OK(CU(CtxEnablePeerAccess)(owner.context, 0));
  CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 1}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  for (const bool open : {true, false}) {
    if (!open) access.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    EXPECT_OK(CU(MemPoolSetAccess)(owner.pool, &access, 1));
    EXPECT_OK(peer.launch(peer.stream, "add_value", {1, 1}, address, 1U, 1U));
    EXPECT_EQ(violations_after_running().find("without peer access") == std::string::npos, open);
  }
}

TEST_F(SimulatedDriver, CatchesALeak) {
  RawDevice{}.allocate(4);
  EXPECT_THAT(simulation.take_violations(), HasSubstr("leak: a device allocation"));
}

TEST_F(SimulatedDriver, FailsAProcessThatSwallowsAnErrorOrEndsWithALeak) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  CUcontext context = nullptr;
  EXPECT_EXIT((CU(CtxSynchronize)(), std::exit(0)), testing::ExitedWithCode(70), "none is current");
  EXPECT_EXIT((CU(DevicePrimaryCtxRetain)(&context, 0), std::exit(0)), testing::ExitedWithCode(70),
              "leak: the context");
}

}  // namespace
}  // namespace stigmo::test

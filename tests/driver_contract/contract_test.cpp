// What the real driver does, and the model therefore must. These tests run on both.
#include <bit>
#include <cmath>
#include <numeric>
#include <random>
#include <thread>

#include "arithmetic.hpp"
#include "raw_driver.hpp"

namespace stigmo::test {
namespace {

using testing::ElementsAre;

class Driver : public DriverTest {
 protected:
  /// For misuse that the real driver answers with a code, and the model with that code and a violation.
  void expect_refusal(CUresult result, CUresult expected) const {
    EXPECT_EQ(result, expected);
    if (Simulation::available()) {
      EXPECT_NE(simulation.take_violations(), "");
    }
  }

  static cuuint64_t pool_attribute(const RawDevice& gpu, CUmemPool_attribute attribute) {
    cuuint64_t value = 0;
    EXPECT_OK(CU(MemPoolGetAttribute)(gpu.pool, attribute, &value));
    return value;
  }
};

TEST_F(Driver, ComputesWhatTheHostDoes) {
  constexpr std::size_t count = 4096;
  std::mt19937_64 random{1};
  std::vector<uint64> in(2 * count), expected(count * arithmetic_results);
  for (uint64& value : in) value = static_cast<int64>(random()) >> (random() % 4 ? 0 : random() % 64);
  RawDevice gpu;
  const CUdeviceptr out = gpu.upload(expected);
  EXPECT_OK(gpu.launch(gpu.stream, "run_arithmetic", {count / 128, 128}, gpu.upload(in), out));
  const std::vector<uint64> actual = gpu.download<uint64>(out, expected.size());
  for (std::size_t i = 0; i < count; ++i)
    arithmetic(in[2 * i], in[2 * i + 1], &expected[i * arithmetic_results]);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i], expected[i])
        << "result " << i % arithmetic_results << " of input " << i / arithmetic_results;
  }
}

std::vector<uint32> expected_intrinsics(const std::vector<uint32>& in, uint32 thread) {
  const uint32 lane = thread % 32, a = in[thread];
  const uint32* warp = &in[thread - lane];
  uint32 odd = 0, alike = 0, reversed = 0;
  for (uint32 i = 0; i < 32; ++i) {
    odd |= (warp[i] & 1) << i;
    alike |= uint32{(a & 1) && (warp[i] & 7) == (a & 7)} << i;
    reversed |= (a >> i & 1) << (31 - i);
  }
  auto x = static_cast<float>(static_cast<int32>(a));
  if (std::abs(double{x}) > std::abs(static_cast<double>(static_cast<int32>(a)))) x = std::nextafter(x, 0.0F);
  return {warp[lane < 3 ? lane : lane - 3],
          warp[lane % 8 == 7 ? lane : lane + 1],
          warp[lane ^ 5],
          warp[(lane & 16) | (a & 15)],
          odd,
          alike,
          static_cast<uint32>(std::count_if(in.begin(), in.end(), [](uint32 v) { return v & 1; })),
          static_cast<uint32>(std::popcount(a) + 64 * std::countl_zero(a >> 9)),
          reversed,
          a >> 24 | (~a >> 24) << 8 | (a & 0xff) << 16 | ~a << 24,
          static_cast<uint32>(uint64{a} * a >> 32) + (a >> 31),
          a >> 12 | ~a << 20,
          detail::bits_of(x),
          static_cast<uint32>(static_cast<int32>(std::clamp<double>(x * 4, INT32_MIN, INT32_MAX))),
          detail::bits_of(x),
          detail::bits_of(std::nextafter(x, INFINITY))};
}

TEST_F(Driver, ShufflesVotesAndRoundsAsDocumented) {
  std::vector<uint32> in(64);
  std::generate(in.begin(), in.end(), std::mt19937{2});
  RawDevice gpu;
  const CUdeviceptr out = gpu.upload(std::vector<uint32>(64 * 16));
  EXPECT_OK(gpu.launch(gpu.stream, "run_intrinsics", {1, 64}, gpu.upload(in), out));
  for (uint32 thread = 0; thread < 64; ++thread) {
    ASSERT_EQ(gpu.download(out + thread * 64, 16), expected_intrinsics(in, thread)) << "thread " << thread;
  }
}

TEST_F(Driver, SharesMemoryWithinABlockAndAddsAtomicallyAcrossBlocks) {
  std::vector<uint32> values(100);
  std::iota(values.begin(), values.end(), 0);
  RawDevice gpu;
  const CUdeviceptr reversed = gpu.upload(values), total = gpu.upload({0});
  EXPECT_OK(gpu.launch(gpu.stream, "reverse_block", {1, 100, 400}, reversed, true));
  EXPECT_OK(gpu.launch(gpu.stream, "count_threads", {7, 70}, total, true));
  EXPECT_EQ(gpu.download(reversed, 100), std::vector(values.rbegin(), values.rend()));
  EXPECT_THAT(gpu.download(total, 1), ElementsAre(490));
}

TEST_F(Driver, TakesArgumentsAndPageableMemoryBeforeTheCallReturns) {
  RawDevice gpu;
  const CUdeviceptr address = gpu.upload({0});
  uint32 value = 100;
  EXPECT_OK(CU(MemcpyHtoDAsync)(address, &value, sizeof value, gpu.stream));
  for (value = 1; value <= 2; ++value)
    EXPECT_OK(gpu.launch(gpu.stream, "add_value", {1, 32}, address, 1U, value));
  EXPECT_THAT(gpu.download(address, 1), ElementsAre(103));
}

TEST_F(Driver, OrdersStreamsByAnEventThatMayBeDestroyedAtOnce) {
  RawDevice gpu;
  const CUdeviceptr address = gpu.upload({1});
  CUevent event = nullptr;
  EXPECT_OK(CU(EventCreate)(&event, CU_EVENT_DEFAULT));
  EXPECT_OK(gpu.launch(gpu.other_stream, "add_value", {1, 32}, address, 1U, 2U));
  EXPECT_OK(CU(EventRecord)(event, gpu.other_stream));
  EXPECT_OK(CU(StreamWaitEvent)(gpu.stream, event, 0));
  EXPECT_OK(CU(EventDestroy)(event));
  EXPECT_THAT(gpu.download(address, 1), ElementsAre(3));
}

TEST_F(Driver, FinishesWorkUnderPollingAloneAndCountsAnUnrecordedEventAsComplete) {
  RawDevice gpu;
  EXPECT_OK(CU(EventQuery)(gpu.event));
  void* pinned = nullptr;
  EXPECT_OK(CU(MemHostAlloc)(&pinned, 4, CU_MEMHOSTALLOC_PORTABLE));
  EXPECT_OK(CU(MemcpyDtoHAsync)(pinned, gpu.upload({7}), 4, gpu.stream));
  EXPECT_OK(CU(EventRecord)(gpu.event, gpu.stream));
  while (CU(EventQuery)(gpu.event) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
  EXPECT_EQ(*static_cast<uint32*>(pinned), 7);
  std::thread{[&] { EXPECT_OK(CU(MemFreeHost)(pinned)); }}.join();  // needs no context
}

TEST_F(Driver, ReplaysAGraphThatMayBeDestroyedInFlight) {
  RawDevice gpu;
  CUdeviceptr address = 0;  // a memset node is documented not to work on memory from a pool
  EXPECT_OK(CU(MemAlloc)(&address, 2 * sizeof(uint32)));
  EXPECT_OK(CU(MemsetD32Async)(address, 0, 2, gpu.stream));
  uint32 count = 2, addend = 5;
  void* parameters[] = {&address, &count, &addend};
  const CUDA_MEMSET_NODE_PARAMS fill{address, 0, 1, sizeof(uint32), 1, 1};
  const CUDA_KERNEL_NODE_PARAMS add{gpu.kernel("add_value"), 1, 1, 1, 32, 1, 1, 0, parameters};
  CUgraph graph = nullptr;
  CUgraphNode first = nullptr, second = nullptr;
  CUgraphExec executable = nullptr;
  EXPECT_OK(CU(GraphCreate)(&graph, 0));
  EXPECT_OK(CU(GraphAddMemsetNode)(&first, graph, nullptr, 0, &fill, gpu.context));
  EXPECT_OK(CU(GraphAddKernelNode)(&second, graph, &first, 1, &add));
  addend = 0;
  EXPECT_OK(CU(GraphInstantiateWithFlags)(&executable, graph, 0));
  EXPECT_OK(CU(GraphDestroy)(graph));
  for (int i = 0; i < 3; ++i) EXPECT_OK(CU(GraphLaunch)(executable, gpu.stream));
  EXPECT_OK(CU(GraphExecDestroy)(executable));
  EXPECT_THAT(gpu.download(address, 2), ElementsAre(6, 15));
  EXPECT_OK(CU(MemFree)(address));
}

TEST_F(Driver, CopiesABoxBetweenPitches) {
  RawDevice gpu;
  std::vector<uint8> cube(27), box(8);
  std::iota(cube.begin(), cube.end(), 0);
  const CUDA_MEMCPY3D corner{.srcXInBytes = 1,
                             .srcY = 1,
                             .srcZ = 1,
                             .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = gpu.upload(cube),
                             .srcPitch = 3,
                             .srcHeight = 3,
                             .dstMemoryType = CU_MEMORYTYPE_HOST,
                             .dstHost = box.data(),
                             .dstPitch = 2,
                             .dstHeight = 2,
                             .WidthInBytes = 2,
                             .Height = 2,
                             .Depth = 2};
  EXPECT_OK(CU(Memcpy3DAsync)(&corner, gpu.stream));
  EXPECT_THAT(box, ElementsAre(13, 14, 16, 17, 22, 23, 25, 26));
}

TEST_F(Driver, ShrinksAPoolAtEachSynchronizeUnlessItsThresholdIsRaised) {
  RawDevice gpu;
  for (cuuint64_t threshold : {cuuint64_t{0}, ~cuuint64_t{0}}) {
    EXPECT_OK(CU(MemPoolSetAttribute)(gpu.pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold));
    const CUdeviceptr address = gpu.allocate(1 << 20);
    EXPECT_EQ(pool_attribute(gpu, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 1 << 20);
    EXPECT_OK(CU(MemFreeAsync)(address, gpu.stream));
    EXPECT_EQ(pool_attribute(gpu, CU_MEMPOOL_ATTR_USED_MEM_CURRENT), 0);
    EXPECT_OK(CU(StreamSynchronize)(gpu.stream));
    EXPECT_EQ(pool_attribute(gpu, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT) >= 1 << 20, threshold > 0);
  }
  EXPECT_OK(CU(MemPoolTrimTo)(gpu.pool, 0));
  EXPECT_EQ(pool_attribute(gpu, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT), 0);
}

TEST_F(Driver, StaysUsableAfterRunningOutOfMemory) {
  RawDevice gpu;
  CUdeviceptr address = 0;
  EXPECT_EQ(CU(MemAllocFromPoolAsync)(&address, std::size_t{1} << 42, gpu.pool, gpu.stream),
            CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_THAT(gpu.download(gpu.upload({5}), 1), ElementsAre(5));
}

TEST_F(Driver, KeepsAContextStackForEachThread) {
  RawDevice gpu;
  std::thread{[&] {
    CUcontext current = gpu.context;
    CUstream stream = nullptr;
    EXPECT_OK(CU(CtxGetCurrent)(&current));
    EXPECT_EQ(current, nullptr);
    expect_refusal(CU(StreamCreate)(&stream, CU_STREAM_NON_BLOCKING), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_OK(CU(CtxPushCurrent)(gpu.context));
    EXPECT_OK(CU(CtxPopCurrent)(&current));
    EXPECT_EQ(current, gpu.context);
  }}.join();
}

TEST_F(Driver, RefusesALaunchBeyondItsLimits) {
  RawDevice gpu;
  const CUdeviceptr address = gpu.upload({0});
  constexpr int large = 60 << 10;
  for (const RawDevice::Shape shape : {RawDevice::Shape{0, 1, 4}, {1, 1025, 4}, {1, 1, large}}) {
    expect_refusal(gpu.launch(gpu.stream, "reverse_block", shape, address, true), CUDA_ERROR_INVALID_VALUE);
  }
  EXPECT_OK(CU(FuncSetAttribute)(gpu.kernel("reverse_block"), CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 large));
  EXPECT_OK(gpu.launch(gpu.stream, "reverse_block", {1, 1, large}, address, true));
}

TEST_F(Driver, TellsWhyItRefusesAModuleOrAName) {
  RawDevice gpu;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  const std::string rest = "\n.target sm_75\n.address_size 64\n.visible .entry k() {\n";
  EXPECT_EQ(CU(ModuleLoadData)(&module, (".version 99.0" + rest + "ret;\n}\n").c_str()),
            CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
  expect_refusal(CU(ModuleLoadData)(&module, (".version 8.0" + rest + "dance;\n}\n").c_str()),
                 CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(CU(ModuleLoadData)(&module, "no code at all"), CUDA_ERROR_INVALID_IMAGE);
  EXPECT_EQ(CU(ModuleGetFunction)(&function, gpu.module, "missing"), CUDA_ERROR_NOT_FOUND);
  EXPECT_EQ(driver_function("cuMissing"), nullptr);
}

TEST_F(Driver, KeepsFailingAfterAnIllegalAddress) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fault = [] {
    RawDevice gpu;
    CUevent event = nullptr;
    const bool sticks =
        gpu.launch(gpu.stream, "add_value", {1, 1}, CUdeviceptr{256}, 1U, 1U) == CUDA_SUCCESS &&
        CU(StreamSynchronize)(gpu.stream) == CUDA_ERROR_ILLEGAL_ADDRESS &&
        CU(StreamQuery)(gpu.other_stream) == CUDA_ERROR_ILLEGAL_ADDRESS &&
        CU(EventCreate)(&event, 0) == CUDA_ERROR_ILLEGAL_ADDRESS;
    std::_Exit(sticks ? 0 : 1);
  };
  EXPECT_EXIT(fault(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace stigmo::test

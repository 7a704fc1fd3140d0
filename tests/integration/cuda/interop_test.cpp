// Engines beside other CUDA code in the process.
#include <stigmo/engine/launch.hpp>
#include <stigmo/engine/module.hpp>
#include <thread>

#include "integration/engines.hpp"
#include "integration/integration_kernels.hpp"
#include "support/driver_functions.hpp"

namespace stigmo::test {
namespace {

/// Adds its third argument to as many values as its second says.
constexpr char add_in_ptx[] = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .entry add(.param .u64 values, .param .u32 count, .param .u32 addend) {
  .reg .pred past;
  .reg .b32 i, n, a, v;
  .reg .b64 p;
  ld.param.u64 p, [values];
  ld.param.u32 n, [count];
  ld.param.u32 a, [addend];
  mov.u32 i, %tid.x;
  setp.ge.u32 past, i, n;
  @past ret;
  mad.wide.u32 p, i, 4, p;
  ld.u32 v, [p];
  add.u32 v, v, a;
  st.u32 [p], v;
  ret;
})";

/// Stands in for another library: holds the last engine's context, and a stream of its own there.
class Interop : public EnginesTest {
 protected:
  void SetUp() override {
    EnginesTest::SetUp();
    if (IsSkipped()) return;
    if (last().info().kind != EngineKind::cuda) GTEST_SKIP() << "needs a GPU";
    ordinal = last().info().ordinal;
    EXPECT_OK(CU(DevicePrimaryCtxRetain)(&context, ordinal));
    EXPECT_OK(CU(CtxSetCurrent)(context));
    EXPECT_OK(CU(StreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
  }

  void TearDown() override {
    if (!context) return;
    EXPECT_OK(CU(StreamDestroy)(stream));
    EXPECT_OK(CU(CtxSetCurrent)(nullptr));
    EXPECT_OK(CU(DevicePrimaryCtxRelease)(ordinal));
  }

  Engine& last() const { return engine(engine_count() - 1); }
  static CUdeviceptr address_of(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

  int ordinal = 0;
  CUcontext context = nullptr;
  CUstream stream = nullptr;
};

void call_everything(Registry& registry) {
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    Engine& engine = registry.engine(i);
    const PheromoneGrid grid = stepped_pulse(registry);
    const Buffer<float, 2> values{engine, {4, 3}};
    const HostBuffer<float, 2> host{engine, {4, 3}};
    copy(grid.view(), values.view());
    copy(values.view(), host.view()).get();
    EXPECT_THAT(host.span(), testing::ElementsAreArray(pulse_after_step()));
    EXPECT_GT(engine.memory().in_use, 0);
    engine.trim();
  }
  registry.synchronize_all();
  registry.free_all();
}

TEST_F(Interop, EveryCallLeavesTheCallersContextAsItWas) {
  for (CUcontext own : {CUcontext{}, context}) {
    std::thread{[&] {
      CUcontext current = nullptr;
      EXPECT_OK(CU(CtxSetCurrent)(own));
      call_everything(*registry);
      registry.emplace();
      EXPECT_OK(CU(CtxGetCurrent)(&current));
      EXPECT_EQ(current, own);
    }}.join();
  }
}

TEST_F(Interop, AForeignStreamWorksOnABufferBetweenTwoKernels) {
  const Buffer<int32> values{last(), 4};
  launch(last(), scale_and_add_kernel, values.extent(), 0, 1, values);
  last().order_before(stream);
  EXPECT_OK(CU(MemsetD32Async)(address_of(values.pointer()), 5, 2, stream));
  last().order_after(stream);
  launch(last(), scale_and_add_kernel, values.extent(), 10, 0, values);
  EXPECT_THAT(values.download().get(), testing::ElementsAre(50, 50, 10, 10));
}

TEST_F(Interop, ATaskPutsItsOwnWorkOnTheEnginesStreamAfterAPinnedUpload) {
  const HostBuffer<int32> host{last(), 4};
  const Buffer<int32> values{last(), 4};
  std::ranges::fill(host.span(), 1);
  copy(host.view(), values.view());
  last().submit([address = address_of(values.pointer())](CudaStream own) {
    EXPECT_OK(CU(MemsetD32Async)(address, 5, 2, own));
  });
  copy(values.view(), host.view()).get();
  EXPECT_THAT(host.span(), testing::ElementsAre(5, 5, 1, 1));
}

TEST_F(Interop, ForeignMemoryIsBorrowedAndHostMemoryRefused) {
  CUdeviceptr foreign = 0;
  EXPECT_OK(CU(MemAlloc)(&foreign, 4 * sizeof(int32)));
  Buffer<int32>::borrow(last(), reinterpret_cast<int32*>(foreign), {4}).upload(counting(4));
  last().order_before(stream);
  std::vector<int32> read(4);
  EXPECT_OK(CU(MemcpyDtoHAsync)(read.data(), foreign, 4 * sizeof(int32), stream));
  EXPECT_EQ(read, counting(4));
  EXPECT_THROW(Buffer<int32>::borrow(last(), read.data(), {4}), InputError);
  EXPECT_OK(CU(MemFree)(foreign));
}

TEST_F(Interop, AReadyMadeModuleRunsThoughItIsDroppedAtOnce) {
  const Buffer<int32> values{last(), 20};
  values.upload(counting(20));
  Module{last(), add_in_ptx}.launch("add", {{1}, {32}}, values, 20, 100);
  EXPECT_EQ(values.download().get(), counting(20, 101));
}

TEST_F(Interop, AModulesKernelGetsDynamicSharedMemoryBesideItsStaticMemory) {
  const Module module{last(), R"(
.version 8.0
.target sm_75
.address_size 64
.visible .entry relay(.param .u64 values) {
  .shared .align 4 .b8 fixed[4096];
  .reg .b32 v;
  .reg .b64 p;
  ld.param.u64 p, [values];
  st.volatile.shared.u32 [fixed+4092], 7;
  ld.volatile.shared.u32 v, [fixed+4092];
  st.u32 [p], v;
  ret;
})"};
  const Buffer<int32> values{last(), 1};
  module.launch("relay", {{1}, {1}, 46 << 10}, values).get();
  EXPECT_EQ(values.download().get(), std::vector{7});
}

TEST_F(Interop, AModuleRefusesWrongNamesAndArgumentsAndEndsAtFreeAll) {
  const Buffer<int32> values{last(), 1};
  const Module module{last(), add_in_ptx};
  const auto refusal = [](const char* part) { return ThrowsMessage<InputError>(HasSubstr(part)); };
  EXPECT_THAT([&] { Module(last(), "not code"); }, refusal("INVALID_IMAGE"));
  EXPECT_THAT([&] { module.launch("subtract", {{1}, {1}}).get(); }, refusal("subtract"));
  if (last().info().driver_version >= 12040) {
    EXPECT_THAT([&] { module.launch("add", {{1}, {1}}, values, 1).get(); }, refusal("takes 3 arguments"));
  }
  registry->free_all();
  EXPECT_THROW(module.launch("add", {{1}, {1}}, nullptr, 0, 0), StateError);
}

}  // namespace
}  // namespace stigmo::test

#pragma once

#include <gmock/gmock.h>

#include <stigmo/kernels/detail/program.hpp>
#include <vector>

#include "support/driver_functions.hpp"

namespace stigmo::detail {
extern const GpuCode contract_code;
}

namespace stigmo::test {

inline const char* contract_ptx() {
  return static_cast<const char*>(detail::contract_code.images[detail::contract_code.image_count - 1].bytes);
}

/// A device's primary context, made current, with two streams, an event, a pool and the test kernels.
struct RawDevice {
  explicit RawDevice(int device = 0) : ordinal{device} {
    EXPECT_OK(CU(DevicePrimaryCtxRetain)(&context, ordinal));
    EXPECT_OK(CU(CtxSetCurrent)(context));
    EXPECT_OK(CU(StreamCreate)(&stream, CU_STREAM_NON_BLOCKING));
    EXPECT_OK(CU(StreamCreate)(&other_stream, CU_STREAM_NON_BLOCKING));
    EXPECT_OK(CU(EventCreate)(&event, CU_EVENT_DISABLE_TIMING));
    const CUmemPoolProps properties{.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                    .location = {CU_MEM_LOCATION_TYPE_DEVICE, ordinal}};
    EXPECT_OK(CU(MemPoolCreate)(&pool, &properties));
    EXPECT_OK(CU(ModuleLoadData)(&module, contract_ptx()));
  }

  RawDevice(const RawDevice&) = delete;
  RawDevice& operator=(const RawDevice&) = delete;

  /// Ignores errors, since the test may have faulted the device.
  ~RawDevice() {
    CU(CtxSetCurrent)(context);
    CU(CtxSynchronize)();
    for (const CUdeviceptr address : uploads) CU(MemFreeAsync)(address, stream);
    CU(StreamSynchronize)(stream);
    CU(ModuleUnload)(module);
    CU(MemPoolDestroy)(pool);
    CU(EventDestroy)(event);
    CU(StreamDestroy)(other_stream);
    CU(StreamDestroy)(stream);
    CU(CtxSetCurrent)(nullptr);
    CU(DevicePrimaryCtxRelease)(ordinal);
  }

  CUdeviceptr allocate(std::size_t bytes) const {
    CUdeviceptr address = 0;
    EXPECT_OK(CU(MemAllocFromPoolAsync)(&address, bytes, pool, stream));
    return address;
  }

  /// The memory is ready for any stream, and is freed with the device.
  template <class T = uint32>
  CUdeviceptr upload(const std::vector<T>& values) {
    const CUdeviceptr address = uploads.emplace_back(allocate(values.size() * sizeof(T)));
    EXPECT_OK(CU(MemcpyHtoDAsync)(address, values.data(), values.size() * sizeof(T), stream));
    EXPECT_OK(CU(StreamSynchronize)(stream));
    return address;
  }

  template <class T = uint32>
  std::vector<T> download(CUdeviceptr address, std::size_t count) const {
    std::vector<T> values(count);
    EXPECT_OK(CU(MemcpyDtoHAsync)(values.data(), address, count * sizeof(T), stream));
    return values;
  }

  CUfunction kernel(const char* name) const {
    CUfunction function = nullptr;
    EXPECT_OK(CU(ModuleGetFunction)(&function, module, name));
    return function;
  }

  struct Shape {
    unsigned blocks, threads, shared_bytes = 0;
  };

  template <class... Arguments>
  CUresult launch(CUstream on, const char* name, Shape shape, Arguments... arguments) const {
    void* parameters[] = {&arguments...};
    return CU(LaunchKernel)(kernel(name), shape.blocks, 1, 1, shape.threads, 1, 1, shape.shared_bytes, on,
                            parameters, nullptr);
  }

  int ordinal;
  CUcontext context = nullptr;
  CUstream stream = nullptr, other_stream = nullptr;
  CUevent event = nullptr;
  CUmemoryPool pool = nullptr;
  CUmodule module = nullptr;
  std::vector<CUdeviceptr> uploads;
};

class DriverTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!driver_library() || CU(Init) == nullptr || CU(Init)(0) != CUDA_SUCCESS)
      GTEST_SKIP() << "needs a GPU";
  }

  Simulation simulation;
};

}  // namespace stigmo::test

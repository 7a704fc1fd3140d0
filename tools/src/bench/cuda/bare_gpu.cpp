#include <cuda.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <stigmo/engine/error.hpp>

#include "bench/bare_device.hpp"

namespace stigmo::bench {
namespace {

/// From the driver that an engine has opened already.
void* find_in_driver(const char* name) {
  const char* const named = std::getenv("STIGMO_CUDA_DRIVER");
  void* const library = dlopen(named && *named ? named : "libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  void* const find = library ? dlsym(library, "cuGetProcAddress_v2") : nullptr;
  void* function = nullptr;
  if (find) reinterpret_cast<decltype(&cuGetProcAddress)>(find)(name, &function, 12000, 0, nullptr);
  if (!function) throw DeviceError{fmt::format("the CUDA driver has no {}", name)};
  return function;
}

void check_raw(const char* name, CUresult result) {
  if (result != CUDA_SUCCESS) throw DeviceError{fmt::format("{} failed with error {}", name, int{result})};
}

#define RAW_UNCHECKED(name)                                                                         \
  [] {                                                                                              \
    static const auto function = reinterpret_cast<decltype(&cu##name)>(find_in_driver("cu" #name)); \
    return function;                                                                                \
  }()
#define RAW(name, ...) check_raw("cu" #name, RAW_UNCHECKED(name)(__VA_ARGS__))

class BareGpu final : public BareDevice {
 public:
  explicit BareGpu(const DeviceInfo& device) : multiprocessors_{device.processors} {
    RAW(DeviceGet, &device_, device.ordinal);
    CUcontext context = nullptr;
    RAW(DevicePrimaryCtxRetain, &context, device_);
    RAW(CtxSetCurrent, context);
    RAW(StreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
  }

  ~BareGpu() override {
    RAW_UNCHECKED(StreamSynchronize)(stream_);
    if (module_) RAW_UNCHECKED(ModuleUnload)(module_);
    RAW_UNCHECKED(StreamDestroy)(stream_);
    RAW_UNCHECKED(CtxSetCurrent)(nullptr);
    RAW_UNCHECKED(DevicePrimaryCtxRelease)(device_);
  }

  void launch(const detail::AnyProgram& program, const void* arguments) override {
    if (!module_) {
      plan_ = program.plan_gpu(arguments, {multiprocessors_, 0});
      RAW(ModuleLoadData, &module_, program.gpu_code->images[program.gpu_code->image_count - 1].bytes);
      RAW(ModuleGetFunction, &function_, module_, plan_.entry);
    }
    void* parameter = const_cast<void*>(arguments);
    RAW(LaunchKernel, function_, plan_.blocks, 1, 1, plan_.threads, 1, 1, 0, stream_, &parameter, nullptr);
  }

  void copy(void* to, const void* from, int64 bytes) override {
    RAW(MemcpyDtoDAsync, reinterpret_cast<CUdeviceptr>(to), reinterpret_cast<CUdeviceptr>(from), bytes,
        stream_);
  }

  void copy_to_host(void* to, const void* from, int64 bytes) override {
    RAW(MemcpyDtoHAsync, to, reinterpret_cast<CUdeviceptr>(from), bytes, stream_);
  }

  void copy_from_host(void* to, const void* from, int64 bytes) override {
    RAW(MemcpyHtoDAsync, reinterpret_cast<CUdeviceptr>(to), from, bytes, stream_);
  }

  void synchronize() override { RAW(StreamSynchronize, stream_); }

  void allocate_and_free(int64 bytes) override {
    CUdeviceptr memory = 0;
    RAW(MemAlloc, &memory, bytes);
    RAW(MemFree, memory);
  }

 private:
  int32 multiprocessors_;
  CUdevice device_ = 0;
  CUstream stream_ = nullptr;
  CUmodule module_ = nullptr;
  CUfunction function_ = nullptr;
  detail::GpuLaunch plan_{};
};

}  // namespace

std::unique_ptr<BareDevice> open_bare_gpu(const DeviceInfo& device) {
  return std::make_unique<BareGpu>(device);
}

}  // namespace stigmo::bench

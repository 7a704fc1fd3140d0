// The CUDA driver, opened at run time so that one binary starts with or without it.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

// Every function that Stigmo calls, with the version of its signature. Asking for the toolkit's version
// instead would fail on older drivers, and get other signatures from newer ones.
#define STIGMO_DRIVER_FUNCTIONS(X)    \
  X(GetErrorName, 6000)               \
  X(GetErrorString, 6000)             \
  X(Init, 2000)                       \
  X(DriverGetVersion, 2020)           \
  X(DeviceGetCount, 2000)             \
  X(DeviceGet, 2000)                  \
  X(DeviceGetName, 2000)              \
  X(DeviceGetUuid, 11040)             \
  X(DeviceGetAttribute, 2000)         \
  X(DeviceTotalMem, 3020)             \
  X(DeviceCanAccessPeer, 4000)        \
  X(DevicePrimaryCtxRetain, 7000)     \
  X(DevicePrimaryCtxRelease, 11000)   \
  X(CtxSetCurrent, 4000)              \
  X(CtxSynchronize, 2000)             \
  X(CtxPushCurrent, 4000)             \
  X(CtxPopCurrent, 4000)              \
  X(StreamCreate, 2000)               \
  X(StreamDestroy, 4000)              \
  X(StreamSynchronize, 2000)          \
  X(StreamWaitEvent, 3020)            \
  X(EventCreate, 2000)                \
  X(EventDestroy, 4000)               \
  X(EventRecord, 2000)                \
  X(EventQuery, 2000)                 \
  X(MemGetInfo, 3020)                 \
  X(MemPoolCreate, 11020)             \
  X(MemPoolDestroy, 11020)            \
  X(MemPoolSetAttribute, 11020)       \
  X(MemPoolGetAttribute, 11020)       \
  X(MemPoolSetAccess, 11020)          \
  X(MemPoolTrimTo, 11020)             \
  X(MemAllocFromPoolAsync, 11020)     \
  X(MemFreeAsync, 11020)              \
  X(MemHostAlloc, 2020)               \
  X(MemFreeHost, 2000)                \
  X(PointerGetAttribute, 4000)        \
  X(MemcpyHtoDAsync, 3020)            \
  X(MemcpyDtoHAsync, 3020)            \
  X(MemcpyDtoDAsync, 3020)            \
  X(Memcpy3DAsync, 3020)              \
  X(MemcpyPeerAsync, 4000)            \
  X(Memcpy3DPeerAsync, 4000)          \
  X(MemsetD8Async, 3020)              \
  X(ModuleLoadDataEx, 2010)           \
  X(ModuleUnload, 2000)               \
  X(ModuleGetFunction, 2000)          \
  X(FuncSetAttribute, 9000)           \
  X(LaunchKernel, 4000)               \
  X(GraphCreate, 10000)               \
  X(GraphDestroy, 10000)              \
  X(GraphAddKernelNode, 12000)        \
  X(GraphInstantiateWithFlags, 11040) \
  X(GraphLaunch, 10000)               \
  X(GraphExecDestroy, 10000)

namespace stigmo::detail {

/// Throws DeviceFault for an error that sticks until the process ends, OutOfMemory for a lack of memory, and
/// DeviceError for any other.
[[noreturn]] void throw_driver_error(const char* call, CUresult result);
void log_driver_error(const char* call, CUresult result) noexcept;
std::string describe_driver_error(const char* call, CUresult result);
bool is_sticky(CUresult result);
/// "13.0" for 13000.
std::string describe_cuda_version(int version);

template <class Pointer>
struct DriverFunction;

template <class... Parameter>
struct DriverFunction<CUresult (*)(Parameter...)> {
  void operator()(Parameter... arguments) const { check(attempt(arguments...)); }

  void check(CUresult result) const {
    if (result != CUDA_SUCCESS) throw_driver_error(name, result);
  }

  /// For teardown, which has nobody to throw to.
  void or_log(Parameter... arguments) const noexcept {
    if (const CUresult result = attempt(arguments...); result != CUDA_SUCCESS) log_driver_error(name, result);
  }

  const char* name;
  CUresult (*attempt)(Parameter...);
};

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define STIGMO_DECLARE(function, version) DriverFunction<PFN_cu##function##_v##version> function;
  STIGMO_DRIVER_FUNCTIONS(STIGMO_DECLARE)
#undef STIGMO_DECLARE

  /// Null before CUDA 12.4.
  CUresult (*get_parameter_info)(CUfunction, std::size_t index, std::size_t* offset, std::size_t* size);
  int version;
};

/// Opens the library on first use. Throws DeviceError if it is missing or too old.
const Driver& driver();
/// Initializes the driver, and counts its devices. Throws DeviceError if there are none.
int initialize_driver();
CUdevice device_at(int ordinal);

inline CUdeviceptr device_address(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }

}  // namespace stigmo::detail

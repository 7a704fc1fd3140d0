// The library's one door, cuGetProcAddress_v2, and the names of errors.
#include <climits>

#include "machine.hpp"

using namespace simulated;

namespace {

struct EntryPoint {
  std::string_view name;
  void* address;
  int since;            ///< asked for at an earlier version, the real driver gives another signature or none
  int until = INT_MAX;  ///< and likewise from this version on
};

#define ENTRY(name, ...) {#name, reinterpret_cast<void*>(&(name)), __VA_ARGS__}

const EntryPoint entry_points[] = {
    ENTRY(cuInit, 2000),
    ENTRY(cuDriverGetVersion, 2020),
    ENTRY(cuGetErrorName, 6000),
    ENTRY(cuGetErrorString, 6000),
    ENTRY(cuDeviceGetCount, 2000),
    ENTRY(cuDeviceGet, 2000),
    ENTRY(cuDeviceGetName, 2000),
    {"cuDeviceGetUuid", reinterpret_cast<void*>(&cuDeviceGetUuid_v2), 9020},
    ENTRY(cuDeviceGetAttribute, 2000),
    ENTRY(cuDeviceTotalMem, 3020),
    ENTRY(cuDeviceCanAccessPeer, 4000),
    ENTRY(cuDevicePrimaryCtxRetain, 7000),
    ENTRY(cuDevicePrimaryCtxRelease, 7000),
    ENTRY(cuCtxSetCurrent, 4000),
    ENTRY(cuCtxGetCurrent, 4000),
    ENTRY(cuCtxPushCurrent, 4000),
    ENTRY(cuCtxPopCurrent, 4000),
    ENTRY(cuCtxGetDevice, 2000, 13000),
    ENTRY(cuCtxSynchronize, 2000, 13000),
    ENTRY(cuCtxEnablePeerAccess, 4000),
    ENTRY(cuStreamCreate, 2000),
    ENTRY(cuStreamDestroy, 4000),
    ENTRY(cuStreamSynchronize, 2000),
    ENTRY(cuStreamQuery, 2000),
    ENTRY(cuStreamWaitEvent, 3020),
    ENTRY(cuEventCreate, 2000),
    ENTRY(cuEventDestroy, 4000),
    ENTRY(cuEventRecord, 2000),
    ENTRY(cuEventQuery, 2000),
    ENTRY(cuEventSynchronize, 2000),
    ENTRY(cuEventElapsedTime, 2000),
    ENTRY(cuMemGetInfo, 3020),
    ENTRY(cuMemPoolCreate, 11020),
    ENTRY(cuMemPoolDestroy, 11020),
    ENTRY(cuMemPoolSetAttribute, 11020),
    ENTRY(cuMemPoolGetAttribute, 11020),
    ENTRY(cuMemPoolTrimTo, 11020),
    ENTRY(cuMemPoolSetAccess, 11020),
    ENTRY(cuMemAllocFromPoolAsync, 11020),
    ENTRY(cuMemFreeAsync, 11020),
    ENTRY(cuMemAlloc, 3020),
    ENTRY(cuMemFree, 3020),
    ENTRY(cuMemHostAlloc, 2020),
    ENTRY(cuMemFreeHost, 2000),
    ENTRY(cuPointerGetAttribute, 4000),
    ENTRY(cuMemcpyAsync, 4000),
    ENTRY(cuMemcpyHtoDAsync, 3020),
    ENTRY(cuMemcpyDtoHAsync, 3020),
    ENTRY(cuMemcpyDtoDAsync, 3020),
    ENTRY(cuMemcpyPeerAsync, 4000),
    ENTRY(cuMemcpy3DAsync, 3020),
    ENTRY(cuMemcpy3DPeerAsync, 4000),
    ENTRY(cuMemsetD8Async, 3020),
    ENTRY(cuMemsetD32Async, 3020),
    ENTRY(cuModuleLoadData, 2000),
    ENTRY(cuModuleLoadDataEx, 2010),
    ENTRY(cuModuleUnload, 2000),
    ENTRY(cuModuleGetFunction, 2000),
    ENTRY(cuFuncSetAttribute, 9000),
    ENTRY(cuFuncGetAttribute, 2020),
#if CUDA_VERSION >= 12040
    ENTRY(cuFuncGetParamInfo, 12040),
#endif
    ENTRY(cuOccupancyMaxPotentialBlockSize, 6050),
    ENTRY(cuLaunchKernel, 4000),
    ENTRY(cuGraphCreate, 10000),
    ENTRY(cuGraphDestroy, 10000),
    ENTRY(cuGraphAddKernelNode, 12000),
    ENTRY(cuGraphAddMemsetNode, 10000),
    ENTRY(cuGraphInstantiateWithFlags, 11040),
    ENTRY(cuGraphExecDestroy, 10000),
    ENTRY(cuGraphLaunch, 10000),
};

struct ErrorText {
  CUresult code;
  const char* name;
  const char* meaning;
};

#define ERROR_TEXT(name, meaning) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, meaning}

constexpr ErrorText error_texts[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR_TEXT(INVALID_VALUE, "an argument is wrong"),
    ERROR_TEXT(OUT_OF_MEMORY, "out of memory"),
    ERROR_TEXT(NOT_INITIALIZED, "the driver has not been started"),
    ERROR_TEXT(NO_DEVICE, "no device is visible"),
    ERROR_TEXT(INVALID_DEVICE, "there is no such device"),
    ERROR_TEXT(INVALID_IMAGE, "the image is neither a cubin nor PTX"),
    ERROR_TEXT(INVALID_CONTEXT, "the context is wrong"),
    ERROR_TEXT(NO_BINARY_FOR_GPU, "no binary for this GPU"),
    ERROR_TEXT(PEER_ACCESS_UNSUPPORTED, "these devices cannot reach each other"),
    ERROR_TEXT(INVALID_PTX, "the PTX does not compile"),
    ERROR_TEXT(JIT_COMPILER_NOT_FOUND, "the compiler was not found"),
    ERROR_TEXT(UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver"),
    ERROR_TEXT(INVALID_HANDLE, "a handle is wrong"),
    ERROR_TEXT(NOT_FOUND, "there is no such name"),
    ERROR_TEXT(NOT_READY, "the work is not done yet"),
    ERROR_TEXT(ILLEGAL_ADDRESS, "a kernel used an illegal address"),
    ERROR_TEXT(LAUNCH_TIMEOUT, "a kernel would never end"),
    ERROR_TEXT(PEER_ACCESS_ALREADY_ENABLED, "peer access is on already"),
    ERROR_TEXT(ASSERT, "an assertion failed in a kernel"),
    ERROR_TEXT(ILLEGAL_INSTRUCTION, "a kernel ran an illegal instruction"),
    ERROR_TEXT(MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    ERROR_TEXT(INVALID_PC, "a kernel jumped astray"),
    ERROR_TEXT(LAUNCH_FAILED, "a kernel failed"),
    ERROR_TEXT(UNKNOWN, "unknown error"),
};

CUresult describe(CUresult error, const char* ErrorText::* part, const char** text) {
  const auto* found = std::ranges::find(error_texts, error, &ErrorText::code);
  *text = found == std::end(error_texts) ? nullptr : found->*part;
  return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

CUresult cuGetErrorName(CUresult error, const char** text) { return describe(error, &ErrorText::name, text); }
CUresult cuGetErrorString(CUresult error, const char** text) {
  return describe(error, &ErrorText::meaning, text);
}

[[gnu::visibility("default")]] CUresult cuGetProcAddress(const char* symbol, void** pfn, int version,
                                                         cuuint64_t /*flags*/,
                                                         CUdriverProcAddressQueryResult* status) {
  const std::lock_guard lock{machine().mutex};
  *pfn = nullptr;
  if (machine().switches.stub) return CUDA_ERROR_STUB_LIBRARY;
  if (version > machine().switches.version) return CUDA_ERROR_INVALID_VALUE;
  const auto* found = std::ranges::find(entry_points, symbol, &EntryPoint::name);
  if (found != std::end(entry_points) && version >= found->since && version < found->until)
    *pfn = found->address;
  if (status) *status = *pfn ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

// The driver's functions for devices and contexts.
#include <cstdio>
#include <cstring>

#include "machine.hpp"

using namespace simulated;

namespace {

int attribute_value(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return capability_of(device) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return capability_of(device) % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return Machine::multiprocessors;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return ptx::warp_size;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return 64;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
    case CU_DEVICE_ATTRIBUTE_MAX_PITCH: return 0x7fffffff;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return 65535;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return Machine::default_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return Machine::max_shared_bytes;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return Machine::max_shared_bytes + 1024;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 50 << 20;
    case CU_DEVICE_ATTRIBUTE_PCI_BUS_ID: return device;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY: return 1;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_MODE:
    case CU_DEVICE_ATTRIBUTE_INTEGRATED:
    case CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT: return 0;
    default: violate(CUDA_ERROR_INVALID_VALUE, "attribute {} is not modeled", static_cast<int>(attribute));
  }
}

}  // namespace

CUresult cuInit(unsigned flags) {
  return call([&] {
    require(flags == 0, "the flags must be 0");
    if (machine().switches.devices == 0) throw Failure{CUDA_ERROR_NO_DEVICE};
    machine().initialized = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return call([&] { *version = static_cast<int>(machine().switches.version); });
}

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = static_cast<int>(machine().switches.devices); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call([&] {
    device_at(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int len, CUdevice dev) {
  return call([&] {
    device_at(dev);
    std::snprintf(name, len, "Simulated GPU");
  });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice dev) {
  return call([&] {
    device_at(dev);
    std::memset(uuid->bytes, 0x51, sizeof uuid->bytes);
    uuid->bytes[sizeof uuid->bytes - 1] = static_cast<char>(machine().switches.first_uuid + dev);
  });
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  return call([&] {
    device_at(dev);
    *pi = attribute_value(attrib, dev);
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice dev) {
  return call([&] {
    device_at(dev);
    *bytes = machine().switches.memory;
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice dev, CUdevice peer) {
  return call([&] { *can = &device_at(dev) != &device_at(peer) && machine().switches.peer_access; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice dev) {
  return call([&] {
    Device& device = device_at(dev);
    require_no_fault(dev);
    ++device.retained;
    *pctx = context_of(dev);
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  const auto release = [&] {
    Machine& m = machine();
    if (--m.devices[device_of(context_of(dev))].retained > 0) return;
    m.timeline.wait_for_device(dev);
    m.devices[dev].peers->reset();
    for (Device& other : m.devices) other.peers->reset(dev);
    const std::string leaks = m.take_leaks(dev);
    if (!leaks.empty()) violate(CUDA_SUCCESS, "the context ends while it still holds these\n{}", leaks);
  };
  return call(release, number_of(context_of(dev)));
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  return call([&] {
    if (ctx) device_of(ctx);
    if (!context_stack().empty()) context_stack().pop_back();
    if (ctx) context_stack().push_back(ctx);
  });
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
  return call([&] { *pctx = context_stack().empty() ? nullptr : context_stack().back(); });
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  return call([&] {
    device_of(ctx);
    context_stack().push_back(ctx);
  });
}

CUresult cuCtxPopCurrent(CUcontext* pctx) {
  return call([&] {
    if (context_stack().empty()) violate(CUDA_ERROR_INVALID_CONTEXT, "wrong context: none is current");
    if (pctx) *pctx = context_stack().back();
    context_stack().pop_back();
  });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return call([&] { *device = current_device(); });
}

CUresult cuCtxSynchronize() {
  return call([&] {
    machine().timeline.wait_for_device(current_device());
    shrink_pools(current_device());
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return call([&] {
    require(flags == 0, "the flags must be 0");
    const int accessor = current_device(), owner = device_of(peer);
    if (owner == accessor || !machine().switches.peer_access)
      throw Failure{CUDA_ERROR_PEER_ACCESS_UNSUPPORTED};
    DeviceSet& peers = *machine().devices[owner].peers;
    if (peers[accessor]) throw Failure{CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED};
    peers.set(accessor);
  });
}

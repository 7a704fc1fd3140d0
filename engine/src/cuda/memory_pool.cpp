#include "cuda/memory_pool.hpp"

#include <stigmo/engine/detail/host.hpp>

namespace stigmo::detail {
namespace {

/// A recently freed allocation serves only requests of its own size, so their cache gets a small share of the
/// memory.
uint64 max_recent_bytes(CUdevice device, uint64 limit) {
  std::size_t total = 0;
  driver().DeviceTotalMem(&total, device);
  return (limit == 0 ? total : min<uint64>(total, limit)) / 16;
}

}  // namespace

MemoryPool::MemoryPool(CUdevice device, CUstream stream, uint64 limit)
    : stream_{stream}, recent_{max_recent_bytes(device, limit)} {
  CUmemPoolProps properties{};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, device};
  driver().MemPoolCreate(&pool_, &properties);
  // By default a pool gives everything back at each synchronize.
  cuuint64_t threshold = limit == 0 ? ~cuuint64_t{0} : limit;
  driver().MemPoolSetAttribute.or_log(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

MemoryPool::~MemoryPool() {
  return_recent();
  driver().StreamSynchronize.or_log(stream_);
  trim_pinned();
  driver().MemPoolDestroy.or_log(pool_);
}

void* MemoryPool::allocate(uint64 bytes, Space space) {
  const auto succeeds = [](const auto& function, auto... arguments) {
    const CUresult result = function.attempt(arguments...);
    if (result != CUDA_ERROR_OUT_OF_MEMORY) function.check(result);
    return result == CUDA_SUCCESS;
  };
  if (space == Space::device) {
    if (void* recent = recent_.take(bytes)) return recent;
    CUdeviceptr address = 0;
    return succeeds(driver().MemAllocFromPoolAsync, &address, bytes, pool_, stream_)
               ? reinterpret_cast<void*>(address)
               : nullptr;
  }
  const uint64 size = AllocationCache::size_class(bytes);
  void* data = pinned_.take(size);
  // Pinning more than the host has available would make Linux kill the process instead of failing the call.
  if (data || (size > 64 << 20 && size > host_available_bytes())) return data;
  return succeeds(driver().MemHostAlloc, &data, size, CU_MEMHOSTALLOC_PORTABLE) ? data : nullptr;
}

void MemoryPool::free(void* data, uint64 bytes, Space space) noexcept {
  if (space == Space::device) {
    if (recent_.keep(data, bytes)) return;
    return_recent();
    driver().MemFreeAsync.or_log(device_address(data), stream_);
  } else if (!pinned_.keep(data, AllocationCache::size_class(bytes))) {
    driver().MemFreeHost.or_log(data);
  }
}

void MemoryPool::trim() {
  return_recent();
  driver().StreamSynchronize(stream_);  // the pool keeps memory whose frees it has not seen finish
  trim_pinned();
  driver().MemPoolTrimTo(pool_, 0);
}

void MemoryPool::trim_pinned() noexcept {
  pinned_.empty([](void* data, uint64 /*bytes*/) { driver().MemFreeHost.or_log(data); });
}

void MemoryPool::return_recent() noexcept {
  recent_.empty(
      [this](void* data, uint64 /*bytes*/) { driver().MemFreeAsync.or_log(device_address(data), stream_); });
}

uint64 MemoryPool::reserved_bytes() const {
  cuuint64_t bytes = 0;
  driver().MemPoolGetAttribute(pool_, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, &bytes);
  return bytes;
}

void MemoryPool::open_to(CUdevice peer) {
  const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, peer}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  driver().MemPoolSetAccess(pool_, &access, 1);
}

}  // namespace stigmo::detail

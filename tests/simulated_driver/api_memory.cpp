// The driver's functions that allocate and free.
#include "machine.hpp"

using namespace simulated;

namespace {

/// Every allocation gets new addresses, so a pool is only its accounts.
struct Pool {
  int device;
  long long used = 0;  ///< allocated, with no free called
  long long freeing =
      0;  ///< the free has been called but has not run: reusable, but not yet to be given back
  long long reserved = 0, used_high = 0, reserved_high = 0;
  std::uint64_t threshold = 0;
  bool destroyed = false;
  std::shared_ptr<DeviceSet> peers = std::make_shared<DeviceSet>();

  void trim(std::uint64_t keep) {
    const auto kept =
        std::max(std::min(used + freeing, reserved),
                 static_cast<long long>(std::min<std::uint64_t>(destroyed ? 0 : keep, reserved)));
    machine().devices[device].reserved_bytes -= reserved - kept;
    reserved = kept;
  }
};

std::shared_ptr<Pool> pool_in(const Held& held) { return std::static_pointer_cast<Pool>(held.object); }
std::shared_ptr<Pool> pool_at(CUmemoryPool handle) { return pool_in(look_up(Kind::pool, number_of(handle))); }

long long free_bytes(int device) {
  return std::max(machine().switches.memory - machine().devices[device].reserved_bytes, 0LL);
}

Allocation& allocate_from(const std::shared_ptr<Pool>& pool, std::size_t bytes) {
  const auto available = static_cast<std::size_t>(pool->reserved - pool->used + free_bytes(pool->device));
  if (bytes > available) throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
  Allocation& allocation = machine().memory.allocate(bytes, pool->device);
  allocation.peers = pool->peers;
  allocation.pooled = !pool->destroyed;  // cuMemAlloc keeps its accounts in a pool that counts as destroyed
  hold(Kind::memory, pool->device, pool, allocation.address);
  pool->used += static_cast<long long>(bytes);
  const long long growth = std::max(pool->used - pool->reserved, 0LL);
  pool->reserved += growth;
  machine().devices[pool->device].reserved_bytes += growth;
  pool->used_high = std::max(pool->used_high, pool->used);
  pool->reserved_high = std::max(pool->reserved_high, pool->reserved);
  return allocation;
}

/// A free counts as a write, so it races with any use that is not ordered before it.
void discard(std::uint64_t address, const Operation& operation) {
  Allocation& allocation = machine().memory.find(address, 1);
  const History history = std::move(allocation.history);
  const std::uint64_t size = allocation.size;
  const bool in_use = !operation.after.includes(allocation.queued_copies);
  machine().memory.erase(address);
  if (in_use)
    violate(CUDA_SUCCESS, "use after free: a queued copy of this memory is not ordered before the free");
  history.check(operation, Access::write, 0, size);
}

/// The real driver often waits for the device here, but does not promise to.
void discard_now(std::uint64_t address) {
  machine().held.erase(address);
  discard(address, {current_call(), -1, ~std::size_t{0}, machine().timeline.seen()});
}

}  // namespace

void simulated::shrink_pools(int device) {
  for (auto it = machine().held.lower_bound(first_handle); it != machine().held.end(); ++it) {
    if (it->second.kind != Kind::pool || it->second.device != device) continue;
    pool_in(it->second)->trim(pool_in(it->second)->threshold);
  }
}

CUresult cuMemGetInfo(std::size_t* free, std::size_t* total) {
  return call([&] {
    *free = free_bytes(current_device());
    *total = machine().switches.memory;
  });
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return call([&] {
    require(properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED &&
                properties->location.type == CU_MEM_LOCATION_TYPE_DEVICE,
            "a pool must be of pinned memory on a device");
    const int device = properties->location.id;
    device_at(device);
    *pool = reinterpret_cast<CUmemoryPool>(hold(Kind::pool, device, std::make_shared<Pool>(Pool{device})));
  });
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  const auto release = [&] {
    pool_at(pool)->destroyed = true;
    pool_at(pool)->trim(0);
    machine().held.erase(number_of(pool));
  };
  return call(release, number_of(pool));
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
  return call([&] {
    Pool& changed = *pool_at(pool);
    if (attr == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) changed.threshold = *static_cast<cuuint64_t*>(value);
    if (attr == CU_MEMPOOL_ATTR_USED_MEM_HIGH) changed.used_high = 0;
    if (attr == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH) changed.reserved_high = 0;
  });
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void* value) {
  return call([&] {
    const Pool& asked = *pool_at(pool);
    auto& answer = *static_cast<cuuint64_t*>(value);
    switch (attr) {
      case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD: answer = asked.threshold; break;
      case CU_MEMPOOL_ATTR_USED_MEM_CURRENT: answer = asked.used; break;
      case CU_MEMPOOL_ATTR_USED_MEM_HIGH: answer = asked.used_high; break;
      case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT: answer = asked.reserved; break;
      case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH: answer = asked.reserved_high; break;
      default: violate(CUDA_ERROR_INVALID_VALUE, "attribute {} is not modeled", static_cast<int>(attr));
    }
  });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t keep) {
  return call([&] { pool_at(pool)->trim(keep); });
}

CUresult cuMemPoolSetAccess(CUmemoryPool pool, const CUmemAccessDesc* map, std::size_t count) {
  return call([&] {
    Pool& opened = *pool_at(pool);
    for (const CUmemAccessDesc& access : std::span{map, count}) {
      const int peer = access.location.id;
      device_at(peer);
      if (peer != opened.device && !machine().switches.peer_access) throw Failure{CUDA_ERROR_INVALID_DEVICE};
      opened.peers->set(peer, access.flags != CU_MEM_ACCESS_FLAGS_PROT_NONE);
    }
  });
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr* dptr, std::size_t bytesize, CUmemoryPool pool,
                                 CUstream stream) {
  return call([&] {
    Stream& order = current_stream(stream);
    const std::uint64_t address = *dptr = bytesize ? allocate_from(pool_at(pool), bytesize).address : 0;
    if (!address) return;
    // An allocation counts as a write too: the memory may be someone else's until the stream gets here.
    enqueue(order, [=](const Operation& operation) {
      machine().memory.find(address, bytesize).history.record(operation, Access::write, 0, bytesize);
    });
  });
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream stream) {
  const auto release = [&] {
    Stream& order = current_stream(stream);
    if (!dptr) return;
    const std::shared_ptr<Pool> pool = pool_in(look_up(Kind::memory, dptr));
    const auto bytes = static_cast<long long>(machine().memory.find(dptr, 1).size);
    machine().held.erase(dptr);
    pool->used -= bytes;
    pool->freeing += bytes;
    enqueue(order, [=](const Operation& operation) {
      pool->freeing -= bytes;
      if (pool->destroyed) pool->trim(0);
      discard(dptr, operation);
    });
  };
  return call(release, dptr);
}

CUresult cuMemAlloc(CUdeviceptr* dptr, std::size_t bytesize) {
  return call([&] {
    const int device = current_device();
    require(bytesize > 0, "the size must not be 0");
    const Pool own{.device = device, .destroyed = true, .peers = machine().devices[device].peers};
    *dptr = allocate_from(std::make_shared<Pool>(own), bytesize).address;
  });
}

CUresult cuMemFree(CUdeviceptr dptr) {
  const auto release = [&] {
    if (!dptr) return;
    const std::shared_ptr<Pool> pool = pool_in(look_up(Kind::memory, dptr));
    pool->used -= static_cast<long long>(machine().memory.find(dptr, 1).size);
    if (pool->destroyed) pool->trim(0);
    discard_now(dptr);
  };
  return call(release, dptr);
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned /*flags*/) {
  return call([&] {
    constexpr std::size_t host_bytes = std::size_t{64} << 30;
    const int device = current_device();
    if (bytesize > host_bytes) throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
    *pp = nullptr;
    if (bytesize == 0) return;
    const std::uint64_t address = machine().memory.allocate(bytesize, device, true).address;
    *pp = reinterpret_cast<void*>(hold(Kind::pinned_memory, device, nullptr, address));
  });
}

CUresult cuMemFreeHost(void* p) {
  const auto release = [&] {
    if (!p) return;
    look_up(Kind::pinned_memory, number_of(p));
    discard_now(number_of(p));
  };
  return call(release, number_of(p));
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr ptr) {
  return call([&] {
    const Allocation* found = machine().memory.holder(ptr);
    if (!found) throw Failure{CUDA_ERROR_INVALID_VALUE};
    const auto answer = [data]<class T>(T value) { *static_cast<T*>(data) = value; };
    switch (attribute) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return answer(found->pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return answer(found->device);
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return answer(ptr);
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return answer(found->address);
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return answer(found->size);
      case CU_POINTER_ATTRIBUTE_IS_MANAGED: return answer(0U);
      default: violate(CUDA_ERROR_INVALID_VALUE, "attribute {} is not modeled", static_cast<int>(attribute));
    }
  });
}

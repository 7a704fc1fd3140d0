#pragma once

#include <stigmo/engine/detail/device.hpp>

#include "cuda/driver.hpp"
#include "memory/allocation_cache.hpp"

namespace stigmo::detail {

/// An engine's device memory, ordered by one stream, and its pinned host memory. The engine's context must
/// be current for every member.
class MemoryPool {
 public:
  /// Caches up to `limit` bytes, or without bound for 0.
  MemoryPool(CUdevice device, CUstream stream, uint64 limit);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// Null if out of memory.
  void* allocate(uint64 bytes, Space space);
  void free(void* data, uint64 bytes, Space space) noexcept;
  void trim();
  uint64 reserved_bytes() const;

  /// Lets `peer` access the pool. Peer access to a context does not cover its pools.
  void open_to(CUdevice peer);

 private:
  void trim_pinned() noexcept;
  void return_recent() noexcept;

  CUstream stream_;
  CUmemoryPool pool_ = nullptr;
  AllocationCache pinned_;
  /// Freed device allocations that have not yet gone back to the pool. Reuse follows the same stream order as
  /// the pool's. It saves two driver calls, which are slow because they come from two threads that contend
  /// for the driver's lock.
  AllocationCache recent_;
};

}  // namespace stigmo::detail

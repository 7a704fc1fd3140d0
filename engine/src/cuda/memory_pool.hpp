#pragma once

#include <stigmo/engine/detail/device.hpp>

#include "cuda/driver.hpp"
#include "memory/block_cache.hpp"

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

  /// Null if there is no room.
  void* allocate(uint64 bytes, Space space);
  void free(void* data, uint64 bytes, Space space) noexcept;
  void trim();
  uint64 reserved_bytes() const;

  /// Peer access to a context does not reach into pools; this does.
  void open_to(CUdevice peer);

 private:
  void trim_pinned() noexcept;
  void return_recent() noexcept;

  CUstream stream_;
  CUmemoryPool pool_ = nullptr;
  BlockCache pinned_;
  /// Device blocks on their way back to the pool, in the same order of the stream. Taking one saves two calls
  /// to the driver, which are slow because they come from two threads and fight over its lock.
  BlockCache recent_;
};

}  // namespace stigmo::detail

#pragma once

#include <atomic>

#include "memory/allocation_cache.hpp"

namespace stigmo::detail {

/// A CPU engine's pool. Linux grants any request and kills the process later, so the pool itself refuses what
/// the machine cannot hold. Thread-safe.
class HostMemory {
 public:
  ~HostMemory() { trim(); }

  /// Null if out of memory.
  void* allocate(uint64 bytes);
  void free(void* data, uint64 bytes);
  void trim();
  uint64 reserved_bytes() const { return reserved_; }

 private:
  void give_back(void* data, uint64 bytes);

  AllocationCache cache_;
  std::atomic<uint64> reserved_{0};
};

}  // namespace stigmo::detail

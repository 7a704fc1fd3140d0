#pragma once

#include <algorithm>
#include <bit>
#include <mutex>
#include <stigmo/kernels/portable.hpp>
#include <unordered_map>

namespace stigmo::detail {

/// Freed memory, kept for reuse because new pages are slow to fault in and slower to pin. Thread-safe.
class AllocationCache {
 public:
  AllocationCache() = default;
  explicit AllocationCache(uint64 max_bytes) : max_bytes_{max_bytes} {}

  /// The size to allocate for a request: one of sixteen classes for each power of two.
  static uint64 size_class(uint64 bytes) {
    const uint64 step = std::clamp<uint64>(std::bit_floor(bytes) / 16, 256, 2 << 20);
    return round_up(static_cast<int64>(bytes), static_cast<int64>(step));
  }

  /// Null if no allocation of that size is cached.
  void* take(uint64 bytes) {
    const std::lock_guard lock{mutex_};
    const auto found = allocations_.find(bytes);
    if (found == allocations_.end()) return nullptr;
    bytes_ -= bytes;
    return allocations_.extract(found).mapped();
  }

  /// Caches an allocation, or returns false if the cache is too full.
  bool keep(void* data, uint64 bytes) {
    const std::lock_guard lock{mutex_};
    if (bytes_ + bytes > max_bytes_) return false;
    bytes_ += bytes;
    allocations_.emplace(bytes, data);
    return true;
  }

  /// Calls `free(data, bytes)` for every cached allocation, and empties the cache.
  template <class Free>
  void empty(const Free& free) {
    const std::lock_guard lock{mutex_};
    for (const auto& [bytes, data] : allocations_) free(data, bytes);
    allocations_.clear();
    bytes_ = 0;
  }

 private:
  uint64 max_bytes_ = uint64{512} << 20;
  std::mutex mutex_;
  std::unordered_multimap<uint64, void*> allocations_;
  uint64 bytes_ = 0;
};

}  // namespace stigmo::detail

#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <stigmo/engine/detail/device.hpp>
#include <unordered_map>

namespace stigmo::detail {

/// Every allocation and module that an engine must release, and their total bytes. Entries are identified by
/// number rather than address, so that a late free cannot hit memory that was reused after `free_all`.
/// Thread-safe.
class AllocationTable {
 public:
  using Release = std::function<void(Device&)>;

  explicit AllocationTable(uint64 limit) : limit_{limit} {}

  /// Counts the bytes as in use, unless that would pass the limit.
  bool reserve(uint64 bytes);
  void unreserve(uint64 bytes);

  uint64 add(uint64 reserved_bytes, Release release);
  /// Does nothing if the entry is gone.
  void release(uint64 entry, Device& device);
  /// Releases every entry and begins a new epoch, which marks every older Resource as freed.
  void release_all(Device& device);

  uint64 epoch() const { return epoch_; }
  uint64 limit() const { return limit_; }
  MemoryStats stats() const;

 private:
  struct Entry {
    uint64 bytes;
    Release release;
  };

  const uint64 limit_;
  std::atomic<uint64> epoch_{0};
  mutable std::mutex mutex_;
  std::unordered_map<uint64, Entry> entries_;
  uint64 next_entry_ = 0;
  MemoryStats stats_;
};

}  // namespace stigmo::detail

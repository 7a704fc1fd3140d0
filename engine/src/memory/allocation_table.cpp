#include "memory/allocation_table.hpp"

#include <algorithm>
#include <utility>

namespace stigmo::detail {

bool AllocationTable::reserve(uint64 bytes) {
  const std::lock_guard lock{mutex_};
  if (limit_ != 0 && bytes > limit_ - stats_.in_use) return false;
  stats_.in_use += bytes;
  return true;
}

void AllocationTable::unreserve(uint64 bytes) {
  const std::lock_guard lock{mutex_};
  stats_.in_use -= bytes;
}

uint64 AllocationTable::add(uint64 reserved_bytes, Release release) {
  const std::lock_guard lock{mutex_};
  stats_.peak = std::max(stats_.peak, stats_.in_use);
  entries_.emplace(++next_entry_, Entry{reserved_bytes, std::move(release)});
  return next_entry_;
}

void AllocationTable::release(uint64 entry, Device& device) {
  std::unique_lock lock{mutex_};
  const auto node = entries_.extract(entry);
  lock.unlock();
  if (!node) return;
  node.mapped().release(device);
  unreserve(node.mapped().bytes);
}

void AllocationTable::release_all(Device& device) {
  std::unique_lock lock{mutex_};
  ++epoch_;
  const auto entries = std::exchange(entries_, {});
  lock.unlock();
  for (const auto& [number, entry] : entries) {
    entry.release(device);
    unreserve(entry.bytes);
  }
}

MemoryStats AllocationTable::stats() const {
  const std::lock_guard lock{mutex_};
  return stats_;
}

}  // namespace stigmo::detail

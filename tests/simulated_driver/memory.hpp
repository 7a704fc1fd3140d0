// Device memory and pinned host memory.
#pragma once

#include <bitset>
#include <cstddef>
#include <map>
#include <memory>
#include <span>

#include "history.hpp"

namespace simulated {

constexpr int max_devices = 16;
using DeviceSet = std::bitset<max_devices>;

/// What memory holds before it is written: a NaN as a float or a double, and huge as an integer.
constexpr std::uint64_t poison = 0x7ff5a5a57ff5a5a5;
void fill_with_poison(std::span<std::byte> bytes);

class Allocation {
 public:
  static constexpr std::uint64_t page_size = 4096;

  /// Without an address it is pinned host memory, which goes by its real one.
  Allocation(std::uint64_t device_address, std::uint64_t bytes, int owner);

  /// The host's copy of a range. Pages are poisoned on first use, so that a large allocation costs nothing.
  std::byte* bytes(std::uint64_t offset, std::uint64_t count);
  void require_rights(int accessor) const;

  std::uint64_t address, size;
  int device;
  bool pinned;
  bool pooled = false;
  std::shared_ptr<const DeviceSet> peers;  ///< the other devices that may use it
  Clock queued_copies;                     ///< when the last copy that names it will have run
  History history;

 private:
  struct Unmap {
    std::size_t size;
    void operator()(std::byte* bytes) const;
  };
  std::unique_ptr<std::byte, Unmap> storage_;
  std::vector<bool> poisoned_;
};

/// Device addresses are never given out twice, so a stale one is always caught, and they lie outside
/// the host's range, so the host crashes on one.
class AddressSpace {
 public:
  static bool is_on_device(std::uint64_t address) { return address >> 56 == first_address >> 56; }

  Allocation& allocate(std::uint64_t bytes, int device, bool pinned = false);
  void erase(std::uint64_t address) { allocations_.erase(address); }
  void clear_device(int device) {
    std::erase_if(allocations_, [&](const auto& entry) { return entry.second.device == device; });
  }

  /// The allocation that holds `address`, or null.
  Allocation* holder(std::uint64_t address);
  /// The allocation that holds the whole range. Throws a Failure if there is none.
  Allocation& find(std::uint64_t address, std::uint64_t size);

 private:
  static constexpr std::uint64_t first_address = std::uint64_t{0x0d} << 56 | std::uint64_t{1} << 40;
  static constexpr std::uint64_t gap = 1 << 24;

  std::map<std::uint64_t, Allocation> allocations_;
  std::uint64_t next_address_ = first_address;
};

}  // namespace simulated

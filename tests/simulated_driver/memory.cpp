#include "memory.hpp"

#include <sys/mman.h>

#include <cstring>

#include "failure.hpp"

namespace simulated {

void fill_with_poison(std::span<std::byte> bytes) {
  std::size_t i = 0;
  for (; i + sizeof poison <= bytes.size(); i += sizeof poison)
    std::memcpy(&bytes[i], &poison, sizeof poison);
  for (; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(poison & 0xff);
}

Allocation::Allocation(std::uint64_t device_address, std::uint64_t bytes, int owner)
    : address{device_address}, size{bytes}, device{owner}, pinned{device_address == 0} {
  void* mapped =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
  storage_ = {static_cast<std::byte*>(mapped), Unmap{size}};
  poisoned_.assign(size / page_size + 1, pinned);
  if (!pinned) return;
  address = reinterpret_cast<std::uint64_t>(mapped);
  // The host's accesses go unseen, so only the start of a large staging area is worth the time.
  fill_with_poison({storage_.get(), std::min(size, 16 * page_size)});
}

void Allocation::Unmap::operator()(std::byte* bytes) const { munmap(bytes, size); }

std::byte* Allocation::bytes(std::uint64_t offset, std::uint64_t count) {
  for (std::uint64_t page = offset / page_size; page * page_size < offset + count; ++page) {
    if (!poisoned_[page]) fill_with_poison({storage_.get() + page * page_size, page_size});
    poisoned_[page] = true;
  }
  return storage_.get() + offset;
}

void Allocation::require_rights(int accessor) const {
  if (pinned || accessor == device || (peers && peers->test(accessor))) return;
  violate(CUDA_ERROR_ILLEGAL_ADDRESS, "device {} uses memory of device {} without peer access", accessor,
          device);
}

Allocation& AddressSpace::allocate(std::uint64_t bytes, int device, bool pinned) {
  Allocation allocation{pinned ? 0 : next_address_, bytes, device};
  next_address_ += (bytes / gap + 2) * gap;
  const std::uint64_t address = allocation.address;
  return allocations_.emplace(address, std::move(allocation)).first->second;
}

Allocation* AddressSpace::holder(std::uint64_t address) {
  auto above = allocations_.upper_bound(address);
  if (above == allocations_.begin()) return nullptr;
  Allocation& below = (--above)->second;
  return address - below.address < below.size ? &below : nullptr;
}

Allocation& AddressSpace::find(std::uint64_t address, std::uint64_t size) {
  Allocation* found = holder(address);
  if (found && size <= found->address + found->size - address) return *found;
  const auto nearest = allocations_.upper_bound(address + gap / 2);
  if (!found && nearest != allocations_.begin()) {
    Allocation& near = std::prev(nearest)->second;
    if (!near.pinned && address < near.address + near.size + gap / 2) found = &near;
  }
  if (found) {
    violate(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: {} bytes at offset {} of an allocation of {}", size,
            static_cast<std::int64_t>(address - found->address), found->size);
  }
  violate(CUDA_ERROR_ILLEGAL_ADDRESS, "{}: {} bytes at {:#x}",
          is_on_device(address) ? "use after free, or far out of bounds" : "not device or pinned memory",
          size, address);
}

}  // namespace simulated

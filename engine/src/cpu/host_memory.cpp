#include "cpu/host_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <stigmo/engine/detail/host.hpp>

namespace stigmo::detail {
namespace {

constexpr uint64 huge_page_bytes = 2 << 20;

/// The bytes reserved by all CPU engines. Linux still counts untouched pages as available.
std::atomic<uint64> process_reserved_bytes{0};

void* allocate_pages(uint64 bytes) {
  if (bytes >= 32 * huge_page_bytes && bytes > host_available_bytes()) return nullptr;
  const bool is_huge = bytes >= 2 * huge_page_bytes;
  void* data = nullptr;
  if (posix_memalign(&data, is_huge ? huge_page_bytes : 256, bytes) != 0) return nullptr;
  if (is_huge) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

}  // namespace

void* HostMemory::allocate(uint64 bytes) {
  const uint64 size = AllocationCache::size_class(bytes);
  if (void* cached = cache_.take(size)) return cached;
  void* data = (process_reserved_bytes += size) <= host_memory_bytes() ? allocate_pages(size) : nullptr;
  data ? reserved_ += size : process_reserved_bytes -= size;
  return data;
}

void HostMemory::free(void* data, uint64 bytes) {
  const uint64 size = AllocationCache::size_class(bytes);
  if (!cache_.keep(data, size)) give_back(data, size);
}

void HostMemory::trim() {
  cache_.empty([this](void* data, uint64 size) { give_back(data, size); });
}

void HostMemory::give_back(void* data, uint64 bytes) {
  std::free(data);
  reserved_ -= bytes;
  process_reserved_bytes -= bytes;
}

}  // namespace stigmo::detail

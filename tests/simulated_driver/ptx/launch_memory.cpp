#include "ptx/launch_memory.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "ptx/launch.hpp"

namespace simulated::ptx {
namespace {

/// The first position at or after `from` whose bit is `value`, or else the number of bits.
Word find_bit(std::span<const Word> bits, Word from, bool value) {
  for (; from < bits.size() * 64; from = (from | 63) + 1) {
    const Word rest = (value ? bits[from / 64] : ~bits[from / 64]) >> from % 64;
    if (rest) return from + std::countr_zero(rest);
  }
  return bits.size() * 64;
}

std::byte* within(std::span<std::byte> space, Word offset, int size, const char* name) {
  if (offset >= space.size() || offset + size > space.size()) {
    violate(CUDA_ERROR_ILLEGAL_ADDRESS, "out of bounds: {} bytes at offset {} of {} bytes of {} memory", size,
            static_cast<std::int64_t>(offset), space.size(), name);
  }
  return &space[offset];
}

}  // namespace

void LaunchMemory::begin_launch(const Launch& launch, AddressSpace& global, const Operation& operation) {
  operation_ = &operation;
  global_ = &global;
  parameters_ = launch.parameters;
  local_bytes_ = launch.module->local_bytes;
  local_.resize(local_bytes_ * volume(launch.block));
  fill_with_poison(local_);
  shared_.assign(launch.module->shared_bytes.size(), {});
  for (const int slot : launch.kernel->shared_slots) {
    const Word size = slot == dynamic_shared_slot ? launch.shared_bytes : launch.module->shared_bytes[slot];
    shared_[slot].bytes.resize(size);
    shared_[slot].shadows.resize((size + 3) / 4);
  }
  open_pages_.clear();
  last_page_ = nullptr;
  races.begin_launch();
}

void LaunchMemory::begin_block() {
  for (SharedVariable& variable : shared_) fill_with_poison(variable.bytes);
  races.begin_block();
}

void LaunchMemory::end_launch() {
  for (const auto& page : std::span{pages_}.first(open_pages_.size())) {
    const Word start = page->address - page->allocation->address;
    for (int kind = 0; kind < access_kinds; ++kind) {
      const auto& bits = page->touched[kind];
      for (Word begin = find_bit(bits, 0, true); begin < page_size;) {
        const Word end = find_bit(bits, begin, false);
        page->allocation->history.record(*operation_, static_cast<Access>(kind), start + begin, start + end);
        begin = find_bit(bits, end, true);
      }
    }
  }
  constexpr std::size_t pages_kept = 1024;
  if (pages_.size() > pages_kept) pages_.resize(pages_kept);
}

std::byte* LaunchMemory::reach(Word address, int size, const Touch& touch) {
  if (address & (size - 1))
    violate(CUDA_ERROR_MISALIGNED_ADDRESS, "misaligned: {} bytes at {:#x}", size, address);
  switch (window_of(address)) {
    case shared_window: return reach_shared(address - shared_window, size, touch);
    case parameter_window: return within(parameters_, address - parameter_window, size, "parameter");
    case local_window:
      return within({local_.data() + touch.thread * local_bytes_, local_bytes_}, address - local_window, size,
                    "local");
    default: return reach_global(address, size, touch);
  }
}

void LaunchMemory::copy_local(int thread, const std::vector<Slot>& from, const std::vector<Slot>& to) {
  std::byte* frame = local_.data() + thread * local_bytes_;
  for (std::size_t i = 0; i < std::min(from.size(), to.size()); ++i) {
    std::copy_n(frame + (from[i].address - local_window), to[i].bytes,
                frame + (to[i].address - local_window));
  }
}

std::byte* LaunchMemory::reach_global(Word address, int size, const Touch& touch) {
  if (!last_page_ || address - last_page_->address >= page_size) last_page_ = &open_page(address, size);
  Page& page = *last_page_;
  const Word offset = address - page.address;
  if (offset + size > page.size) global_->find(address, size);  // throws
  page.touched[static_cast<int>(touch.access)][offset / 64] |= ((Word{1} << size) - 1) << offset % 64;
  check_races(page.shadows.data(), page.bytes, offset, size, touch, false);
  return page.bytes + offset;
}

std::byte* LaunchMemory::reach_shared(Word address, int size, const Touch& touch) {
  const Word slot = (address + shared_stride / 2) / shared_stride;
  SharedVariable& variable = shared_[slot < shared_.size() ? slot : 0];
  const Word offset = address - slot * shared_stride;
  std::byte* bytes = within(variable.bytes, offset, size, "shared");
  check_races(variable.shadows.data(), variable.bytes.data(), offset, size, touch, true);
  return bytes;
}

inline void LaunchMemory::check_races(ThreadRaces::Shadow* shadows, const std::byte* bytes, Word offset,
                                      int size, const Touch& touch, bool is_shared) {
  bool changes = !touch.fresh;
  for (int i = 0; i < size && !changes; ++i) changes = touch.fresh[i] != bytes[offset + i];
  const unsigned in_word = size >= 4 ? 0xf : ((1U << size) - 1) << offset % 4;
  for (int i = 0; i < size; i += 4)
    races.check(shadows[(offset + i) / 4], in_word, touch, changes, is_shared);
}

LaunchMemory::Page& LaunchMemory::open_page(Word address, int size) {
  const Word start = address / page_size * page_size;
  if (const auto found = open_pages_.find(start); found != open_pages_.end()) return *found->second;
  Allocation& allocation = global_->find(address, size);
  allocation.require_rights(operation_->device);
  if (pages_.size() == open_pages_.size()) pages_.push_back(std::make_unique<Page>());
  Page& page = *pages_[open_pages_.size()];
  page.address = start;
  page.size = std::min(page_size, allocation.address + allocation.size - start);
  page.allocation = &allocation;
  page.bytes = allocation.bytes(start - allocation.address, page.size);
  page.touched = {};
  return *(open_pages_[start] = &page);
}

}  // namespace simulated::ptx

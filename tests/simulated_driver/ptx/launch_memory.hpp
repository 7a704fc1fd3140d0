#pragma once

#include <memory>
#include <unordered_map>

#include "memory.hpp"
#include "ptx/module.hpp"
#include "ptx/thread_races.hpp"

namespace simulated::ptx {

struct Launch;

/// All the memory that a running kernel can reach, with every access checked. One object serves launch
/// after launch, so that its tables are allocated once.
class LaunchMemory {
 public:
  ThreadRaces races;

  void begin_launch(const Launch& launch, AddressSpace& global, const Operation& operation);
  void begin_block();
  /// Enters all that the kernel touched into the allocations' histories, which finds races between streams.
  void end_launch();

  /// The host's copy of `size` bytes at a generic address.
  std::byte* reach(Word address, int size, const Touch& touch);
  void copy_local(int thread, const std::vector<Slot>& from, const std::vector<Slot>& to);

 private:
  static constexpr Word page_size = Allocation::page_size;

  /// A page of global memory that this launch has touched.
  struct Page {
    Word address = 0, size = 0;
    Allocation* allocation = nullptr;
    std::byte* bytes = nullptr;
    std::array<std::array<Word, page_size / 64>, access_kinds> touched;  ///< a bit a byte
    std::array<ThreadRaces::Shadow, page_size / 4> shadows;
  };
  struct SharedVariable {
    std::vector<std::byte> bytes;
    std::vector<ThreadRaces::Shadow> shadows;
  };

  std::byte* reach_global(Word address, int size, const Touch& touch);
  std::byte* reach_shared(Word address, int size, const Touch& touch);
  void check_races(ThreadRaces::Shadow* shadows, const std::byte* bytes, Word offset, int size,
                   const Touch& touch, bool is_shared);
  Page& open_page(Word address, int size);

  const Operation* operation_ = nullptr;
  AddressSpace* global_ = nullptr;
  std::vector<std::byte> parameters_, local_;
  Word local_bytes_ = 0;
  std::vector<SharedVariable> shared_;
  std::unordered_map<Word, Page*> open_pages_;
  std::vector<std::unique_ptr<Page>> pages_;  ///< the open ones come first
  Page* last_page_ = nullptr;
};

}  // namespace simulated::ptx

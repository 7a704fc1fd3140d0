// Views with their element type forgotten, so that their logic is compiled once.
#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo::detail {

/// A box of elements in a storage. The offset and the pitches are in bytes.
struct Window {
  std::weak_ptr<Storage> storage;
  Extent extent;
  int64 element_bytes = 1;
  int64 offset = 0;
  int64 row_pitch = 0;
  int64 slice_pitch = 0;

  Extent bytes() const { return {extent.width * element_bytes, extent.height, extent.depth}; }

  /// Throws StateError if the storage is gone or freed.
  std::shared_ptr<Storage> lock() const;
  /// As lock, and throws InputError unless kernels of `executor` can reach it.
  std::shared_ptr<Storage> lock_on(const Executor& executor) const;
  /// Where it lies in its locked storage. Inside a task only, if that storage moves.
  Region region_in(const Storage& locked) const {
    return {locked.space, locked.data + offset, row_pitch, slice_pitch};
  }
  void* pointer() const;

  /// These throw InputError for a box that sticks out, or elements that do not fit.
  Window part(Index3 origin, Extent size) const;
  Window reinterpreted(int64 bytes, int64 alignment) const;
};

/// A whole storage, and the reference that keeps it alive.
struct OwnedWindow {
  std::shared_ptr<Storage> owner;
  Window window;
};

/// Zeroed memory for `extent` elements.
OwnedWindow allocate_window(Executor& executor, int rank, Extent extent, int64 element_bytes, Space space);
/// The same over memory that someone else owns, with rows `row_stride` elements apart (0 if packed).
OwnedWindow borrow_window(Executor& executor, void* data, int rank, Extent extent, int64 row_stride,
                          int64 element_bytes, int64 alignment, std::shared_ptr<void> keep_alive);

Future<void> fill_window(const Window& window, const void* element);
/// Copies `count` packed elements, staging them first, so that `from` is free again on return.
Future<void> upload_window(const Window& window, const void* from, int64 count);
/// Inside a task: copies the window to packed host memory, and returns when it is there.
void read_window(Device& device, const Window& window, const Storage& locked, void* to);
Future<void> copy_window(const Window& from, const Window& to);

/// Large transfers go in pieces of this size, so that staging them takes little memory.
inline constexpr int64 most_staged_bytes = 16 << 20;

/// Cuts a box into boxes of at most `most_bytes`, in memory order, and calls `visit(origin, bytes)` for each.
void for_each_piece(Extent bytes, int64 most_bytes, const std::function<void(Index3, Extent)>& visit);

/// Throws InputError for a negative size, more dimensions than `rank`, or more than `most` elements.
void check_extent(Extent extent, int rank, int64 most, const char* what);

}  // namespace stigmo::detail

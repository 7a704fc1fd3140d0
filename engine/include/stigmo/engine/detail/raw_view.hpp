// Views with their element type erased, so that their logic is compiled once.
#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo::detail {

/// A box of elements in a storage. The offset and the pitches are in bytes.
struct RawView {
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
  /// The view's region in its locked storage. If `Storage::moves` is set, call this only inside a task.
  Region region_in(const Storage& locked) const {
    return {locked.space, locked.data + offset, row_pitch, slice_pitch};
  }
  void* pointer() const;

  /// These throw InputError for a box that is out of bounds, or elements that do not fit.
  RawView part(Index3 origin, Extent size) const;
  RawView reinterpreted(int64 bytes, int64 alignment) const;
};

/// A whole storage, and the reference that keeps it alive.
struct OwnedRawView {
  std::shared_ptr<Storage> owner;
  RawView raw;
};

/// Zeroed memory for `extent` elements.
OwnedRawView allocate_view(Executor& executor, int rank, Extent extent, int64 element_bytes, Space space);
/// A view of memory that other code owns, with rows `row_stride` elements apart (0 if packed).
OwnedRawView borrow_view(Executor& executor, void* data, int rank, Extent extent, int64 row_stride,
                         int64 element_bytes, int64 alignment, std::shared_ptr<void> keep_alive);

Future<void> fill_view(const RawView& raw, const void* element);
/// Copies `count` packed elements, staging them first, so that `from` is free again on return.
Future<void> upload_view(const RawView& raw, const void* from, int64 count);
/// Inside a task: copies the view to packed host memory, and returns when the copy has finished.
void read_view(Device& device, const RawView& raw, const Storage& locked, void* to);
Future<void> copy_view(const RawView& from, const RawView& to);

/// Large transfers go in pieces of this size, so that staging them takes little memory.
inline constexpr int64 max_staged_bytes = 16 << 20;

/// Cuts a box into boxes of at most `max_bytes`, in memory order, and calls `visit(origin, bytes)` for each.
void for_each_piece(Extent bytes, int64 max_bytes, const std::function<void(Index3, Extent)>& visit);

/// Throws InputError for a negative size, more dimensions than `rank`, or more than `max_elements` elements.
void check_extent(Extent extent, int rank, int64 max_elements, const char* what);

}  // namespace stigmo::detail

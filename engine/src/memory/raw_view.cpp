#include <fmt/format.h>

#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/raw_view.hpp>

namespace stigmo::detail {

void check_extent(Extent extent, int rank, int64 max_elements, const char* what) {
  if (min(extent.width, min(extent.height, extent.depth)) < 0) {
    throw InputError{fmt::format("{} cannot have the negative size {}", what, describe(extent))};
  }
  if ((rank < 2 && extent.height != 1) || (rank < 3 && extent.depth != 1)) {
    throw InputError{
        fmt::format("{} is {}-dimensional, and cannot have the size {}", what, rank, describe(extent))};
  }
  // Sides of 0 count as 1, so that no product of the others can overflow either.
  int64 count = 1;
  for (const int64 side : {extent.width, extent.height, extent.depth}) {
    if (__builtin_mul_overflow(count, max<int64>(side, 1), &count) || count > max_elements) {
      throw InputError{fmt::format("{} of {} is too large: the limit is {} elements", what, describe(extent),
                                   max_elements)};
    }
  }
}

std::shared_ptr<Storage> RawView::lock() const {
  auto locked = storage.lock();
  if (!locked || locked->is_disowned)
    throw StateError{"this view is empty, or the buffer or grid that it looked into is gone"};
  locked->check_readable();
  return locked;
}

std::shared_ptr<Storage> RawView::lock_on(const Executor& executor) const {
  auto locked = lock();
  if (&locked->executor() != &executor) {
    throw InputError{fmt::format("{} lives on another engine ({}), not on this one ({}): copy it over first",
                                 locked->name(), locked->executor().info().label, executor.info().label)};
  }
  if (locked->space == Space::host) {
    throw InputError{fmt::format("{} is not on the device: copy it into a Buffer first", locked->name())};
  }
  return locked;
}

void* RawView::pointer() const {
  const auto locked = lock();
  if (!locked->moves) return locked->data + offset;
  refuse_on_executor_thread("asking for a grid's pointer");
  return locked->executor().ask({{reads(locked)}}, [locked](Device& /*device*/) { return locked->data; }) +
         offset;
}

RawView RawView::part(Index3 origin, Extent size) const {
  const auto fits = [](int64 first, int64 count, int64 length) {
    return first >= 0 && count >= 0 && first <= length && count <= length - first;
  };
  const auto locked = lock();
  if (!fits(origin.x, size.width, extent.width) || !fits(origin.y, size.height, extent.height) ||
      !fits(origin.z, size.depth, extent.depth)) {
    const bool is_flat = extent.height == 1 && extent.depth == 1 && origin.y == 0 && origin.z == 0;
    throw InputError{fmt::format(
        "a range of {} at {} lies past the end of a view of {} elements, in {}", describe(size),
        is_flat ? std::to_string(origin.x) : fmt::format("({}, {}, {})", origin.x, origin.y, origin.z),
        describe(extent), locked->name())};
  }
  RawView result = *this;
  result.extent = size;
  if (size.count() != 0)
    result.offset += origin.z * slice_pitch + origin.y * row_pitch + origin.x * element_bytes;
  return result;
}

RawView RawView::reinterpreted(int64 new_bytes, int64 alignment) const {
  const auto locked = lock();
  const int64 row_bytes = bytes().width;
  const int64 base = locked->moves ? 0 : reinterpret_cast<int64>(locked->data);
  const bool rows_fit = (extent.height <= 1 || row_pitch % new_bytes == 0) &&
                        (extent.depth <= 1 || slice_pitch % new_bytes == 0);
  if (row_bytes % new_bytes != 0 || !rows_fit || (base + offset) % alignment != 0) {
    throw InputError{fmt::format(
        "rows of {} bytes, {} apart, from byte {} of {} cannot be read as elements of {} bytes aligned to {}",
        row_bytes, row_pitch, offset, locked->name(), new_bytes, alignment)};
  }
  RawView result = *this;
  result.extent.width = row_bytes / new_bytes;
  result.element_bytes = new_bytes;
  return result;
}

void for_each_piece(Extent bytes, int64 max_bytes, const std::function<void(Index3, Extent)>& visit) {
  if (bytes.count() == 0) return;
  const Extent piece{min(bytes.width, max_bytes), min(bytes.height, max<int64>(max_bytes / bytes.width, 1)),
                     min(bytes.depth, max<int64>(max_bytes / (bytes.width * bytes.height), 1))};
  for (int64 z = 0; z < bytes.depth; z += piece.depth) {
    for (int64 y = 0; y < bytes.height; y += piece.height) {
      for (int64 x = 0; x < bytes.width; x += piece.width) {
        visit({x, y, z}, {min(piece.width, bytes.width - x), min(piece.height, bytes.height - y),
                          min(piece.depth, bytes.depth - z)});
      }
    }
  }
}

}  // namespace stigmo::detail

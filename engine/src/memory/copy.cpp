// Chooses how to copy between two views.
#include <fmt/format.h>

#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/view.hpp>

#include "memory/peer_copy.hpp"

namespace stigmo::detail {
namespace {

/// Both views must have the same storage and extent.
bool views_overlap(const RawView& a, const RawView& b) {
  const Extent bytes = a.bytes();
  const auto row_start = [&](const RawView& raw, int64 row) {
    return raw.offset + row / bytes.height * raw.slice_pitch + row % bytes.height * raw.row_pitch;
  };
  // Each view's rows are in ascending order, so one merge pass finds any two rows that overlap.
  const int64 rows = bytes.height * bytes.depth;
  for (int64 i = 0, j = 0; i < rows && j < rows;) {
    const int64 distance = row_start(a, i) - row_start(b, j);
    if (std::abs(distance) < bytes.width) return true;
    ++(distance < 0 ? i : j);
  }
  return false;
}

Future<void> copy_within(const End& from, const End& to) {
  if (from.storage == to.storage && views_overlap(from.raw, to.raw)) {
    throw InputError{fmt::format("the two ends of a copy overlap in {}", from.storage->name())};
  }
  const Stream stream = from.storage->space == to.storage->space ? Stream::compute
                        : to.storage->space == Space::device     ? Stream::upload
                                                                 : Stream::download;
  return to.executor().submit(
      {.uses = {reads(from.storage), writes(to.storage)}, .stream = stream},
      [=](Device& device) { device.copy(to.region(), from.region(), to.raw.bytes(), stream); });
}

}  // namespace

Future<void> copy_view(const RawView& from_view, const RawView& to_view) {
  const End from{from_view};
  const End to{to_view};
  if (from.raw.extent != to.raw.extent) {
    throw InputError{fmt::format("cannot copy {} elements into {}: the lengths differ",
                                 describe(from.raw.extent), describe(to.raw.extent))};
  }
  if (from.raw.extent.count() == 0)
    return to.executor().submit({{reads(to.storage)}}, [](Device& /*device*/) {});
  if (&from.executor() == &to.executor()) return copy_within(from, to);
  if (from.is_on_gpu() && to.is_on_gpu() &&
      peer_copies(from.executor(), to.executor()) != PeerCopies::direct) {
    return copy_staged(from, to);
  }
  return copy_directly(from, to);
}

}  // namespace stigmo::detail

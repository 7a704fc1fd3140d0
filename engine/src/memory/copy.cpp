// Chooses the way of a copy between two views.
#include <fmt/format.h>

#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/view.hpp>

#include "memory/peer_copy.hpp"

namespace stigmo::detail {
namespace {

/// Two boxes in one storage.
bool windows_overlap(const Window& a, const Window& b) {
  const Extent bytes = a.bytes();
  const auto row_start = [&](const Window& window, int64 row) {
    return window.offset + row / bytes.height * window.slice_pitch + row % bytes.height * window.row_pitch;
  };
  // The rows of each lie in ascending order, so one merge finds any two that meet.
  const int64 rows = bytes.height * bytes.depth;
  for (int64 i = 0, j = 0; i < rows && j < rows;) {
    const int64 distance = row_start(a, i) - row_start(b, j);
    if (std::abs(distance) < bytes.width) return true;
    ++(distance < 0 ? i : j);
  }
  return false;
}

Future<void> copy_within(const End& from, const End& to) {
  if (from.storage == to.storage && windows_overlap(from.window, to.window)) {
    throw InputError{fmt::format("the two ends of a copy overlap in {}", from.storage->name())};
  }
  const Lane lane = from.storage->space == to.storage->space ? Lane::compute
                    : to.storage->space == Space::device     ? Lane::upload
                                                             : Lane::download;
  return to.executor().submit(
      {.uses = {reads(from.storage), writes(to.storage)}, .lane = lane},
      [=](Device& device) { device.copy(to.region(), from.region(), to.window.bytes(), lane); });
}

}  // namespace

Future<void> copy_window(const Window& from_window, const Window& to_window) {
  const End from{from_window};
  const End to{to_window};
  if (from.window.extent != to.window.extent) {
    throw InputError{fmt::format("cannot copy {} elements into {}: the lengths differ",
                                 describe(from.window.extent), describe(to.window.extent))};
  }
  if (from.window.extent.count() == 0) return to.executor().drain();
  if (&from.executor() == &to.executor()) return copy_within(from, to);
  if (from.is_on_gpu() && to.is_on_gpu() &&
      peer_copies(from.executor(), to.executor()) != PeerCopies::direct) {
    return copy_staged(from, to);
  }
  return copy_directly(from, to);
}

}  // namespace stigmo::detail

// Chooses the way of a copy between two views.
#include <fmt/core.h>

#include <numeric>
#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/engine/view.hpp>

#include "crossing.hpp"
#include "cuda_access.hpp"
#include "process.hpp"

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

/// On some hosts a peer copy reports success and writes nothing.
bool pattern_arrives(Executor& from, Executor& to) {
  std::vector<int32> pattern(1024);
  std::iota(pattern.begin(), pattern.end(), 1);
  const Extent extent{static_cast<int64>(pattern.size())};
  const OwnedWindow source = allocate_window(from, 1, extent, sizeof(int32), Space::device);
  const OwnedWindow target = allocate_window(to, 1, extent, sizeof(int32), Space::device);
  View<int32>{source.window}.upload(pattern).get();
  copy_directly(End{source.window}, End{target.window}).get();
  return View<int32>{target.window}.download().get() == pattern;
}

}  // namespace

bool direct_copies_work(Executor& from, Executor& to) {
  const int32 reader = to.info().ordinal;
  std::optional<bool> known;
  from.with_device([&](Device& device) { known = device.cuda()->direct_copies_work(reader); });
  if (known || is_engine_thread()) return known.value_or(false);  // the trial would have to wait

  bool work = false;
  try {
    from.with_device([&](Device& device) {
      work = device.cuda()->can_be_read_by(reader);
      if (work) device.cuda()->open_memory_to(reader);
    });
    if (work && !pattern_arrives(from, to)) throw DeviceError{"a trial copy did not arrive"};
  } catch (const DeviceError& error) {
    log(LogLevel::warning, fmt::format("copies from {} to {} will go through the host: {}", from.info().name,
                                       to.info().name, error.what()));
    work = false;
  } catch (const OutOfMemory&) {
    return false;
  }
  from.with_device([&](Device& device) { device.cuda()->note_direct_copies(reader, work); });
  return work;
}

Future<void> copy_window(const Window& from_window, const Window& to_window) {
  const End from{from_window};
  const End to{to_window};
  if (from.window.extent != to.window.extent) {
    throw InputError{fmt::format("cannot copy {} elements into {}: the lengths differ",
                                 describe(from.window.extent), describe(to.window.extent))};
  }
  if (from.window.extent.count() == 0) return to.executor().drain();
  if (&from.executor() == &to.executor()) return copy_within(from, to);
  if (from.is_on_gpu() && to.is_on_gpu() && !direct_copies_work(from.executor(), to.executor())) {
    return copy_staged(from, to);
  }
  return copy_directly(from, to);
}

}  // namespace stigmo::detail

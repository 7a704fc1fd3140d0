// Finds out whether direct copies between two GPUs work. On some hosts they report success and write nothing.
// On some drivers that begins when the target's pool is opened to a peer. So both pools get their final
// access rights before the trial, and the result holds for those two pools alone.
#include <fmt/format.h>

#include <cstdlib>
#include <numeric>
#include <set>
#include <stigmo/engine/detail/gpus.hpp>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/engine/view.hpp>

#include "executor/cuda_access.hpp"
#include "executor/process.hpp"
#include "memory/peer_copy.hpp"

namespace stigmo::detail {
namespace {

bool peer_copies_are_switched_off() {
  const char* const setting = std::getenv("STIGMO_PEER_COPIES");
  const std::string_view value = setting ? setting : "";
  if (value.empty() || value == "0" || value == "1") return value == "0";
  throw InputError{fmt::format("STIGMO_PEER_COPIES is \"{}\", but should be 0 or 1", value)};
}

bool pattern_arrives(Executor& from, Executor& to) {
  std::vector<int32> pattern(1024);
  std::iota(pattern.begin(), pattern.end(), 1);
  const Extent extent{static_cast<int64>(pattern.size())};
  const OwnedRawView source = allocate_view(from, 1, extent, sizeof(int32), Space::device);
  const OwnedRawView target = allocate_view(to, 1, extent, sizeof(int32), Space::device);
  View<int32>{source.raw}.upload(pattern).get();
  copy_directly(End{source.raw}, End{target.raw}).get();
  return View<int32>{target.raw}.download().get() == pattern;
}

PeerCopies try_peer_copies(Executor& from, Executor& to) try {
  if (from.info().ordinal != to.info().ordinal) {
    bool has_access = false;
    from.with_device([&](Device& device) { has_access = device.cuda()->can_be_read_by(to.info().ordinal); });
    if (!has_access) return PeerCopies::no_peer_access;
    const std::set<int32> peers = gpus_in_use(&DeviceInfo::ordinal);
    for (Executor* end : {&from, &to})
      end->with_device([&](Device& device) { device.cuda()->open_memory_once(peers); });
  }
  if (!pattern_arrives(from, to)) throw DeviceError{"a trial copy did not arrive"};
  return PeerCopies::direct;
} catch (const DeviceError& error) {
  log(LogLevel::warning, fmt::format("copies from {} to {} will go through the host: {}", from.info().label,
                                     to.info().label, error.what()));
  return PeerCopies::failed_trial;
} catch (const OutOfMemory&) {
  return PeerCopies::untried;
}

}  // namespace

PeerCopies peer_copies(Executor& from, Executor& to) {
  if (peer_copies_are_switched_off()) return PeerCopies::switched_off;
  uint64 target = 0;  // copies within one GPU are not peer copies, so its engines share one trial
  if (from.info().ordinal != to.info().ordinal)
    to.with_device([&](Device& device) { target = device.cuda()->serial(); });

  PeerCopies result = PeerCopies::untried;
  from.with_device([&](Device& device) { result = device.cuda()->trial_result(target); });
  if (result != PeerCopies::untried || is_engine_thread()) return result;  // the trial would have to wait
  result = try_peer_copies(from, to);
  from.with_device([&](Device& device) { device.cuda()->note_trial_result(target, result); });
  return result;
}

}  // namespace stigmo::detail

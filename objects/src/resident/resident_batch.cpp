#include "resident/resident_batch.hpp"

#include <algorithm>
#include <utility>

namespace stigmo::detail {
namespace {

int64 blocks_that_fit(int64 shared_bytes, const DeviceInfo& info) {
  constexpr int64 driver_bytes = 1024;  // of each block's shared memory
  return std::clamp<int64>((info.shared_bytes + driver_bytes) / (shared_bytes + driver_bytes), 1, 8);
}

/// Blocks that can share a multiprocessor split its threads, so that one works while another waits.
uint32 threads_for(const Descriptions& worlds, const DeviceInfo& info) {
  const int64 blocks =
      min(blocks_that_fit(worlds.shared_bytes(), info), divide_up(worlds.count(), info.processors));
  return static_cast<uint32>(
      min(max_resident_threads / blocks / 32 * 32, round_up(worlds.useful_threads() + 1, 32)));
}

}  // namespace

int64 worlds_in_wave(const WorldPlan& plan, const DeviceInfo& info) {
  if (info.shared_bytes == 0) return 0;
  // Two planes and the tallies, and an agent of a few members.
  return info.processors *
         blocks_that_fit(9 * plan.domain.held_cells() * std::ssize(plan.fields) + 32 * plan.capacity(), info);
}

ResidentBatch::ResidentBatch(Device& device, Executor& executor, Descriptions descriptions)
    : device_{device}, descriptions_{std::move(descriptions)} {
  const int64 worlds = descriptions_.count();
  const int64 bytes = std::ssize(descriptions_.bytes());
  memory_ = {executor, bytes + worlds * sizeof(WorldClock) + (worlds + 1) * sizeof(uint32),
             "a batch of worlds"};
  auto* const outcomes = reinterpret_cast<WorldClock*>(memory_.as<uint8>() + bytes);
  auto* const starts = reinterpret_cast<uint32*>(outcomes + worlds);
  device.write(memory_.as<uint8>(), descriptions_.bytes().data(), bytes);
  device.write(starts, descriptions_.starts().data(), worlds + 1);
  launch_ = {.descriptions = memory_.as<uint8>(),
             .starts = starts,
             .outcomes = outcomes,
             .segments = static_cast<int32>(descriptions_.segment_rules().size()),
             .worlds = static_cast<uint32>(worlds),
             .threads = threads_for(descriptions_, executor.info()),
             .shared_bytes = descriptions_.shared_bytes()};
}

void ResidentBatch::launch() {
  ResidentLaunch launch = launch_;
  for (; launch.first_step < descriptions_.max_steps(); launch.first_step = launch.end_step) {
    launch.end_step = launch.segments == 1 ? descriptions_.max_steps() : launch.first_step + 1;
    for (launch.segment = 0; launch.segment < launch.segments; ++launch.segment)
      device_.launch(descriptions_.segment_rules()[launch.segment]->resident, launch);
  }
  end_ = device_.record(Stream::compute);
}

std::vector<WorldClock> ResidentBatch::clocks() const {
  std::vector<WorldClock> clocks(descriptions_.count());
  device_.wait(Stream::download, end_);
  device_.read(clocks.data(), launch_.outcomes, std::ssize(clocks), Stream::download);
  return clocks;
}

}  // namespace stigmo::detail

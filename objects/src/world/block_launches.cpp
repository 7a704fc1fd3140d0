#include "block_launches.hpp"

#include <utility>

namespace stigmo::detail {

BlockLaunches::BlockLaunches(Device& device, Executor& executor, int64 worlds)
    : device_{device}, executor_{executor}, worlds_{worlds}, waiting_{executor.info().shared_bytes, worlds} {}

void BlockLaunches::add(const Stepper& stepper, const WorldState& world, const WorldPlan& plan, int32 steps) {
  waiting_.add(stepper, world, plan, steps);
  most_steps_ = max(most_steps_, steps);
  useful_threads_ = max(useful_threads_, max(plan.padded_cells() / 8, plan.room()));
  // With several visits a step, a second group of worlds would double the launches.
  if (launched_.empty() && waiting_.visitors().size() == 1 &&
      waiting_.count() == blocks_on_processor() * executor_.info().processors) {
    launch();
  }
}

int64 BlockLaunches::blocks_on_processor() const {
  constexpr int64 driver_bytes = 1024;  // of each block's shared memory
  const DeviceInfo& info = executor_.info();
  const int64 fitting = (info.shared_bytes + driver_bytes) / (waiting_.shared_bytes() + driver_bytes);
  return min<int64>(min(fitting, divide_up(worlds_, info.processors)), 8);
}

void BlockLaunches::launch() {
  const int64 worlds = waiting_.count();
  if (worlds == 0 || is_out_of_memory_) return;
  const int64 bytes = std::ssize(waiting_.bytes());
  Block memory;
  try {
    memory = {executor_, bytes + worlds * sizeof(WorldClock) + (worlds + 1) * sizeof(uint32),
              "a batch of worlds"};
  } catch (const OutOfMemory&) {
    is_out_of_memory_ = true;
    return;
  }
  auto* const outcomes = reinterpret_cast<WorldClock*>(memory.as<uint8>() + bytes);
  auto* const starts = reinterpret_cast<uint32*>(outcomes + worlds);
  device_.write(memory.as<uint8>(), waiting_.bytes().data(), bytes);
  device_.write(starts, waiting_.starts().data(), worlds + 1);

  const auto& visitors = waiting_.visitors();
  const int64 threads =
      min(most_resident_threads / blocks_on_processor() / 32 * 32, round_up(useful_threads_ + 1, 32));
  ResidentLaunch launch{.descriptions = memory.as<uint8>(),
                        .starts = starts,
                        .outcomes = outcomes,
                        .visits = static_cast<int32>(visitors.size()),
                        .worlds = static_cast<uint32>(worlds),
                        .threads = static_cast<uint32>(threads),
                        .shared_bytes = waiting_.shared_bytes()};
  for (; launch.first_step < most_steps_; launch.first_step = launch.end_step) {
    launch.end_step = launch.visits == 1 ? most_steps_ : launch.first_step + 1;
    for (launch.visit = 0; launch.visit < launch.visits; ++launch.visit)
      device_.launch(visitors[launch.visit]->resident, launch);
  }
  launched_.push_back(
      {std::exchange(waiting_, {executor_.info().shared_bytes, worlds_ - worlds}), memory, outcomes});
}

std::vector<WorldClock> BlockLaunches::finish() {
  launch();
  std::vector<WorldClock> clocks;
  for (const Launched& group : launched_) {
    const int64 count = group.descriptions.count();
    clocks.resize(clocks.size() + count);
    device_.read(&clocks.back() + 1 - count, group.outcomes, count);
  }
  return clocks;
}

}  // namespace stigmo::detail

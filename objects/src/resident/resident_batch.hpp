#pragma once

#include "resident/description.hpp"

namespace stigmo::detail {

/// About how many worlds like this one a device runs at once, with one block for each. 0 on a CPU.
int64 worlds_in_wave(const WorldPlan& plan, const DeviceInfo& info);

/// The launches that step a batch of similar worlds, with one GPU block for each. It lives inside one task.
class ResidentBatch {
 public:
  /// Puts the descriptions on the device. If this throws OutOfMemory, no world has changed.
  ResidentBatch(Device& device, Executor& executor, Descriptions descriptions);

  /// Queues the launches. If this throws, the worlds may be in the middle of a step.
  void launch();

  /// Waits for these launches, but not for later ones, and returns each world's clock.
  std::vector<WorldClock> clocks() const;

 private:
  Device& device_;
  Descriptions descriptions_;
  Allocation memory_;
  ResidentLaunch launch_;  ///< what all launches have in common
  std::shared_ptr<Event> end_;
};

}  // namespace stigmo::detail

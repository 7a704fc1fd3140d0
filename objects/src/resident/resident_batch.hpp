#pragma once

#include "resident/description.hpp"

namespace stigmo::detail {

/// About how many worlds like this one a device runs at once, with one block for each. 0 on a CPU.
int64 worlds_in_wave(const WorldPlan& plan, const DeviceInfo& info);

/// The launches that step a batch of similar worlds, with one GPU block for each. It lives inside one task.
class ResidentBatch {
 public:
  /// Queues the launches. Throws OutOfMemory, having done nothing, if the descriptions cannot be allocated.
  ResidentBatch(Device& device, Executor& executor, Descriptions descriptions);

  /// Waits for these launches, but not for later ones, and returns each world's clock.
  std::vector<WorldClock> clocks() const;

 private:
  Device& device_;
  Descriptions descriptions_;
  Allocation memory_;
  WorldClock* outcomes_;
  std::shared_ptr<Event> end_;
};

}  // namespace stigmo::detail

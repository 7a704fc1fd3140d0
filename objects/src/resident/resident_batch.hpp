#pragma once

#include "resident/description.hpp"

namespace stigmo::detail {

/// About how many worlds like this one a device runs at once, a block for each. 0 on a CPU.
int64 worlds_in_wave(const WorldPlan& plan, const DeviceInfo& info);

/// The blocks that take some steps of like worlds, one for each. It lives inside one task.
class ResidentBatch {
 public:
  /// Launches them. Throws OutOfMemory, and has then done nothing, if the descriptions find no room.
  ResidentBatch(Device& device, Executor& executor, Descriptions descriptions);

  /// Waits for these blocks, but not for later launches, and returns each world's clock.
  std::vector<WorldClock> clocks() const;

 private:
  Device& device_;
  Descriptions descriptions_;
  Allocation memory_;
  WorldClock* outcomes_;
  std::shared_ptr<Event> end_;
};

}  // namespace stigmo::detail

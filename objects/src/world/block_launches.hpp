#pragma once

#include "description.hpp"

namespace stigmo::detail {

/// Launches a block for each of some like worlds, inside one task. As soon as enough are described to fill
/// the GPU they are launched, and the rest are described while those run.
class BlockLaunches {
 public:
  BlockLaunches(Device& device, Executor& executor, int64 worlds);

  void add(const Stepper& stepper, const WorldState& world, const WorldPlan& plan, int32 steps);
  /// Waits, and returns the worlds' clocks in order. Where the device had no room for descriptions the list
  /// ends early, and the worlds beyond it have taken no step.
  std::vector<WorldClock> finish();

 private:
  struct Launched {
    Descriptions descriptions;
    Block memory;
    const WorldClock* outcomes;
  };

  /// Blocks that share a multiprocessor split its threads, so that one works while another waits.
  int64 blocks_on_processor() const;
  void launch();

  Device& device_;
  Executor& executor_;
  int64 worlds_;
  Descriptions waiting_;
  int32 most_steps_ = 0;
  int64 useful_threads_ = 0;
  std::vector<Launched> launched_;
  bool is_out_of_memory_ = false;
};

}  // namespace stigmo::detail

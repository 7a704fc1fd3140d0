#pragma once

#include "rules/trapping_guard.hpp"
#include "step/step.hpp"

namespace stigmo::detail {

/// Runs a world's step program with launches for each stage. It lives inside one task, and its members throw
/// RuleError. The other runner is ResidentBatch, which gives a whole world to one GPU block.
class LaunchRunner {
 public:
  LaunchRunner(Device& device, WorldState& world, const WorldPlan& plan)
      : device_{device}, world_{world}, plan_{plan}, guard_{world.lane_choice} {}

  /// Returns the steps taken, which are fewer once a stop condition is met.
  int64 advance(int64 steps);

  /// The world's next `count` steps.
  Step next_step(int32 count = 1) { return {device_, world_, plan_, guard_, world_.time().steps, count}; }
  /// Takes in a new reading of the world's clock, which showed `before`: warns of rounding, and throws any
  /// fault. `moment` words the fault's step, where that is not a number.
  void react_to_clock(const WorldClock& before, const char* moment = nullptr) const;

 private:
  /// The plan's program after all passes. A strip gets the halos, ghosts and arrays that it needs.
  StepProgram compile(bool may_fuse);
  void run_until(int64 end);
  /// Issues steps up to `end`, and finds out how many were taken. The first step starts at `first_stage`.
  void take_steps(const StepProgram& program, int64 end, std::size_t first_stage = 0);

  Device& device_;
  WorldState& world_;
  const WorldPlan& plan_;
  TrappingGuard guard_;
};

}  // namespace stigmo::detail

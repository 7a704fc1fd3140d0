#pragma once

#include "rules/trapping_guard.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {

/// Turns a plan into launches. It lives inside one task, and its members throw RuleError.
class Stepper {
 public:
  Stepper(Device& device, WorldState& world, const WorldPlan& plan)
      : device_{device}, world_{world}, plan_{plan} {}

  /// Runs the `start` of a population's rule, if it has one.
  void start(std::size_t population);
  /// Returns the steps taken, which are fewer once a stop condition is met.
  int64 advance(int64 steps);

  // For resident and split worlds, which issue their steps themselves.
  RuleLaunch<AgentKernelParams> agent_launch(std::size_t population) const;
  RuleLaunch<KernelParams> cell_launch(std::size_t cell_rule) const;
  /// Takes in a new reading of the world's clock, which showed `before`: warns of rounding, and throws any
  /// fault. `moment` words the fault's step, where that is not a number.
  void react_to_clock(const WorldClock& before, const char* moment = nullptr) const;

 private:
  /// Issues steps up to `end`, and reads how many were taken.
  void take_steps(int64 end);
  void issue_round(int32 steps);
  void issue_step();

  friend struct StepOrder;
  void act(const RulePart& part, std::size_t population);
  void serve_takes(const RulePart& part, std::size_t population, const FieldBinding& binding);
  void link_crowds(const RulePart& part, const FieldBinding& binding);
  void serve_crowds(const FieldPart& part);
  void settle(const RulePart& part, std::size_t population);
  void admit_children(const RulePart& part, std::size_t population);
  void add_deposits(std::size_t field);
  void feed_source(std::size_t field, const SourcePart& source);
  void rule_cells(const RulePart& part, std::size_t rule);
  void diffuse(std::size_t field);
  void test_stop(const StopPart& stop);

  template <class AnyParams>
  RuleLaunch<AnyParams> launch_of(const RulePart& part, int32 rule) const;
  RuleLaunch<AgentKernelParams> agent_launch(const RulePart& part, std::size_t population) const;
  Tick tick() const { return {world_.clock(), offset_}; }

  Device& device_;
  WorldState& world_;
  const WorldPlan& plan_;
  mutable TrappingGuard guard_;
  int64 step_ = 0;    ///< the steps before the one being issued, unless the world has halted
  int32 offset_ = 0;  ///< its place in its round
};

}  // namespace stigmo::detail

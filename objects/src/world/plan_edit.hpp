// The two ways to change a world's plan. A change takes effect atomically or not at all. Meanwhile other
// changes wait, and all other calls on the world see the old plan.
#pragma once

#include "step/world_state.hpp"

namespace stigmo::detail {

/// Keeps other changes out. Its additions take constant time, however many fields and sources the world has,
/// because they leave the step program to the next PlanEdit.
class PlanLock {
 public:
  /// If the world has events ahead, this waits for its queued work.
  explicit PlanLock(std::shared_ptr<WorldState> edited);

  /// The plan as it stands. The reference is valid until the next change.
  const WorldPlan& current() const { return *world->plan_; }
  /// Throws InputError unless a new part may have this name.
  void check_new_name(const std::string& name) const;

  void add_field(FieldPart field) const;
  void add_source(std::size_t field, SourcePart source) const;

  const std::shared_ptr<WorldState> world;

 protected:
  using Work = std::function<void(Device&, WorldState&, const WorldPlan&)>;
  /// Queues `work`, if there is any, and makes all later calls use `next`.
  void replace(std::shared_ptr<WorldPlan> next, const Work& work) const;

 private:
  /// The plan, or a copy of it if a task may hold it. The world's mutex must be locked.
  WorldPlan& unshared_plan() const;

  Account::Scope scope_;  ///< what a change allocates belongs to the world
  std::unique_lock<TaskSafeMutex> lock_;
};

/// Links the rules of a changed plan, and builds its step program. Unless the world is split, it also gives
/// the plan a neighbor table and arrays, and returns the arrays that must be filled.
std::vector<Array> complete_plan(WorldPlan& plan, const WorldState& world, Device* in_task);

/// Any change, which is made to a copy of the plan.
class PlanEdit : public PlanLock {
 public:
  explicit PlanEdit(std::shared_ptr<WorldState> edited) : PlanLock{std::move(edited)}, plan{current()} {}

  /// Completes the plan, and queues `work`, which initializes the new parts. Returns the new plan.
  std::shared_ptr<const WorldPlan> commit(Work work = {});

  WorldPlan plan;
};

}  // namespace stigmo::detail

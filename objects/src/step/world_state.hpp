#pragma once

#include <mutex>
#include <stigmo/engine/detail/task_safe_mutex.hpp>

#include "partition/subdomain.hpp"

namespace stigmo::detail {

FieldShape checked_shape(const WorldOptions& options);

/// A world on its engine. Between steps its whole state is the clock, the current plane of each field, and
/// each population's columns and census; all other memory of the plan is scratch space.
///
/// Of a split world this is one strip, and the leading strip has the plan.
class WorldState final : public Resource, public Part<WorldState> {
 public:
  WorldState(Executor& executor, std::string name, const WorldOptions& options, EngineRank place = {});

  /// Tells this world's fields from any other's.
  uint64 serial() const { return serial_; }
  /// For a world that replaces another, so that the fields that users hold stay its own.
  void succeed(const WorldState& old) { serial_ = old.serial_; }
  std::shared_ptr<const WorldPlan> plan() const;

  /// The rows of this process's strips.
  Rows rows_here() const;

  // For tasks.

  /// Null for a whole world.
  Subdomain* subdomain() const { return subdomain_.get(); }
  /// The plan as it is carried out here.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& whole) const {
    return subdomain_ ? subdomain_->localize(device, whole) : *whole;
  }
  /// Replaces a population's agents, in a plan that `localize` gave.
  void load_agents(Device& device, const WorldPlan& plan, std::size_t population,
                   const WorldSnapshot::Population& all) const;

  WorldClock* clock() const { return clock_.as<WorldClock>(); }
  /// Room for a field's totals.
  void* totals() const { return totals_.as<void>(); }
  /// What the clock showed when it was last read or set, which between tasks is what it shows.
  const WorldClock& time() const { return time_; }
  /// Strips all get the reading of the one whose fault comes first, if any has one.
  void read_clock(Device& device);
  /// For a reading that came with those of other worlds.
  void note_clock(const WorldClock& time) { time_ = time; }
  void set_clock(Device& device, int64 steps, bool stopped);

 private:
  friend class PlanEdit;

  uint64 serial_;
  Allocation clock_;
  Allocation totals_;
  WorldClock time_{};
  std::unique_ptr<Subdomain> subdomain_;
  TaskSafeMutex edit_mutex_;  ///< held for the whole of a PlanEdit
  mutable std::mutex mutex_;  ///< guards `plan_`, and is never held during a wait
  std::shared_ptr<const WorldPlan> plan_;
};

/// A task's uses: the world and all that is in it.
std::vector<Use> uses_of(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, bool is_written);

/// What has `work(device, strip, its plan)` run on a strip, for submit_on_parts.
template <class Work>
auto world_jobs(const std::shared_ptr<const WorldPlan>& plan, bool is_written, const Work& work) {
  return [&plan, is_written, &work](const std::shared_ptr<WorldState>& strip) {
    return Job{{uses_of(strip, *plan, is_written)}, [&state = *strip, plan, work](Device& device) {
                 return work(device, state, state.localize(device, plan));
               }};
  };
}

/// Queues `work(device, strip, its plan)` for each strip.
template <class Work>
auto submit_on(const std::shared_ptr<WorldState>& world, const std::shared_ptr<const WorldPlan>& plan,
               bool is_written, const Work& work) {
  return submit_on_parts(world, world_jobs(plan, is_written, work));
}

/// Gives a whole world the state of one with a like plan, and waits for that.
void copy_state(const std::shared_ptr<WorldState>& from, const std::shared_ptr<WorldState>& to);

/// A change to a world's plan, which takes effect whole at `commit` or else not at all. Other changes wait
/// meanwhile, and all other calls on the world see the old plan.
class PlanEdit {
 public:
  explicit PlanEdit(std::shared_ptr<WorldState> edited);

  /// Memory that is cleared before the committed work runs.
  std::vector<ZeroedAllocation>& fresh() { return fresh_; }
  /// Throws InputError unless a new part may have this name.
  void check_new_name(const std::string& name) const;

  using Work = std::function<void(Device&, WorldState&, const WorldPlan&)>;
  /// Queues `work`, which prepares what is new. Whatever is queued later follows the new plan.
  void commit(Work work = {});

  const std::shared_ptr<WorldState> world;

 private:
  std::unique_lock<TaskSafeMutex> lock_;
  std::vector<ZeroedAllocation> fresh_;

 public:
  WorldPlan plan;
};

}  // namespace stigmo::detail

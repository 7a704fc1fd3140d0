#pragma once

#include <mutex>
#include <stigmo/engine/detail/task_safe_mutex.hpp>

#include "partition/subdomain.hpp"

namespace stigmo::detail {

FieldShape checked_shape(const WorldOptions& options);

/// A world on its engine. Between steps its whole state is the clock, the current plane of each field, and
/// each population's columns and counts; all other memory of the plan is scratch space.
///
/// For a split world, a WorldState is one strip, and the process's leading strip holds the plan.
class WorldState final : public Resource, public Part<WorldState> {
 public:
  WorldState(Executor& executor, std::string name, const WorldOptions& options, EngineRank place = {});

  /// A number that tells this world's fields from those of any other world.
  uint64 serial() const { return serial_; }
  /// Takes over the serial of the world that this one replaces, so that users' field handles stay valid.
  void succeed(const WorldState& old) { serial_ = old.serial_; }
  std::shared_ptr<const WorldPlan> plan() const;

  /// The rows of this process's strips.
  Rows rows_here() const;

  // Only tasks may call the member functions below.

  /// Null unless the world is split.
  Subdomain* subdomain() const { return subdomain_.get(); }
  /// This strip's version of the plan, or `whole` itself if the world is not split.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& whole) const {
    return subdomain_ ? subdomain_->localize(device, whole) : *whole;
  }
  /// Replaces a population's agents. `plan` must come from `localize`.
  void load_agents(Device& device, const WorldPlan& plan, std::size_t population,
                   const WorldSnapshot::Population& all) const;

  WorldClock* clock() const { return clock_.as<WorldClock>(); }
  /// Device memory for one field's totals.
  void* totals() const { return totals_.as<void>(); }
  /// The host's copy of the clock, from when it was last read or set. Between tasks it is up to date.
  const WorldClock& time() const { return time_; }
  /// Updates `time()`. If any strip has a fault, all get the clock of the strip with the earliest fault.
  void read_clock(Device& device);
  /// Updates `time()` from a clock that was read back in a batch with those of other worlds.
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

/// The resources that a task on the world uses: the world, its fields and its neighbor table.
std::vector<Use> uses_of(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, bool is_written);

/// Returns a function for submit_on_parts, which makes each strip's job: `work(device, strip, local plan)`.
template <class Work>
auto world_jobs(const std::shared_ptr<const WorldPlan>& plan, bool is_written, const Work& work) {
  return [&plan, is_written, &work](const std::shared_ptr<WorldState>& strip) {
    return Job{{uses_of(strip, *plan, is_written)}, [&state = *strip, plan, work](Device& device) {
                 return work(device, state, state.localize(device, plan));
               }};
  };
}

/// Queues `work(device, strip, local plan)` for each strip.
template <class Work>
auto submit_on(const std::shared_ptr<WorldState>& world, const std::shared_ptr<const WorldPlan>& plan,
               bool is_written, const Work& work) {
  return submit_on_parts(world, world_jobs(plan, is_written, work));
}

/// Copies the state of an unsplit world to another with an equivalent plan, and waits for the copy.
void copy_state(const std::shared_ptr<WorldState>& from, const std::shared_ptr<WorldState>& to);

/// A change to a world's plan, which takes effect atomically at `commit` or else not at all. Meanwhile other
/// edits wait, and all other calls on the world see the old plan.
class PlanEdit {
 public:
  explicit PlanEdit(std::shared_ptr<WorldState> edited);

  /// Memory that is cleared before the committed work runs.
  std::vector<ZeroedAllocation>& fresh() { return fresh_; }
  /// Throws InputError unless a new part may have this name.
  void check_new_name(const std::string& name) const;

  using Work = std::function<void(Device&, WorldState&, const WorldPlan&)>;
  /// Queues `work`, which initializes the new parts. Work that is queued later uses the new plan.
  void commit(Work work = {});

  const std::shared_ptr<WorldState> world;

 private:
  std::unique_lock<TaskSafeMutex> lock_;
  std::vector<ZeroedAllocation> fresh_;

 public:
  WorldPlan plan;
};

}  // namespace stigmo::detail

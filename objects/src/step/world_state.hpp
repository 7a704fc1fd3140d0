#pragma once

#include <mutex>
#include <stigmo/engine/detail/task_safe_mutex.hpp>
#include <stigmo/objects/detail/step_paths.hpp>
#include <unordered_map>

#include "partition/seam_balancer.hpp"
#include "rules/lane_choice.hpp"

namespace stigmo::detail {

struct PassReport;

FieldShape checked_shape(const WorldOptions& options);

/// A world on its engine. Between steps its whole state is the clock, the current plane of each field,
/// each population's columns and counts, and the cell rules' counters; all other memory of the plan is
/// scratch space.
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
  // Unlike `plan`, these do not make the next addition of a field or a source copy the plan.
  const FieldShape& shape() const { return shape_; }
  std::shared_ptr<Field> field(std::size_t index) const;
  /// Throws InputError for an unknown name.
  std::size_t field_index(const std::string& name) const;

  /// The rows that this process's strips had at first. In a single process they are all rows.
  Rows first_rows_here() const { return rows_here_among(strips_of(shape_, engine_rank)); }
  Rows rows_here_among(const Strips& strips) const;

  /// While the result lives, no call changes the plan.
  std::unique_lock<TaskSafeMutex> keep_edits_out() { return std::unique_lock{edit_mutex_}; }

  // Only tasks may call the member functions below.

  /// Null unless the world is split.
  Subdomain* subdomain() const { return subdomain_.get(); }
  SeamBalancer& balancer() const { return *balancer_; }
  /// The plan that stood when a task was queued, unless an event has made a newer plan since then.
  std::shared_ptr<const WorldPlan> standing(const std::shared_ptr<const WorldPlan>& queued) const;
  /// Makes the plan of an event stand for later tasks, and for later calls.
  void advance_plan(std::shared_ptr<WorldPlan> next);
  /// This strip's version of the standing plan, which is that plan itself if the world is not split.
  const WorldPlan& localize(Device& device, const std::shared_ptr<const WorldPlan>& queued) const;
  /// Replaces a population's agents. `plan` must come from `localize`.
  void load_agents(Device& device, const WorldPlan& plan, std::size_t population,
                   const WorldSnapshot::Population& all) const;

  WorldClock* clock() const { return clock_.as<WorldClock>(); }
  /// Device memory for one field's totals.
  FieldTotals* totals() const { return totals_.as<FieldTotals>(); }
  PassReport* pass_report() const;
  /// This strip's share of a cell rule's `max_counters` counters.
  int64* cell_counters(std::size_t cell_rule) const;
  /// The counters of the cell rules that have any, summed over all strips.
  std::vector<CellRuleSummary> read_cell_counters(Device& device, const WorldPlan& plan) const;
  /// The inverse. `counters` has an item for each of those rules, with a name and counters.
  void write_cell_counters(Device& device, const WorldPlan& plan,
                           std::span<const WorldSnapshot::Population> counters) const;
  /// The host's copy of the clock, from when it was last read or set. Between tasks it is up to date.
  const WorldClock& time() const { return time_; }
  /// Updates `time()`. If any strip has a fault, all get the clock of the strip with the earliest fault.
  void read_clock(Device& device);
  /// Updates `time()` from a clock that was read back in a batch with those of other worlds.
  void note_clock(const WorldClock& time) { time_ = time; }
  void set_clock(Device& device, int64 steps, bool stopped);
  /// Sets a clock that has halted for a replay to the step that must be taken again. It keeps any fault.
  void resume_clock(Device& device);

  StepPaths paths;
  LaneChoice lane_choice{paths};

 private:
  friend class PlanLock;

  uint64 serial_;
  FieldShape shape_;
  Allocation clock_;
  Allocation totals_;  ///< and then the report of fused passes, and the cell rules' counters
  WorldClock time_{};
  std::unique_ptr<Subdomain> subdomain_;
  std::unique_ptr<SeamBalancer> balancer_;
  mutable std::shared_ptr<const WorldPlan> plan_of_event_;  ///< until a task comes with a plan that is as new
  TaskSafeMutex edit_mutex_;                                ///< held by a PlanLock
  mutable std::mutex mutex_;  ///< guards the members below, and is never held during a wait
  std::shared_ptr<WorldPlan> plan_;
  mutable bool is_plan_shared_ = false;  ///< `plan` has handed it out, so it must not change
  std::unordered_map<std::string, std::size_t> field_indices_;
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

/// Queues `work(device, strip, local plan)` for each strip, with the plan as it stands. The work only reads
/// the world, so its errors do not fail the world.
template <class Work>
auto submit_reading(const std::shared_ptr<WorldState>& world, const Work& work) {
  return submit_on_parts(world, world_jobs(world->plan(), /*is_written=*/false, work));
}

/// As submit_reading, for work that changes the world.
template <class Work>
auto submit_writing(const std::shared_ptr<WorldState>& world, const Work& work) {
  return submit_on_parts(world, world_jobs(world->plan(), /*is_written=*/true, work));
}

/// As submit_writing, for a caller that holds a PlanLock, and so must not wait for the queue.
template <class Work>
void submit_writing_at_once(const std::shared_ptr<WorldState>& world,
                            const std::shared_ptr<const WorldPlan>& plan, const Work& work) {
  submit_on_parts_at_once(world, world_jobs(plan, /*is_written=*/true, work));
}

/// The rows of this process's strips. Over ranks, a run may change them, so this waits for the queued work.
Rows rows_here(const std::shared_ptr<WorldState>& world);

/// Copies the state of an unsplit world to another with an equivalent plan, and waits for the copy.
void copy_state(const std::shared_ptr<WorldState>& from, const std::shared_ptr<WorldState>& to);

}  // namespace stigmo::detail

#pragma once

#include <mutex>

#include "plan.hpp"

namespace stigmo::detail {

/// A world on its engine. Between steps its whole state is the clock, the current plane of each field, and
/// each population's columns and census; all other memory of the plan is scratch space.
class WorldState final : public Resource {
 public:
  WorldState(Executor& executor, std::string name, const WorldOptions& options);

  /// Tells this world's fields from any other's.
  uint64 serial() const { return serial_; }
  std::shared_ptr<const WorldPlan> plan() const;

  // For tasks.

  WorldClock* clock() const { return clock_.as<WorldClock>(); }
  /// Room for a field's totals.
  void* totals() const { return totals_.as<void>(); }
  /// What the clock showed when it was last read or set, which between tasks is what it shows.
  const WorldClock& time() const { return time_; }
  void read_clock(Device& device) { device.read(&time_, clock()); }
  /// For a reading that came with those of other worlds.
  void note_clock(const WorldClock& time) { time_ = time; }
  void set_clock(Device& device, int64 steps, bool stopped);

 private:
  friend class PlanEdit;

  uint64 serial_;
  Block clock_;
  Block totals_;
  WorldClock time_{};
  mutable std::mutex mutex_;
  std::shared_ptr<const WorldPlan> plan_;
};

/// A task's uses: the world and all that is in it.
std::vector<Use> uses_of(const std::shared_ptr<WorldState>& world, const WorldPlan& plan, bool is_written);

/// A change to a world's plan, which takes effect whole at `commit` or else not at all. Other calls on the
/// world wait meanwhile.
class PlanEdit {
 public:
  explicit PlanEdit(std::shared_ptr<WorldState> edited);

  /// Memory that is cleared before the committed work runs.
  ZeroedBlock zeroed(uint64 bytes, const std::string& purpose);
  /// Throws InputError unless a new part may have this name.
  void check_new_name(const std::string& name) const;

  using Work = std::function<void(Device&, WorldState&, const WorldPlan&)>;
  /// Queues `work`, which prepares what is new. Whatever is queued later follows the new plan.
  void commit(Work work = {});

  const std::shared_ptr<WorldState> world;

 private:
  std::unique_lock<std::mutex> lock_;
  std::vector<ZeroedBlock> fresh_;

 public:
  WorldPlan plan;
};

}  // namespace stigmo::detail

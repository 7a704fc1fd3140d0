#pragma once

#include <array>
#include <queue>
#include <stigmo/engine/detail/task.hpp>
#include <tuple>

namespace stigmo::detail {

inline int32 priority_of(const Task& task) {
  return task.account ? task.account->priority.load(std::memory_order_relaxed) : 0;
}

/// The tasks that are ready, in the order in which they take turns. This is stride scheduling. Time is
/// divided into rounds, in each of which an object may use one slice of time, doubled for each level of its
/// priority. Within a round, tasks go by priority and then in the order of submission. An object that has
/// used up its slice waits for a later round, so none starves.
///
/// Runs are kept apart from other tasks, since they also wait for capacity on the device. Tasks that belong
/// to no object count as one object.
class FairQueue {
 public:
  static constexpr double slice_seconds = 2e-3;
  enum Kind { others, runs };

  bool is_empty(Kind kind) const { return heaps_[kind].empty(); }
  void push(Task& task, Kind kind);
  /// The first task of a kind that has any.
  Task& top(Kind kind);
  Task& pop(Kind kind);
  /// Whether a task that is not a run comes next. It goes before the runs of its round, and before all runs
  /// that were submitted after it.
  bool is_other_next();
  /// Charges the task's object for a turn.
  void charge(const Task& task, Kind kind, double seconds);

 private:
  struct Entry {
    int64 round;
    int32 priority;
    uint64 number;
    Task* task;

    /// Whether it comes later.
    bool operator<(const Entry& other) const {
      return std::tie(other.round, priority, other.number) < std::tie(round, other.priority, number);
    }
  };

  double& rounds_used(const Task& task, Kind kind);
  const Entry& top_entry(Kind kind);

  std::array<std::priority_queue<Entry>, 2> heaps_;
  std::array<double, 2> rounds_used_by_no_object_{};
  int64 round_ = 1;
  int64 joiners_ = 0;  ///< the objects that have come from idleness in this round
};

}  // namespace stigmo::detail

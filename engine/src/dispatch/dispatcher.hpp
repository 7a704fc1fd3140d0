#pragma once

#include "dispatch/disposals.hpp"
#include "dispatch/fair_queue.hpp"
#include "dispatch/task_graph.hpp"
#include "runs/batcher.hpp"

namespace stigmo::detail {

/// A task or a disposal, as it comes from a caller. It is small, so that several share a cache line.
struct Arrived {
  std::unique_ptr<Task> task;
  std::unique_ptr<Disposal> disposal{};
};

/// Decides what an engine does next, on the executor thread. A task waits in the TaskGraph for the tasks that
/// it conflicts with, and then in the FairQueue for its turn. What comes after a barrier waits outside of
/// both.
class Dispatcher final : Batcher::Owner {
 public:
  /// `has_arrivals` says whether callers have queued more than has been added here.
  Dispatcher(Issuer& issuer, Disposals& disposals, std::function<bool()> has_arrivals);
  /// Drops the tasks that are left, without running them.
  ~Dispatcher();

  /// Comes before each handler's calls of `add` and `serve`.
  void begin_handler();
  void add(Arrived arrived);
  /// Says that no more tasks will come.
  void note_stop();
  bool has_tasks() const { return !graph_.is_empty() || !behind_barrier_.empty(); }

  /// Issues tasks for a slice of time, or one chunk of a run, whichever ends first. Returns how long to wait
  /// for more arrivals before the next call, or nothing if only an arrival or Executor::wake can bring more
  /// work.
  std::optional<Clock::duration> serve();

 private:
  void make_ready(Task& task) override;
  void finish(Task& task) override;
  bool has_other_work() const override;

  /// False for a barrier that must still wait.
  bool admit(Arrived& arrived);
  void admit_after_barrier();
  /// As `serve`, for the tasks up to the first turn of a run.
  std::optional<Clock::duration> take_turns(Clock::time_point start);
  void take_turn_of_other();
  void run_due_disposals();
  void cancel_unobserved_runs();

  Issuer& issuer_;
  Disposals& disposals_;
  std::function<bool()> has_arrivals_;
  std::deque<Arrived> behind_barrier_;  ///< a barrier that waits, and all that came after it
  TaskGraph graph_;
  std::vector<Task*> waiting_for_engines_;
  FairQueue ready_;
  Batcher batcher_;
  bool has_new_tasks_ = false;  ///< in this handler
  std::optional<Clock::time_point> next_look_at_runs_;
};

}  // namespace stigmo::detail

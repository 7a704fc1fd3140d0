#pragma once

#include <array>

#include "executor/watcher.hpp"

namespace stigmo::detail {

/// What the host saw of one turn of a task.
struct Turn {
  Clock::time_point start;
  Clock::time_point end{};
  Clock::duration waited{};  ///< for other engines
  int64 steps = 0;
  std::exception_ptr error{};
  bool is_measured = false;  ///< a GPU worked on nothing else meanwhile, and has finished
};

/// Gives tasks to the device, on the executor thread. It orders their streams, propagates their failures, and
/// hands them to the watcher in submissions: groups of turns that end with one event.
class Issuer {
 public:
  /// `wake` is called from another thread when the device can take a chunk again.
  Issuer(Device& device, const DeviceInfo& info, Health& health, Backlog& backlog, BusyClock& busy,
         std::function<void()> wake);
  /// Returns when every finished task is complete.
  ~Issuer() { close_submission(); }

  Device& device() const { return device_; }
  const DeviceInfo& info() const { return info_; }

  /// Gives the task one turn, or its failure. Returns the seconds that the turn will cost the engine.
  double take_turn(Task& task);
  /// Reading the clock costs a tenth of a small task on some machines. So a turn counts from the end of the
  /// last one, or from the last call of `read_clock`, which must follow any wait between turns.
  Clock::time_point read_clock() { return time_ = Clock::now(); }
  Clock::time_point time() const { return time_; }
  /// Takes a task that has had its last turn.
  void finish(std::unique_ptr<Task> task);

  /// Whether the device holds so little of earlier chunks that it should get another.
  bool has_capacity_for_chunk() { return watcher_.has_capacity_for_chunk(); }
  /// Ends the open submission, and returns its event. An event costs a third of a launch, so short tasks
  /// whose futures nobody holds share one.
  std::shared_ptr<Event> close_submission(Stream stream = Stream::compute);

  // The parts of `take_turn`, for batches.

  /// Starts the clock of the open submission, unless it is running.
  void open_submission();
  /// Gets the device ready for the task, or gives the task its failure and returns false.
  bool prepare(Task& task);
  /// Calls the task once, and again while it is unfinished and has taken less than `duration`. On a CPU,
  /// several threads may call this at once.
  Turn run(Task& task, Clock::time_point start, Clock::duration duration = {}) const;
  /// Records a turn, and returns its cost in seconds.
  double note(Task& task, const Turn& turn);
  /// Gives the task's object a part of the open submission's time; see TimeShare.
  void add_share(Task& task, double host_seconds, double device_seconds, int64 steps, int64 steps_done);
  void fail(Task& task, const std::exception_ptr& error);

  /// Puts off closing the submission for as long as it lives.
  class KeepOpen {
   public:
    explicit KeepOpen(Issuer& issuer) : issuer_{issuer} { issuer_.keeps_open_ = true; }
    KeepOpen(const KeepOpen&) = delete;
    KeepOpen& operator=(const KeepOpen&) = delete;
    ~KeepOpen() {
      issuer_.keeps_open_ = false;
      issuer_.close_if_due();
    }

   private:
    Issuer& issuer_;
  };

 private:
  void close_if_due(Stream stream = Stream::compute);
  void order_streams(const TaskPlan& plan);
  /// The streams that a task must wait for on account of tasks that touch unlisted memory. Those keep their
  /// order with copies on the other streams.
  std::array<bool, stream_count> streams_to_follow_for_user(const TaskPlan& plan);
  void propagate_failure(const std::shared_ptr<Failure>& failure, const TaskPlan& plan);

  Device& device_;
  const DeviceInfo& info_;
  Health& health_;
  BusyClock& busy_;
  Clock::time_point time_;

  Submission submission_;
  bool is_open_ = false;
  bool must_close_ = false;
  bool keeps_open_ = false;
  double open_seconds_ = 0;
  const Resource* sole_object_ = nullptr;  ///< the object of the open submission's large run, if it has one
  /// The open submission's resources that have been used on more than one stream.
  std::vector<std::shared_ptr<Resource>> multi_stream_resources_;
  // For each copy stream: whether the next user's task must wait for the stream, and whether the stream must
  // wait for a user's task.
  std::array<bool, stream_count> is_ahead_of_user_{};
  std::array<bool, stream_count> is_behind_user_{};

  Watcher watcher_;
};

}  // namespace stigmo::detail

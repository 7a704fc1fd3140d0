#pragma once

#include <array>

#include "executor/watcher.hpp"
#include "runs/run_batch.hpp"

namespace stigmo::detail {

/// Gives tasks to the device, on the executor thread: orders their lanes, spreads their failures, and hands
/// them to the watcher in flights.
class Issuer {
 public:
  Issuer(Device& device, Health& health, Backlog& backlog);
  /// Returns when every task is complete.
  ~Issuer() { close_submission(); }

  void issue(std::unique_ptr<Task> task);
  /// Adds small runs, sorted by kind, to the batch. Until that is finished, no other task may touch what they
  /// write.
  void join_batch(std::vector<std::unique_ptr<Task>> runs);
  void finish_batch();

  /// Ends the open flight with an event. An event costs a third of a launch, so tasks whose
  /// futures nobody holds share one.
  void close_submission(Stream stream = Stream::compute);

 private:
  /// Gets the device ready for the task, or gives the task its failure and returns false.
  bool prepare(Task& task);
  void fail(Task& task, const std::exception_ptr& error);
  /// Adds an issued task to the open flight. Returns whether that should end now.
  bool add_to_submission(std::unique_ptr<Task> task);
  void order_streams(const TaskPlan& plan);
  /// A user's task may touch anything, so copies on other lanes keep their order with it.
  std::array<bool, stream_count> streams_to_follow_for_user(const TaskPlan& plan);
  void spread(const std::shared_ptr<Failure>& failure, const TaskPlan& plan);

  Device& device_;
  std::string engine_name_;
  Health& health_;
  RunBatch batch_{device_};
  Submission submission_;
  /// What the open flight uses, and has changed lanes before.
  std::vector<std::shared_ptr<Resource>> moving_;
  // By lane: whether it has work that the next user's task must wait for, and the other way round.
  std::array<bool, stream_count> is_ahead_of_user_{};
  std::array<bool, stream_count> is_behind_user_{};

  Watcher watcher_;
};

}  // namespace stigmo::detail

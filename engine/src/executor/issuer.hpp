#pragma once

#include <array>

#include "executor/watcher.hpp"
#include "runs/run_batch.hpp"

namespace stigmo::detail {

/// Gives tasks to the device, on the executor thread. It orders their streams, propagates their failures, and
/// hands them to the watcher in submissions: groups of tasks that end with one event.
class Issuer {
 public:
  Issuer(Device& device, Health& health, Backlog& backlog);
  /// Returns when every task is complete.
  ~Issuer() { close_submission(); }

  void issue(std::unique_ptr<Task> task);
  /// Adds small runs, sorted by kind, to the batch. Until the batch is finished, no other task may touch what
  /// the runs write.
  void join_batch(std::vector<std::unique_ptr<Task>> runs);
  void finish_batch();

  /// Ends the open submission with an event. An event costs a third of a launch, so tasks whose futures
  /// nobody holds share an event.
  void close_submission(Stream stream = Stream::compute);

 private:
  /// Gets the device ready for the task, or gives the task its failure and returns false.
  bool prepare(Task& task);
  void fail(Task& task, const std::exception_ptr& error);
  /// Adds an issued task to the open submission. Returns whether the submission should be closed now.
  bool add_to_submission(std::unique_ptr<Task> task);
  void order_streams(const TaskPlan& plan);
  /// The streams that a task must wait for on account of users' tasks. A user's task may touch any memory, so
  /// it keeps its order with copies on the other streams.
  std::array<bool, stream_count> streams_to_follow_for_user(const TaskPlan& plan);
  void propagate_failure(const std::shared_ptr<Failure>& failure, const TaskPlan& plan);

  Device& device_;
  std::string engine_name_;
  Health& health_;
  RunBatch batch_{device_};
  Submission submission_;
  /// The open submission's resources that have been used on more than one stream.
  std::vector<std::shared_ptr<Resource>> multi_stream_resources_;
  // For each copy stream: whether the next user's task must wait for the stream, and whether the stream must
  // wait for a user's task.
  std::array<bool, stream_count> is_ahead_of_user_{};
  std::array<bool, stream_count> is_behind_user_{};

  Watcher watcher_;
};

}  // namespace stigmo::detail

#pragma once

#include <deque>
#include <stigmo/engine/detail/task.hpp>
#include <thread>

#include "executor/backlog.hpp"
#include "executor/health.hpp"

namespace stigmo::detail {

/// Issued tasks, and the event that the device reaches when it has finished them.
struct Submission {
  std::vector<std::unique_ptr<Task>> tasks;
  std::shared_ptr<Event> end;
  Clock::time_point start;
  bool is_awaited = false;  ///< someone holds a future of one of the tasks
};

/// Completes tasks, in order, as the device finishes them. It has a thread of its own so that a future does
/// not wait for whatever the executor runs next. It polls events, because the driver drops host callbacks
/// after a fault, which would leave futures hanging.
class Watcher {
 public:
  Watcher(std::string engine_name, Health& health, Backlog& backlog);
  /// Completes every task first.
  ~Watcher();

  void watch(Submission submission);

 private:
  void run();
  void wait_for_end(const Submission& submission);
  void complete(Submission& submission);

  std::string engine_name_;
  Health& health_;
  Backlog& backlog_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Submission> submissions_;
  std::atomic<int64> unfinished_{0};
  std::atomic<int64> awaited_{0};
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace stigmo::detail

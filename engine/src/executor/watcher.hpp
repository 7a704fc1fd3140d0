#pragma once

#include <deque>
#include <stigmo/engine/detail/task.hpp>
#include <stigmo/engine/run.hpp>
#include <thread>

#include "executor/backlog.hpp"
#include "executor/busy_clock.hpp"
#include "executor/health.hpp"

namespace stigmo::detail {

/// One object's part of a submission. The pointers stay valid because their task ends in this submission or
/// in a later one.
struct TimeShare {
  const Resource* object;  ///< null for work that belongs to no object
  Account* account;
  double host_seconds;  ///< the objects share the submission's time in proportion to these
  int64 tasks = 0;      ///< that are not runs
  int64 steps = 0;
  RunProgress* progress = nullptr;  ///< if not null, it gets `steps_done` at the submission's end
  int64 steps_done = 0;
};

/// Issued turns, the tasks that they have finished, and the event that the device reaches after them.
struct Submission {
  std::vector<std::unique_ptr<Task>> tasks;
  std::vector<TimeShare> shares;
  std::shared_ptr<Event> end;
  Clock::duration waited{};  ///< for other engines
  double chunk_seconds = 0;  ///< how long a GPU is expected to take for the chunks of runs
  bool is_full = false;      ///< it was closed in the middle of a stream of tasks
  bool is_awaited = false;   ///< someone holds a future of one of the tasks
};

/// Completes tasks, in order, as the device finishes them. It has a thread of its own so that a future does
/// not wait for whatever the executor runs next. It polls events, because the driver drops host callbacks
/// after a fault, which would leave futures hanging.
class Watcher {
 public:
  Watcher(const DeviceInfo& info, Health& health, Backlog& backlog, BusyClock& busy,
          std::function<void()> wake);
  /// Completes every task first.
  ~Watcher();

  void watch(Submission submission);
  bool has_chunks() const { return chunks_ahead_ != 0; }
  /// After this has returned false, `wake` is called when the device has finished another chunk.
  bool has_capacity_for_chunk();

 private:
  void run();
  bool is_anyone_waiting() const { return awaited_ > 0 || is_capacity_wanted_; }
  void wait_for_end(const Submission& submission);
  void account_for(const Submission& submission);
  void complete(Submission& submission);

  const DeviceInfo& info_;
  Health& health_;
  Backlog& backlog_;
  BusyClock& busy_;
  std::function<void()> wake_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Submission> submissions_;
  std::atomic<int64> unfinished_{0};
  std::atomic<int64> awaited_{0};
  std::atomic<int64> chunks_ahead_{0};  ///< the unfinished submissions that have chunks
  double seconds_ahead_ = 0;
  std::atomic<bool> is_capacity_wanted_{false};
  bool is_ending_ = false;
  std::thread thread_;
};

}  // namespace stigmo::detail

#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <stigmo/kernels/portable.hpp>
#include <utility>

namespace stigmo::detail {

/// A deferred free or destructor; see Executor::dispose.
struct Disposal {
  std::function<void()> release;
  bool is_users_code = false;
  uint64 earlier_tasks = 0;  ///< how many tasks had entered the TaskGraph before it
};

/// The disposals that wait for earlier tasks. Only the executor thread uses this, except where noted.
class Disposals {
 public:
  /// Counts a disposal that is on its way here. Safe from any thread.
  void announce() { ++unfinished_; }
  /// Whether any that was announced has yet to finish. Safe from any thread.
  bool has_unfinished() const { return unfinished_ != 0; }

  void add(Disposal disposal) { waiting_[disposal.is_users_code].push_back(std::move(disposal)); }
  bool has_waiting(bool of_users) const { return !waiting_[of_users].empty(); }

  /// Runs those of one kind that came before the task with this number.
  void run_before(uint64 task_number, bool of_users) {
    auto& waiting = waiting_[of_users];
    while (!waiting.empty() && waiting.front().earlier_tasks <= task_number) {
      auto release = std::move(waiting.front().release);
      waiting.pop_front();
      is_running_ = true;
      std::exchange(release, {})();
      is_running_ = false;
      --unfinished_;
    }
  }
  void run_all() {
    for (const bool of_users : {true, false}) run_before(~uint64{0}, of_users);
  }

  /// Stops counting the disposal that is under way, if any, since it will never return.
  void forget_running() { unfinished_ -= std::exchange(is_running_, false) ? 1 : 0; }

 private:
  std::deque<Disposal> waiting_[2];
  bool is_running_ = false;
  alignas(64) std::atomic<int64> unfinished_{0};
};

}  // namespace stigmo::detail

#pragma once

#include <atomic>
#include <condition_variable>
#include <stigmo/config/sweep.hpp>
#include <thread>

namespace stigmo::detail {

/// Where a crew gets its runs, and leaves its rows.
struct SweepFeed {
  /// The next run, or none once all are taken. Called on the hands' threads, one at a time.
  std::function<std::optional<int64>()> take;
  /// Called on the caller's thread, at least ten times a second, with the rows that are new, if any.
  /// Returning false ends the work.
  std::function<bool(const std::vector<SweepRow>&)> deliver;
};

/// Threads that pull runs from one feed, so that a slow one holds nobody up.
class SweepThreadPool {
 public:
  /// What one thread does. If it throws, the work ends with that error.
  using Worker = std::function<void(SweepThreadPool&)>;

  /// Returns once every hand has.
  static void work(const std::vector<Worker>& workers, const SweepFeed& feed);

  // For hands.

  std::optional<int64> take();
  /// Waits while the caller is behind, so that rows cannot pile up.
  void add_rows(std::vector<SweepRow> rows);
  /// Hands then drop the runs that they have under way.
  const std::atomic<bool>& is_ending() const { return is_ending_; }
  void end();

 private:
  explicit SweepThreadPool(const SweepFeed& feed) : feed_{feed} {}
  ~SweepThreadPool() { end(); }

  void run_worker(const Worker& worker);
  void deliver_until_done();

  const SweepFeed& feed_;
  std::mutex take_mutex_;
  std::atomic<bool> is_ending_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<SweepRow> rows_;
  std::size_t at_work_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  ///< last, so that they are joined first
};

/// A hand for each engine, which plays a SweepBatch on it. Of the options it heeds `out` and `series`.
std::vector<SweepThreadPool::Worker> workers_for_engines(Registry& registry, const Sweep& sweep,
                                                         const SweepOptions& options);

}  // namespace stigmo::detail

#pragma once

#include <atomic>
#include <condition_variable>
#include <stigmo/config/sweep.hpp>
#include <thread>

namespace stigmo::detail {

/// The source of a thread pool's runs, and the sink for its rows.
struct SweepFeed {
  /// The next run, or none once all are taken. Called on the workers' threads, one at a time.
  std::function<std::optional<int64>()> take;
  /// Called on the caller's thread, at least ten times a second, with the rows that are new, if any.
  /// Returning false ends the work.
  std::function<bool(const std::vector<SweepRow>&)> deliver;
};

/// Threads that pull runs from one feed, so that a slow thread delays no other.
class SweepThreadPool {
 public:
  /// What one thread does. If it throws, the work ends with that error.
  using Worker = std::function<void(SweepThreadPool&)>;

  /// Runs each worker on its own thread, and returns once all have returned.
  static void work(const std::vector<Worker>& workers, const SweepFeed& feed);

  // Workers call the member functions below.

  std::optional<int64> take();
  /// Waits while the caller is behind, so that rows cannot pile up.
  void add_rows(std::vector<SweepRow> rows);
  /// Once this is true, workers drop the runs that they have in progress.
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

/// A worker for each engine, which runs a SweepBatch on it. Only the options `out` and `series` are used.
std::vector<SweepThreadPool::Worker> workers_for_engines(Registry& registry, const Sweep& sweep,
                                                         const SweepOptions& options);

}  // namespace stigmo::detail

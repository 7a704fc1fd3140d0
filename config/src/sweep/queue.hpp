#pragma once

#include <atomic>
#include <condition_variable>
#include <stigmo/config/sweep.hpp>

#include "thread_pool.hpp"

namespace stigmo::detail {

/// The source of a queue's runs, and the sink for its rows.
struct SweepFeed {
  /// The next run, or none once all are taken. Called on the workers' threads, one at a time.
  std::function<std::optional<int64>()> take;
  /// Takes back runs whose engine is out of service. Called like `take`.
  std::function<void(const std::vector<int64>&)> give_back;
  /// Whether every run that was taken has its row, so that none can come back. Called like `take`.
  std::function<bool()> is_settled;
  /// Called on the caller's thread, at least ten times a second, with the rows that are new, if any.
  /// Returning false ends the work.
  std::function<bool(const std::vector<SweepRow>&)> deliver;
};

/// Hands runs to workers as they ask, so that a slow worker delays no other, and passes their rows to the
/// calling thread.
class SweepQueue {
 public:
  /// What one thread does. If it throws, the work ends with that error.
  using Worker = std::function<void(SweepQueue&)>;

  /// Runs each worker on its own thread, and returns once all have returned. The result is the error of the
  /// first engine that gave its runs back, if any did.
  static std::exception_ptr work(const std::vector<Worker>& workers, const SweepFeed& feed);

  // Workers call the member functions below.

  std::optional<int64> take();
  /// `cause` is null for the runs of another rank.
  void give_back(const std::vector<int64>& runs, const std::exception_ptr& cause);
  bool is_settled();
  /// For a worker that has no runs: waits a moment, and returns whether `take` may still give it one.
  bool wait_for_more();
  /// Waits while the caller is behind, so that rows cannot pile up.
  void add_rows(std::vector<SweepRow> rows);
  /// Once this is true, workers drop the runs that they have in progress.
  const std::atomic<bool>& is_ending() const { return is_ending_; }
  void end();

 private:
  SweepQueue(const SweepFeed& feed, std::size_t workers)
      : feed_{feed}, active_workers_{workers}, threads_{workers} {}
  ~SweepQueue() { end(); }

  void run_worker(const Worker& worker);
  void deliver_until_done();

  const SweepFeed& feed_;
  std::mutex take_mutex_;
  std::exception_ptr engine_error_;
  std::atomic<bool> is_ending_{false};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<SweepRow> rows_;
  std::size_t active_workers_;
  std::exception_ptr failure_;
  ThreadPool threads_;  ///< last, so that its threads are joined first
};

/// A worker for each engine, which runs a SweepBatch on it until the engine fails or is retired. Only the
/// options `out` and `series` are used.
std::vector<SweepQueue::Worker> workers_for_engines(Registry& registry, const Sweep& sweep,
                                                    const SweepOptions& options);

}  // namespace stigmo::detail

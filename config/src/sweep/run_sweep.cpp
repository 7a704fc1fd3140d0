// A thread for each engine plays its wave, and the caller's thread gets the rows.
#include <algorithm>
#include <condition_variable>
#include <thread>
#include <utility>

#include "sweep/ranks.hpp"
#include "sweep/wave.hpp"

namespace stigmo {
namespace detail {
namespace {

class Crew {
 public:
  Crew(Registry& registry, const Sweep& sweep, std::filesystem::path series_folder, const SweepFeed& feed)
      : registry_{registry}, sweep_{sweep}, series_folder_{std::move(series_folder)}, feed_{feed} {}

  /// Where the caller has thrown, the threads drop what they have.
  ~Crew() {
    {
      const std::lock_guard lock{mutex_};
      is_ending_ = true;
    }
    changed_.notify_all();
  }

  void work() {
    at_work_ = registry_.engine_count();
    for (std::size_t index = 0; index < registry_.engine_count(); ++index)
      threads_.emplace_back([this, index] { serve(registry_.engine(index)); });
    for (bool is_over = false; !is_over;) {
      std::unique_lock lock{mutex_};
      changed_.wait_for(lock, std::chrono::milliseconds{50}, [&] { return !rows_.empty() || at_work_ == 0; });
      const std::vector<SweepRow> rows = std::exchange(rows_, {});
      is_over = at_work_ == 0;
      lock.unlock();
      changed_.notify_all();
      if (!feed_.deliver(rows)) is_ending_ = true;
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void serve(Engine& engine) {
    std::exception_ptr failure;
    try {
      const Wave::Take take = [this] {
        const std::lock_guard lock{take_mutex_};
        return feed_.take();
      };
      Wave wave{registry_, engine, sweep_, series_folder_, is_ending_};
      for (std::optional<std::vector<SweepRow>> rows; !is_ending_ && (rows = wave.play_round(take));) {
        if (!rows->empty()) hand_in(*rows);
      }
    } catch (...) {
      failure = std::current_exception();
      is_ending_ = true;
    }
    const std::lock_guard lock{mutex_};
    if (!failure_) failure_ = failure;
    --at_work_;
    changed_.notify_all();
  }

  /// Waits while the caller is behind, so that rows cannot pile up.
  void hand_in(std::vector<SweepRow>& rows) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] { return rows_.size() < 256 || is_ending_; });
    std::move(rows.begin(), rows.end(), std::back_inserter(rows_));
    changed_.notify_all();
  }

  Registry& registry_;
  const Sweep& sweep_;
  std::filesystem::path series_folder_;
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

}  // namespace

void work_through(Registry& registry, const Sweep& sweep, const SweepOptions& options,
                  const SweepFeed& feed) {
  Crew{registry, sweep, options.series ? options.out / "series" : "", feed}.work();
}

}  // namespace detail

SweepResult run_sweep(Registry& registry, const Sweep& sweep, const SweepOptions& options) {
  detail::refuse_on_executor_thread("run_sweep");
  if (registry.rank_count() > 1) return detail::run_sweep_on_ranks(registry, sweep, options);
  detail::SweepLedger ledger{sweep, options};
  const auto deliver = [&](const std::vector<SweepRow>& rows) {
    std::string lines;
    for (const SweepRow& row : rows) lines += detail::csv_line(sweep, row);
    ledger.record(lines);
    if (options.on_row) std::for_each(rows.begin(), rows.end(), std::cref(options.on_row));
    return !options.keep_going || options.keep_going(ledger.result().rows);
  };
  detail::work_through(registry, sweep, options, {[&] { return ledger.take(); }, deliver});
  ledger.flush();
  return ledger.result();
}

}  // namespace stigmo

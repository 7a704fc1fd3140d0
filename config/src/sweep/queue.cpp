#include "sweep/queue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stigmo/engine/detail/log.hpp>
#include <stigmo/scheduler/detail/directory.hpp>
#include <utility>

#include "sweep/batch.hpp"

namespace stigmo::detail {

std::exception_ptr SweepQueue::work(const std::vector<Worker>& workers, const SweepFeed& feed) {
  SweepQueue queue{feed, workers.size()};
  for (const Worker& worker : workers) queue.threads_.post(0, [&] { queue.run_worker(worker); });
  queue.deliver_until_done();
  return queue.engine_error_;
}

void SweepQueue::run_worker(const Worker& worker) {
  std::exception_ptr failure;
  try {
    worker(*this);
  } catch (...) {
    failure = std::current_exception();
    end();
  }
  const std::lock_guard lock{mutex_};
  if (!failure_) failure_ = failure;
  --active_workers_;
  changed_.notify_all();
}

void SweepQueue::deliver_until_done() {
  for (bool is_over = false; !is_over;) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, std::chrono::milliseconds{50},
                      [&] { return !rows_.empty() || active_workers_ == 0; });
    const std::vector<SweepRow> rows = std::exchange(rows_, {});
    is_over = active_workers_ == 0;
    lock.unlock();
    changed_.notify_all();
    if (!feed_.deliver(rows)) end();
    changed_.notify_all();  // these rows may have settled the feed
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<int64> SweepQueue::take() {
  const std::lock_guard lock{take_mutex_};
  return is_ending_ ? std::nullopt : feed_.take();
}

void SweepQueue::give_back(const std::vector<int64>& runs, const std::exception_ptr& cause) {
  const std::lock_guard lock{take_mutex_};
  if (!engine_error_) engine_error_ = cause;
  feed_.give_back(runs);
}

bool SweepQueue::is_settled() {
  const std::lock_guard lock{take_mutex_};
  return feed_.is_settled();
}

bool SweepQueue::wait_for_more() {
  if (is_settled()) return false;
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, std::chrono::milliseconds{20});
  return !is_ending_;
}

void SweepQueue::add_rows(std::vector<SweepRow> rows) {
  if (rows.empty()) return;
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return rows_.size() < 256 || is_ending_; });
  std::move(rows.begin(), rows.end(), std::back_inserter(rows_));
  changed_.notify_all();
}

void SweepQueue::end() {
  const std::lock_guard lock{mutex_};
  is_ending_ = true;
  changed_.notify_all();
}

std::vector<SweepQueue::Worker> workers_for_engines(Registry& registry, const Sweep& sweep,
                                                    const SweepOptions& options) {
  std::vector<SweepQueue::Worker> workers(registry.engine_count());
  for (std::size_t index = 0; index < workers.size(); ++index) {
    workers[index] = [&, index](SweepQueue& queue) {
      Engine& engine = registry.engine(index);
      std::set<int64> held;
      const auto take = [&] {
        const std::optional<int64> run = queue.take();
        if (run) held.insert(*run);
        return run;
      };
      try {
        SweepBatch batch{registry, engine, sweep, options.series ? options.out / "series" : "",
                         queue.is_ending()};
        while (!queue.is_ending()) {
          auto rows = batch.run_round(take);
          if (!rows && !queue.wait_for_more()) return;
          if (!rows) continue;
          for (const SweepRow& row : *rows) held.erase(row.run);
          queue.add_rows(std::move(*rows));
        }
      } catch (const Error& error) {
        if (directory_of(registry).is_in_service(engine)) throw;
        if (engine.has_failed() && (registry.engine_count() > 1 || registry.rank_count() > 1))
          log(LogLevel::warning, fmt::format("the sweep goes on without an engine: {}", error.what()));
        queue.give_back({held.begin(), held.end()}, std::current_exception());
      }
    };
  }
  return workers;
}

}  // namespace stigmo::detail

#include "sweep/thread_pool.hpp"

#include <algorithm>
#include <stigmo/engine/detail/host.hpp>
#include <utility>

#include "sweep/batch.hpp"

namespace stigmo::detail {

void SweepThreadPool::work(const std::vector<Worker>& workers, const SweepFeed& feed) {
  SweepThreadPool pool{feed};
  pool.at_work_ = workers.size();
  for (const Worker& worker : workers)
    start_thread([&] { pool.threads_.emplace_back([&] { pool.run_worker(worker); }); });
  pool.deliver_until_done();
}

void SweepThreadPool::run_worker(const Worker& worker) {
  std::exception_ptr failure;
  try {
    worker(*this);
  } catch (...) {
    failure = std::current_exception();
    end();
  }
  const std::lock_guard lock{mutex_};
  if (!failure_) failure_ = failure;
  --at_work_;
  changed_.notify_all();
}

void SweepThreadPool::deliver_until_done() {
  for (bool is_over = false; !is_over;) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, std::chrono::milliseconds{50}, [&] { return !rows_.empty() || at_work_ == 0; });
    const std::vector<SweepRow> rows = std::exchange(rows_, {});
    is_over = at_work_ == 0;
    lock.unlock();
    changed_.notify_all();
    if (!feed_.deliver(rows)) end();
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<int64> SweepThreadPool::take() {
  const std::lock_guard lock{take_mutex_};
  return is_ending_ ? std::nullopt : feed_.take();
}

void SweepThreadPool::add_rows(std::vector<SweepRow> rows) {
  if (rows.empty()) return;
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return rows_.size() < 256 || is_ending_; });
  std::move(rows.begin(), rows.end(), std::back_inserter(rows_));
  changed_.notify_all();
}

void SweepThreadPool::end() {
  const std::lock_guard lock{mutex_};
  is_ending_ = true;
  changed_.notify_all();
}

std::vector<SweepThreadPool::Worker> workers_for_engines(Registry& registry, const Sweep& sweep,
                                                         const SweepOptions& options) {
  std::vector<SweepThreadPool::Worker> workers(registry.engine_count());
  for (std::size_t index = 0; index < workers.size(); ++index) {
    workers[index] = [&, index](SweepThreadPool& pool) {
      SweepBatch batch{registry, registry.engine(index), sweep, options.series ? options.out / "series" : "",
                       pool.is_ending()};
      while (!pool.is_ending()) {
        auto rows = batch.run_round([&] { return pool.take(); });
        if (!rows) return;
        pool.add_rows(std::move(*rows));
      }
    };
  }
  return workers;
}

}  // namespace stigmo::detail

#include "cpu/worker_pool.hpp"

#include <stigmo/engine/detail/host.hpp>

#include "executor/process.hpp"
#include "executor/spin.hpp"

namespace stigmo::detail {

struct WorkerPool::Loop {
  void take_parts() noexcept try {
    for (int64 part = next++; part < parts; part = next++) body(part);
  } catch (...) {
    if (!has_failed.exchange(true)) error = std::current_exception();
  }

  int64 parts;
  const std::function<void(int64)>& body;
  std::atomic<int64> next{0};
  std::atomic<bool> has_failed{false};
  std::exception_ptr error;
};

WorkerPool::WorkerPool(int32 threads) {
  try {
    for (int32 i = 1; i < threads; ++i) start_thread([this] { workers_.emplace_back([this] { work(); }); });
  } catch (...) {
    end_workers();
    throw;
  }
}

WorkerPool::~WorkerPool() { end_workers(); }

void WorkerPool::end_workers() {
  {
    const std::lock_guard lock{mutex_};
    is_ending_ = true;
    ++generation_;
  }
  has_work_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void WorkerPool::for_each(int64 parts, const std::function<void(int64)>& body) {
  Loop loop{parts, body};
  if (parts <= 1 || free_threads() == 1) {
    loop.take_parts();
  } else {
    std::unique_lock lock{mutex_};
    loop_ = &loop;
    is_in_loop_ = true;
    ++generation_;
    lock.unlock();
    has_work_.notify_all();
    loop.take_parts();

    const auto all_are_idle = [this] { return busy_workers_ == 0; };
    spin_until(all_are_idle);
    lock.lock();
    loop_ = nullptr;
    is_idle_.wait(lock, all_are_idle);
    is_in_loop_ = false;
  }
  if (loop.error) std::rethrow_exception(loop.error);
}

void WorkerPool::work() {
  become_engine_thread("stigmo worker");
  for (uint64 seen = 0;;) {
    const auto has_work = [&] { return generation_ != seen; };
    spin_until(has_work);
    std::unique_lock lock{mutex_};
    has_work_.wait(lock, has_work);
    if (is_ending_) return;
    seen = generation_;
    Loop* const loop = loop_;
    if (!loop) continue;
    ++busy_workers_;
    lock.unlock();
    loop->take_parts();
    lock.lock();
    if (--busy_workers_ == 0) is_idle_.notify_one();
  }
}

}  // namespace stigmo::detail

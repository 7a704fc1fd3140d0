#include "thread_pool.hpp"

// Boost 1.74 uses <utility> without including it.
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <condition_variable>
#include <mutex>
#include <stigmo/engine/detail/host.hpp>
#include <thread>
#include <vector>

namespace stigmo::detail {

struct ThreadPool::State {
  int64 max_bytes = 0;
  int64 bytes = 0;
  std::exception_ptr error;
  std::mutex mutex;
  std::condition_variable has_finished;
  boost::asio::io_context context;
  std::vector<std::jthread> threads;
  /// Destroyed first, so that the threads end after the last job.
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{context.get_executor()};
};

// The constructor of asio::thread_pool hangs if the system refuses any of its threads but the first.
ThreadPool::ThreadPool(std::size_t threads, int64 max_bytes) : state_{std::make_unique<State>()} {
  State& state = *state_;
  state.max_bytes = max_bytes;
  while (state.threads.size() < threads)
    start_thread([&] { state.threads.emplace_back([&state] { state.context.run(); }); });
}

ThreadPool::~ThreadPool() = default;

void ThreadPool::post(int64 bytes, std::function<void()> job) {
  State& state = *state_;
  bytes += 1024;  // for the job itself
  std::unique_lock lock{state.mutex};
  state.has_finished.wait(lock, [&] { return state.bytes == 0 || state.bytes + bytes <= state.max_bytes; });
  boost::asio::post(state.context, [&state, bytes, job = std::move(job)]() mutable {
    std::exception_ptr error;
    try {
      std::exchange(job, nullptr)();
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard finishing{state.mutex};
    if (!state.error) state.error = std::move(error);
    state.bytes -= bytes;
    state.has_finished.notify_all();
  });
  state.bytes += bytes;
}

void ThreadPool::raise_limit(int64 max_bytes) {
  const std::lock_guard lock{state_->mutex};
  state_->max_bytes = max(state_->max_bytes, max_bytes);
}

void ThreadPool::wait() {
  std::unique_lock lock{state_->mutex};
  state_->has_finished.wait(lock, [&] { return state_->bytes == 0; });
}

void ThreadPool::throw_if_failed() const {
  const std::lock_guard lock{state_->mutex};
  if (state_->error) std::rethrow_exception(state_->error);
}

}  // namespace stigmo::detail

#include "record/background.hpp"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <condition_variable>
#include <mutex>

namespace stigmo::detail {

struct Background::State {
  State(std::size_t threads, int64 limit) : max_bytes{limit}, pool{threads} {}

  int64 max_bytes;
  int64 bytes = 0;
  std::exception_ptr error;
  std::mutex mutex;
  std::condition_variable has_finished;
  boost::asio::thread_pool pool;
};

Background::Background(std::size_t threads, int64 max_bytes)
    : state_{std::make_unique<State>(threads, max_bytes)} {}

Background::~Background() { state_->pool.join(); }

void Background::post(int64 bytes, std::function<void()> job) {
  State& state = *state_;
  bytes += 1024;  // for the job itself
  std::unique_lock lock{state.mutex};
  state.has_finished.wait(lock, [&] { return state.bytes == 0 || state.bytes + bytes <= state.max_bytes; });
  boost::asio::post(state.pool, [&state, bytes, job = std::move(job)]() mutable {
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

void Background::raise_limit(int64 max_bytes) {
  const std::lock_guard lock{state_->mutex};
  state_->max_bytes = max(state_->max_bytes, max_bytes);
}

void Background::wait() {
  std::unique_lock lock{state_->mutex};
  state_->has_finished.wait(lock, [&] { return state_->bytes == 0; });
}

void Background::throw_if_failed() const {
  const std::lock_guard lock{state_->mutex};
  if (state_->error) std::rethrow_exception(state_->error);
}

}  // namespace stigmo::detail

#include "queue.hpp"

// Boost 1.74 uses <utility> without including it.
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "batcher.hpp"
#include "spin.hpp"

namespace stigmo::detail {

struct Queue::Loop {
  /// Call it with the mutex held.
  template <class Handler>
  void post(Handler handler) {
    boost::asio::post(context, std::move(handler));
    ++posted;
  }

  // With the hint that one thread runs it, what a task posts would wait aside until that task had returned,
  // and could be overtaken.
  boost::asio::io_context context;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{context.get_executor()};

  std::mutex mutex;
  std::atomic<bool> is_closed{false};
  std::atomic<bool> refuses_disposals{false};
  std::atomic<uint64> posted{0};
  std::atomic<int64> disposals{0};

  // The executor thread's own, on a cache line that posting does not touch.
  alignas(64) Batcher* batcher = nullptr;
  uint64 handled = 0;
  bool has_tasks_to_come = true;
};

Queue::Queue() : loop_{std::make_unique<Loop>()} {}
Queue::~Queue() = default;

bool Queue::post(std::unique_ptr<Task>& task) {
  const std::lock_guard lock{loop_->mutex};
  if (loop_->is_closed) return false;
  loop_->post([&loop = *loop_, task = std::move(task)]() mutable { loop.batcher->take(std::move(task)); });
  return true;
}

bool Queue::post(std::function<void()>& disposal) {
  const std::lock_guard lock{loop_->mutex};
  if (loop_->refuses_disposals) return false;
  ++loop_->disposals;
  loop_->post([&loop = *loop_, disposal = std::move(disposal)] {
    disposal();
    --loop.disposals;
  });
  return true;
}

void Queue::close() {
  const std::lock_guard lock{loop_->mutex};
  if (!loop_->is_closed.exchange(true)) loop_->post([&loop = *loop_] { loop.has_tasks_to_come = false; });
}

bool Queue::is_closed() const { return loop_->is_closed; }
bool Queue::has_disposals() const { return loop_->disposals != 0; }
bool Queue::refuses_disposals() const { return loop_->refuses_disposals; }

void Queue::serve(Issuer& issuer) {
  Loop& loop = *loop_;
  Batcher batcher{issuer};
  loop.batcher = &batcher;
  const auto has_more = [&] { return loop.posted > loop.handled; };
  while (true) {
    loop.handled += loop.context.poll();
    // A caller that is looping over many objects has the next one's run ready within this time. The more it
    // has queued, the likelier a gap is a mere hiccup, and the less the wait weighs against the work.
    const std::chrono::microseconds patience{8 * min<int64>(batcher.held_tasks(), 8)};
    if (batcher.held_tasks() != 0 && spin_until(has_more, patience)) continue;
    batcher.flush();
    issuer.close_flight();
    if (!loop.has_tasks_to_come) return;
    if (!spin_until(has_more)) loop.handled += loop.context.run_one();
  }
}

void Queue::serve_disposals() {
  while (!loop_->refuses_disposals) {
    loop_->context.poll();
    const std::lock_guard lock{loop_->mutex};
    loop_->refuses_disposals = !has_disposals();
  }
}

}  // namespace stigmo::detail

#include "executor/queue.hpp"

// Boost 1.74 uses <utility> without including it.
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "executor/prefetch.hpp"
#include "executor/spin.hpp"

namespace stigmo::detail {

/// One Asio handler empties the inbox, lets the dispatcher issue a slice of tasks or a chunk of a run, and
/// posts the next handler. With a handler for each task, the caller and the executor would contend for one
/// lock and its cache lines, which costs more than all the rest of a small task.
struct Queue::Loop {
  /// Call it with the mutex held.
  void schedule() {
    if (!has_arrivals.exchange(true, std::memory_order_relaxed) && !is_scheduled) post_handler();
  }

  void post_handler() {
    boost::asio::post(context, [this] { handle(); });
    is_scheduled = true;
  }

  void take_inbox() {
    taken.clear();
    const std::lock_guard lock{mutex};
    taken.swap(inbox);
    has_arrivals.store(false, std::memory_order_relaxed);
    has_tasks_to_come = !is_closed;
  }

  void handle() {
    dispatcher->begin_handler();
    if (has_arrivals) {
      take_inbox();
      for (std::size_t i = 0; i < taken.size(); ++i) {
        prefetch_after(i, taken.size(), [&](std::size_t ahead) { return taken[ahead].task.get(); });
        dispatcher->add(std::exchange(taken[i], {}));
      }
      if (!has_tasks_to_come) dispatcher->note_stop();
    }
    const std::optional<Clock::duration> pause = dispatcher->serve();
    if (pause > Clock::duration{}) spin_until([] { return false; }, *pause);
    if (pause || has_arrivals) return post_handler();
    const std::lock_guard lock{mutex};
    has_arrivals ? post_handler() : void(is_scheduled = false);
  }

  /// Drops the tasks that have been taken from the inbox, and passes on the disposals.
  void keep_only_disposals() {
    for (Arrived& arrived : taken) {
      if (arrived.disposal) disposals.add(std::move(*arrived.disposal));
    }
    taken.clear();
  }

  boost::asio::io_context context;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{context.get_executor()};

  std::mutex mutex;
  std::vector<Arrived> inbox;
  std::atomic<bool> has_arrivals{false};  ///< the inbox has changed, or someone has called `wake`
  std::atomic<bool> is_scheduled{false};
  std::atomic<bool> is_closed{false};
  std::atomic<bool> refuses_disposals{false};

  // Only the executor thread uses these. They start a cache line that `post` does not touch.
  alignas(64) Disposals disposals;
  std::optional<Dispatcher> dispatcher;
  std::vector<Arrived> taken;
  bool has_tasks_to_come = true;
};

Queue::Queue() : loop_{std::make_unique<Loop>()} {}
Queue::~Queue() = default;

bool Queue::post(std::unique_ptr<Task>& task) {
  const std::lock_guard lock{loop_->mutex};
  if (loop_->is_closed) return false;
  loop_->inbox.push_back({std::move(task)});
  loop_->schedule();
  return true;
}

bool Queue::post(Disposal& disposal) {
  const std::lock_guard lock{loop_->mutex};
  if (loop_->refuses_disposals) return false;
  loop_->disposals.announce();
  loop_->inbox.push_back({nullptr, std::make_unique<Disposal>(std::move(disposal))});
  loop_->schedule();
  return true;
}

void Queue::wake() {
  const std::lock_guard lock{loop_->mutex};
  loop_->schedule();
}

void Queue::close() {
  const std::lock_guard lock{loop_->mutex};
  if (!loop_->is_closed.exchange(true)) loop_->schedule();
}

bool Queue::is_closed() const { return loop_->is_closed; }
bool Queue::has_disposals() const { return loop_->disposals.has_unfinished(); }
bool Queue::refuses_disposals() const { return loop_->refuses_disposals; }

void Queue::serve(Issuer& issuer) {
  Loop& loop = *loop_;
  Dispatcher& dispatcher =
      loop.dispatcher.emplace(issuer, loop.disposals, [&] { return loop.has_arrivals.load(); });
  while (loop.has_tasks_to_come || dispatcher.has_tasks()) {
    if (!loop.is_scheduled) {
      issuer.close_submission();
      spin_until([&] { return loop.is_scheduled.load(); });
    }
    loop.context.run_one();
  }
  loop.dispatcher.reset();
}

void Queue::drop_tasks() {
  loop_->disposals.forget_running();
  loop_->dispatcher.reset();
  loop_->keep_only_disposals();
}

void Queue::serve_disposals() {
  while (!loop_->refuses_disposals) {
    loop_->take_inbox();
    loop_->keep_only_disposals();
    loop_->disposals.run_all();
    const std::lock_guard lock{loop_->mutex};
    loop_->refuses_disposals = !has_disposals();
  }
}

}  // namespace stigmo::detail

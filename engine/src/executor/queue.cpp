#include "executor/queue.hpp"

// Boost 1.74 uses <utility> without including it.
#include <utility>

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>

#include "executor/spin.hpp"
#include "runs/batcher.hpp"

namespace stigmo::detail {

/// Callers add to an inbox, which one Asio handler empties whole. With a handler for each task, the caller
/// and the executor would contend for one lock and its cache lines, which costs more than all the rest of a
/// small task.
struct Queue::Loop {
  struct Item {
    std::unique_ptr<Task> task;
    std::function<void()> disposal;
  };

  /// Call it with the mutex held.
  void schedule() {
    if (is_scheduled) return;
    boost::asio::post(context, [this] { empty_inbox(); });
    is_scheduled = true;
  }

  bool take_inbox() {
    const std::lock_guard lock{mutex};
    taken.swap(inbox);
    is_scheduled = !taken.empty();
    has_tasks_to_come = !is_closed;
    return is_scheduled;
  }

  /// Prefetches the coming tasks, whose memory is in the submitting core's cache.
  void prefetch_after(std::size_t i) const {
    const auto task = [&](std::size_t ahead) {
      return i + ahead < taken.size() ? taken[i + ahead].task.get() : nullptr;
    };
    if (const auto* bytes = reinterpret_cast<const char*>(task(9))) {
      for (int offset = 0; offset < 256; offset += 64) __builtin_prefetch(bytes + offset);
    }
    if (const Task* soon = task(6)) {
      __builtin_prefetch(soon->plan.uses.data());
      __builtin_prefetch(soon->completion.get());
    }
    if (const Task* next = task(3); next && !next->plan.uses.empty())
      __builtin_prefetch(next->plan.uses[0].resource.get());
  }

  void dispose(Item& item) {
    is_disposing = true;
    std::exchange(item.disposal, {})();
    is_disposing = false;
    --disposals;
  }

  void empty_inbox() {
    while (take_inbox()) {
      for (std::size_t i = 0; i < taken.size(); ++i) {
        prefetch_after(i);
        if (taken[i].task) {
          batcher->take(std::move(taken[i].task));
        } else {
          dispose(taken[i]);
        }
      }
      // A caller that loops over many objects queues the next object's run within this time. The more runs it
      // has queued, the likelier a gap is only a brief stall, and the less the wait costs relative to the
      // work.
      const int64 held = batcher ? batcher->held_tasks() : 0;
      if (held != 0) spin_until([] { return false; }, std::chrono::microseconds{8 * min<int64>(held, 8)});
      taken.clear();
    }
  }

  boost::asio::io_context context;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{context.get_executor()};

  std::mutex mutex;
  std::vector<Item> inbox;
  std::atomic<bool> is_scheduled{false};
  std::atomic<bool> is_closed{false};
  std::atomic<bool> refuses_disposals{false};
  std::atomic<int64> disposals{0};

  // Only the executor thread uses these. They start a cache line that `post` does not touch.
  alignas(64) Batcher* batcher = nullptr;
  std::vector<Item> taken;
  bool has_tasks_to_come = true;
  bool is_disposing = false;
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

bool Queue::post(std::function<void()>& disposal) {
  const std::lock_guard lock{loop_->mutex};
  if (loop_->refuses_disposals) return false;
  ++loop_->disposals;
  loop_->inbox.push_back({nullptr, std::move(disposal)});
  loop_->schedule();
  return true;
}

void Queue::close() {
  const std::lock_guard lock{loop_->mutex};
  if (!loop_->is_closed.exchange(true)) loop_->schedule();
}

bool Queue::is_closed() const { return loop_->is_closed; }
bool Queue::has_disposals() const { return loop_->disposals != 0; }
bool Queue::refuses_disposals() const { return loop_->refuses_disposals; }

void Queue::serve(Issuer& issuer) {
  Loop& loop = *loop_;
  Batcher batcher{issuer};
  loop.batcher = &batcher;
  while (loop.has_tasks_to_come) {
    spin_until([&] { return loop.is_scheduled.load(); });
    loop.context.run_one();
    batcher.flush();
    issuer.close_submission();
  }
  loop.batcher = nullptr;
}

void Queue::drop_tasks() {
  Loop& loop = *loop_;
  loop.batcher = nullptr;
  loop.disposals -= loop.is_disposing ? 1 : 0;
  do {
    for (Loop::Item& item : loop.taken) {
      item.task.reset();
      if (item.disposal) loop.dispose(item);
    }
    loop.taken.clear();
  } while (loop.take_inbox());
}

void Queue::serve_disposals() {
  while (!loop_->refuses_disposals) {
    loop_->context.poll();
    const std::lock_guard lock{loop_->mutex};
    loop_->refuses_disposals = !has_disposals();
  }
}

}  // namespace stigmo::detail

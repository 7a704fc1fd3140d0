#include "executor/watcher.hpp"

#include <stigmo/engine/detail/host.hpp>

#include "executor/process.hpp"
#include "executor/spin.hpp"

namespace stigmo::detail {

using namespace std::chrono_literals;

void await(const std::shared_ptr<Event>& event) {
  if (event) poll_until([&] { return event->is_reached(); });
}

Watcher::Watcher(std::string engine_name, Health& health, Backlog& backlog)
    : engine_name_{std::move(engine_name)},
      health_{health},
      backlog_{backlog},
      thread_{start_thread([this] { return std::thread{[this] { run(); }}; })} {}

Watcher::~Watcher() {
  {
    const std::lock_guard lock{mutex_};
    is_ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Watcher::watch(Submission submission) {
  if (!submission.end && unfinished_ == 0) return complete(submission);
  {
    const std::lock_guard lock{mutex_};
    if (submission.is_awaited) ++awaited_;
    submissions_.push_back(std::move(submission));
  }
  ++unfinished_;
  changed_.notify_one();
}

void Watcher::run() {
  become_engine_thread("stigmo watcher");
  while (true) {
    spin_until([this] { return unfinished_ > 0; });
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return !submissions_.empty() || is_ending_; });
    if (submissions_.empty()) return;
    Submission submission = std::move(submissions_.front());
    submissions_.pop_front();
    lock.unlock();

    wait_for_end(submission);
    complete(submission);
    if (submission.is_awaited) --awaited_;
    --unfinished_;
  }
}

void Watcher::wait_for_end(const Submission& submission) try {
  // Polling contends with launches for the driver's lock, so poll hard only for someone who is waiting.
  while (submission.end && awaited_ == 0 && !submission.end->is_reached()) {
    std::unique_lock lock{mutex_};
    changed_.wait_for(lock, 1ms, [this] { return awaited_ > 0; });
  }
  await(submission.end);
  for (const auto& task : submission.tasks) {
    if (task->plan.confirm) task->plan.confirm();
  }
} catch (const DeviceError&) {
  health_.report_fault(std::make_shared<Failure>(std::current_exception(), engine_name_));
}

void Watcher::complete(Submission& submission) {
  const auto fault = health_.fault();
  uint64 staged_bytes = 0;
  for (const auto& task : submission.tasks) staged_bytes += task->plan.staged_bytes;
  backlog_.finish(submission.tasks.size(), staged_bytes, submission.start);
  for (auto& task : submission.tasks) {
    const auto completion = std::move(task->completion);
    auto failure = task->failure ? task->failure : fault;
    try {
      if (!failure) task->conclude();
    } catch (...) {
      failure = std::make_shared<Failure>(std::current_exception(), "");
      health_.report(failure);
    }
    task.reset();  // first, so that the frees of what it held are queued before any waiter wakes
    completion->finish(std::move(failure));
  }
}

}  // namespace stigmo::detail

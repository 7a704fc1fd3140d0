#include "executor/watcher.hpp"

#include <fmt/format.h>

#include <stigmo/engine/detail/host.hpp>

#include "executor/prefetch.hpp"
#include "executor/process.hpp"
#include "executor/spin.hpp"
#include "executor/trace.hpp"

namespace stigmo::detail {

namespace {

/// With fewer than two chunks a GPU would idle between them. Short chunks are added up to this time, so that
/// a late wake of the executor thread costs nothing.
constexpr double enough_seconds_ahead = 1.4e-3;

std::string name_in_trace(const Submission& submission) {
  const auto& shares = submission.shares;
  if (shares.size() > 1) return fmt::format("{} turns", shares.size());
  return shares.empty() || !shares[0].object ? "tasks" : shares[0].object->name();
}

}  // namespace

void await(const std::shared_ptr<Event>& event) {
  if (event) poll_until([&] { return event->is_reached(); });
}

Watcher::Watcher(const DeviceInfo& info, Health& health, Backlog& backlog, BusyClock& busy,
                 std::function<void()> wake)
    : info_{info},
      health_{health},
      backlog_{backlog},
      busy_{busy},
      wake_{std::move(wake)},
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
  if (!submission.end && unfinished_ == 0) {
    account_for(submission);
    return complete(submission);
  }
  {
    const std::lock_guard lock{mutex_};
    if (submission.is_awaited) ++awaited_;
    if (submission.chunk_seconds != 0) ++chunks_ahead_;
    seconds_ahead_ += submission.chunk_seconds;
    submissions_.push_back(std::move(submission));
  }
  ++unfinished_;
  changed_.notify_one();
}

bool Watcher::has_capacity_for_chunk() {
  if (chunks_ahead_ < 2) return true;
  const std::lock_guard lock{mutex_};
  if (chunks_ahead_ < 2 || seconds_ahead_ < enough_seconds_ahead) return true;
  is_capacity_wanted_ = true;
  changed_.notify_one();
  return false;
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
    account_for(submission);
    if (submission.chunk_seconds != 0) {
      lock.lock();
      seconds_ahead_ = --chunks_ahead_ == 0 ? 0 : seconds_ahead_ - submission.chunk_seconds;
      const bool wakes = is_capacity_wanted_.exchange(false);
      lock.unlock();
      if (wakes) wake_();
    }
    complete(submission);
    if (submission.is_awaited) --awaited_;
    --unfinished_;
  }
}

void Watcher::wait_for_end(const Submission& submission) try {
  using namespace std::chrono_literals;
  // Polling contends with launches for the driver's lock, so poll hard only for someone who is waiting.
  // Otherwise the pauses grow with the wait, which keeps the error of the measured time to a fraction of it.
  // A full submission has others after it, so its own end matters little.
  std::optional<Clock::time_point> start;
  while (submission.end && !is_anyone_waiting() && !submission.end->is_reached()) {
    if (!start) start = Clock::now();
    std::unique_lock lock{mutex_};
    changed_.wait_for(
        lock, std::clamp<Clock::duration>((Clock::now() - *start) / 8, submission.is_full ? 1ms : 20us, 1ms),
        [this] { return is_anyone_waiting(); });
  }
  await(submission.end);
  for (const auto& task : submission.tasks) {
    if (task->plan.confirm) task->plan.confirm();
  }
} catch (const DeviceError&) {
  health_.report_fault(std::make_shared<Failure>(std::current_exception(), info_.label));
}

void Watcher::account_for(const Submission& submission) {
  const Clock::time_point now = Clock::now();
  const double seconds = busy_.end(now, submission.waited);
  const bool is_on_gpu = submission.end != nullptr;
  if (is_on_gpu && is_traced()) {
    const auto worked = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>{seconds});
    trace_span(info_, true, name_in_trace(submission), now - worked, now);
  }
  double host_seconds = 0;
  for (const TimeShare& share : submission.shares) host_seconds += share.host_seconds;
  for (std::size_t i = 0; i < submission.shares.size(); ++i) {
    if (const Account* soon = submission.shares[min(i + 8, submission.shares.size() - 1)].account)
      __builtin_prefetch(&soon->busy_seconds, 1);
    const TimeShare& share = submission.shares[i];
    if (!share.account) continue;
    const double part = host_seconds == 0 ? 0 : seconds * share.host_seconds / host_seconds;
    Account& account = *share.account;
    account.busy_seconds.fetch_add(part, std::memory_order_relaxed);
    account.work.fetch_add(share.steps + share.tasks, std::memory_order_relaxed);
    if (is_on_gpu && share.steps != 0) account.step_time.add(part, share.steps);
    if (share.progress && !health_.fault()) share.progress->steps_done = share.steps_done;
  }
}

void Watcher::complete(Submission& submission) {
  const auto fault = health_.fault();
  backlog_.finish(submission.tasks);
  for (std::size_t i = 0; i < submission.tasks.size(); ++i) {
    if (const Task* soon = i + 4 < submission.tasks.size() ? submission.tasks[i + 4].get() : nullptr) {
      prefetch_task(soon);
      prefetch_bytes<true>(soon->completion.get(), sizeof(Completion));
      prefetch_bytes<true>(soon->plan.uses.data(), sizeof(Use));
    }
    std::unique_ptr<Task>& task = submission.tasks[i];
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

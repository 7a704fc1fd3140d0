#include "executor/process.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <cstdlib>
#include <stigmo/engine/detail/executor.hpp>
#include <stigmo/engine/detail/gpus.hpp>
#include <utility>

#include "executor/continuations.hpp"
#include "executor/spin.hpp"

namespace stigmo::detail {
namespace {

std::atomic<int> fork_count{0};
std::atomic<bool> exit_has_begun{false};
std::atomic<bool> task_is_exiting{false};
thread_local bool this_thread_is_an_engines = false;
thread_local const Executor* executor_of_this_thread = nullptr;
thread_local bool this_thread_is_in_planned_task = false;

struct LiveExecutors {
  std::mutex mutex;
  std::vector<std::weak_ptr<Executor>> list;
};

/// Never destroyed, since engines in static objects outlive any static of ours.
LiveExecutors& live() {
  static LiveExecutors* const executors = [] {
    pthread_atfork([] { live().mutex.lock(); }, [] { live().mutex.unlock(); },
                   [] {
                     ++fork_count;
                     live().list.clear();
                     live().mutex.unlock();
                   });
    return new LiveExecutors;
  }();
  return *executors;
}

/// How long an exit waits for continuations, and an exit from a task for the other engines. Both could be
/// waiting for the very thread that exits.
constexpr std::chrono::seconds exit_timeout{3};

void stop_engines_from_task() {
  if (task_is_exiting.exchange(true)) return;
  const auto executors = live_executors();
  for (const auto& executor : executors) executor->begin_stop();
  for (const auto& executor : executors) {
    if (is_thread_of(*executor)) executor->stop_from_within();
  }
  const auto deadline = Clock::now() + exit_timeout;
  poll_until(
      [&] { return std::ranges::all_of(executors, &Executor::has_stopped) || Clock::now() > deadline; });
}

}  // namespace

int process_generation() { return fork_count.load(std::memory_order_relaxed); }

void refuse_in_forked_child(int generation) {
  if (generation == process_generation()) return;
  throw StateError{
      "this engine was started before the process forked, and has no thread here: start engines after the "
      "fork, or spawn the process instead"};
}

void become_engine_thread(const char* name, const Executor* served) {
  this_thread_is_an_engines = true;
  executor_of_this_thread = served;
  pthread_setname_np(pthread_self(), name);
  // A program linked with -ffast-math flushes subnormals, and new threads inherit that.
  std::fesetenv(FE_DFL_ENV);
}

bool is_engine_thread() { return this_thread_is_an_engines; }
bool is_thread_of(const Executor& executor) { return executor_of_this_thread == &executor; }

InsidePlannedTask::InsidePlannedTask(bool is_inside)
    : was_inside_{std::exchange(this_thread_is_in_planned_task, is_inside)} {}
InsidePlannedTask::~InsidePlannedTask() { this_thread_is_in_planned_task = was_inside_; }
bool InsidePlannedTask::is_active() { return this_thread_is_in_planned_task; }

void refuse_on_executor_thread(const char* call) {
  if (!is_engine_thread()) return;
  throw StateError{
      fmt::format("{} on an executor thread could wait for itself: call it outside the task", call)};
}

void add_live_executor(const std::shared_ptr<Executor>& executor, std::string& label) {
  const std::lock_guard lock{live().mutex};
  std::erase_if(live().list, [](const auto& known) { return known.expired(); });
  const auto has_label = [&](const std::weak_ptr<Executor>& known) {
    const auto other = known.lock();
    return other && !other->has_stopped() && other->info().label == label;
  };
  const std::string wanted = label;
  for (int number = 2; std::ranges::any_of(live().list, has_label); ++number)
    label = fmt::format("{} #{}", wanted, number);
  live().list.push_back(executor);
}

std::vector<std::shared_ptr<Executor>> live_executors() {
  std::vector<std::shared_ptr<Executor>> executors;
  const std::lock_guard lock{live().mutex};
  for (const auto& known : live().list) {
    if (auto executor = known.lock()) executors.push_back(std::move(executor));
  }
  return executors;
}

std::set<int32> gpus_in_use(int32 DeviceInfo::* property) {
  std::set<int32> values;
  for (const auto& executor : live_executors()) {
    if (executor->info().kind == EngineKind::cuda && !executor->has_stopped())
      values.insert(executor->info().*property);
  }
  return values;
}

void stop_engines_at_exit() {
  std::atexit([] {
    exit_has_begun = true;
    if (is_engine_thread()) return stop_engines_from_task();
    for (const auto& executor : live_executors()) {
      executor->begin_stop();
      executor->finish_stop();
    }
    finish_continuations(exit_timeout);
  });
}

void wait_if_task_is_exiting() {
  if (task_is_exiting && !is_engine_thread()) std::this_thread::sleep_for(2 * exit_timeout);
}

bool is_exiting() { return exit_has_begun; }

}  // namespace stigmo::detail

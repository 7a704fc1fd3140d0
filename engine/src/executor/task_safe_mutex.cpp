#include <stigmo/engine/detail/executor.hpp>
#include <stigmo/engine/detail/task_safe_mutex.hpp>
#include <utility>

namespace stigmo::detail {
namespace {

thread_local TaskSafeMutex* last_locked = nullptr;

}  // namespace

void TaskSafeMutex::lock() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return !is_locked_ || (holder_waits_ && is_engine_thread()); });
  if (is_locked_) {
    throw StateError{
        "a task cannot change an object while another thread, which is changing it too, waits for an engine: "
        "make the call outside the task"};
  }
  is_locked_ = true;
  locked_before_ = std::exchange(last_locked, this);
}

void TaskSafeMutex::unlock() {
  const std::lock_guard lock{mutex_};
  last_locked = locked_before_;
  is_locked_ = false;
  changed_.notify_all();
}

void TaskSafeMutex::WaitForEngine::announce(bool waits) {
  for (TaskSafeMutex* held = last_locked; held != nullptr; held = held->locked_before_) {
    const std::lock_guard lock{held->mutex_};
    held->holder_waits_ = waits;
    held->changed_.notify_all();
  }
}

}  // namespace stigmo::detail

// What engines must know of the process around them: its forks, its exit, and which threads are theirs.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace stigmo::detail {

class Executor;

/// Changes in the child of a fork, which has its parent's engines but none of their threads.
int process_generation();
/// Throws StateError if `generation` is not this process's.
void refuse_in_forked_child(int generation);

/// The T that `make` returns on the first call in this process. It is never destroyed, since engines work
/// during exit, and a forked child makes its own.
template <class T, class Make>
T& one_for_each_process(const Make& make) {
  static std::mutex mutex;
  static T* instance = nullptr;
  static int generation = -1;
  const std::lock_guard lock{mutex};
  if (generation != process_generation()) {
    instance = make();
    generation = process_generation();
  }
  return *instance;
}

/// Marks the calling thread as an engine's, and gives it the default floating-point environment.
void become_engine_thread(const char* name, const Executor* served = nullptr);
/// Whether this is the thread that runs the tasks of `executor`.
bool is_thread_of(const Executor& executor);

/// Records, while it lives, whether this thread is inside a task whose plan lists all that the task uses.
class InsidePlannedTask {
 public:
  explicit InsidePlannedTask(bool is_inside);
  InsidePlannedTask(const InsidePlannedTask&) = delete;
  InsidePlannedTask& operator=(const InsidePlannedTask&) = delete;
  ~InsidePlannedTask();

  static bool is_active();

 private:
  bool was_inside_;
};

/// Sets the executor's `label` to one that no other running engine has, by adding a number if need be.
void add_live_executor(const std::shared_ptr<Executor>& executor, std::string& label);
std::vector<std::shared_ptr<Executor>> live_executors();

/// Has `exit` stop every live engine, before it tears down any library that is initialized by now.
void stop_engines_at_exit();
bool is_exiting();
/// If a task has called `exit`, sleeps to give the process time to end. Call this before throwing an error
/// that the exit may have caused: uncaught, that error would abort the process and replace the task's exit
/// status.
void wait_if_task_is_exiting();

}  // namespace stigmo::detail

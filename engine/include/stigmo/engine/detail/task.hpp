#pragma once

#include <functional>
#include <stigmo/engine/detail/resource.hpp>

namespace stigmo::detail {

/// A task keeps what it uses alive, and does not run if any of that is freed or has failed. When a task
/// fails, so does all that it writes.
struct Use {
  std::shared_ptr<Resource> resource;
  bool is_written;
  bool is_post_mortem = false;  ///< a read that was queued when the resource's failure allowed it
};
inline Use reads(std::shared_ptr<Resource> resource) { return {std::move(resource), false}; }
inline Use writes(std::shared_ptr<Resource> resource) { return {std::move(resource), true}; }

struct TaskPlan {
  std::vector<Use> uses;
  uint64 staged_bytes = 0;  ///< memory that the task holds until it has finished
  /// Called when the device has finished the task, before its future is ready. A DeviceError that it throws
  /// is a fault of this engine. It is needed because a stream's wait for a faulted device may pass, and the
  /// task then reads garbage.
  std::function<void()> confirm;
  Stream stream = Stream::compute;
  bool uses_anything = false;  ///< a user's code, which may touch memory that `uses` does not list
  bool keeps_place = false;    ///< it waits for another engine, so batching must not reorder it
};

struct RunTask;

struct Task {
  virtual ~Task() = default;
  virtual void run(Device& device) = 0;
  /// Called when the device has finished a task without error. If this throws, the task fails after all.
  virtual void conclude() {}
  /// Null unless this is a run that may go in a batch.
  virtual RunTask* as_small_run() { return nullptr; }

  TaskPlan plan;
  std::shared_ptr<Completion> completion;
  std::shared_ptr<Failure> failure;
};

template <class Work>
struct TaskOf final : Task {
  using Result = std::invoke_result_t<Work&, Device&>;

  TaskOf(TaskPlan task_plan, Work task_work) : work{std::move(task_work)} {
    plan = std::move(task_plan);
    completion = std::make_shared<Outcome<Result>>();
  }

  void run(Device& device) override {
    if constexpr (std::is_void_v<Result>) {
      work(device);
    } else {
      static_cast<Outcome<Result>&>(*completion).value.emplace(work(device));
    }
  }

  Work work;
};

}  // namespace stigmo::detail

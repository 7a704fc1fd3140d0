#pragma once

#include <algorithm>
#include <functional>
#include <stigmo/engine/detail/resource.hpp>

namespace stigmo::detail {

/// A task keeps what it uses alive, and does not run if any of that is freed or has failed. When a task
/// fails, so does all that it writes. The tasks that use a resource run in the order of submission.
struct Use {
  std::shared_ptr<Resource> resource;
  bool is_written;
  bool is_shared = false;       ///< a read that later reads may overtake
  bool is_post_mortem = false;  ///< a read that was queued when the resource's failure allowed it
  uint32 reader_index = 0;      ///< of a shared read, in the resource's list of them
};
inline Use reads(std::shared_ptr<Resource> resource) { return {std::move(resource), false}; }
inline Use writes(std::shared_ptr<Resource> resource) { return {std::move(resource), true}; }
inline Use shares(std::shared_ptr<Resource> resource) { return {std::move(resource), false, true}; }

struct TaskPlan {
  std::vector<Use> uses{};
  uint64 staged_bytes = 0;  ///< memory that the task holds until it has finished
  /// Called when the device has finished the task, before its future is ready. A DeviceError that it throws
  /// is a fault of this engine. It is needed because a stream's wait for a faulted device may pass, and the
  /// task then reads garbage.
  std::function<void()> confirm{};
  Stream stream = Stream::compute;
  bool uses_anything = false;     ///< it may touch memory that `uses` does not list
  bool reads_any_buffer = false;  ///< it may read buffers that `uses` does not list, but no grid or world
  bool runs_users_code = false;
  /// It blocks until other engines run their tasks of the same call, so such tasks keep their order.
  bool is_collective = false;
  bool is_fence = false;  ///< it waits for the earlier tasks that Task::awaits selects

  /// A barrier comes after all earlier tasks of its engine, and before all later ones.
  bool is_barrier() const { return uses_anything || (uses.empty() && !is_fence); }
  /// The first resource that belongs to an object, which pays for the task and gives it its priority. Null if
  /// there is none.
  Resource* subject() const {
    const auto owned =
        std::ranges::find_if(uses, [](const Use& use) { return use.resource->account() != nullptr; });
    return owned == uses.end() ? nullptr : owned->resource.get();
  }
};

class Stepper;

/// Most tasks take one turn on the executor thread. A run takes a turn for each chunk of its steps.
struct Task {
  virtual ~Task() = default;
  /// Takes one turn.
  virtual void run(Device& device) = 0;
  /// Whether the last turn was the final one.
  virtual bool is_finished() const { return true; }
  /// False while the next turn must wait for another engine, which then calls Executor::wake. It is first
  /// called when no earlier task of this engine holds this task up.
  virtual bool can_go_on() { return true; }
  /// Called when the device has finished a task without error. If this throws, the task fails after all.
  virtual void conclude() {}
  /// Null unless this is a run.
  virtual Stepper* stepper() { return nullptr; }
  /// For a fence: whether it waits for that task.
  virtual bool awaits(Task& /*earlier*/) const { return false; }

  TaskPlan plan;
  std::shared_ptr<Completion> completion;
  std::shared_ptr<Failure> failure;
  Resource* subject = nullptr;  ///< that of the plan
  Account* account = nullptr;   ///< the subject's
  bool is_excess = false;       ///< it was accepted although the queue was full

  // Its place in the TaskGraph.
  int32 predecessors = 0;
  uint64 number = 0;  ///< counts the engine's tasks in the order of submission
  Task* older = nullptr;
  Task* newer = nullptr;
  Task* first_successor = nullptr;  ///< apart from the others, so that a chain of tasks allocates nothing
  std::vector<Task*> other_successors;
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

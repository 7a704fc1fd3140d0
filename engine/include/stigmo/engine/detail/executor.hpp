#pragma once

#include <functional>
#include <stigmo/engine/detail/task.hpp>
#include <stigmo/engine/future.hpp>

namespace stigmo::detail {

/// An engine's thread and queue. The thread makes the device, is the only one to give it work, and destroys
/// it. Tasks run in the order of submission. Every member is safe from any thread.
///
/// Resources share ownership of their executor, so it may outlive its Engine, stopped.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  using MakeDevice = std::function<std::unique_ptr<Device>()>;

  /// Returns once the device is ready. Throws what `make_device` throws, or DeviceError after `time_limit`.
  static std::shared_ptr<Executor> start(const std::string& name, MakeDevice make_device, uint64 memory_limit,
                                         std::chrono::milliseconds time_limit);
  ~Executor();

  const DeviceInfo& info() const;

  /// Queues `work(device)`, first waiting for room unless on an executor thread. Throws if the engine has
  /// stopped or faulted, or if something in `plan.uses` is freed or has failed.
  template <class Work>
  auto submit(TaskPlan plan, Work work) {
    wait_for_room();
    return submit_at_once(std::move(plan), std::move(work));
  }

  void wait_for_room();

  /// As submit, past the bound on the queue.
  template <class Work>
  auto submit_at_once(TaskPlan plan, Work work) {
    using Result = typename TaskOf<Work>::Result;
    auto task = std::make_unique<TaskOf<Work>>(std::move(plan), std::move(work));
    Future<Result> future{std::static_pointer_cast<Outcome<Result>>(task->completion)};
    enqueue(std::move(task));
    return future;
  }

  /// Runs `release` on the thread after all queued tasks, or here if the engine has stopped. Never blocks.
  void dispose(std::function<void()> release) noexcept;

  /// The resource that this engine keeps under `key`, made by `make` unless one is alive and sound.
  std::shared_ptr<Resource> shared(const std::string& key,
                                   const std::function<std::shared_ptr<Resource>()>& make);

  /// Calls `use` on this thread while the device cannot go away, for its members that allow any thread.
  void with_device(const std::function<void(Device&)>& use);

  MemoryStats memory();

  // Halves of blocking calls, so that a registry can start all its engines on one before it waits for any.

  /// Ready when the device has finished all that was queued before.
  Future<void> drain();
  /// Throws the errors that no future or object has reported.
  void raise_unread_failures();
  /// Gives cached memory back.
  Future<void> trim();
  /// Frees every block, and with that every resource, once the work before it has finished.
  Future<void> release_all();
  /// Refuses new work. The thread finishes what is queued, releases everything and ends.
  void begin_stop() noexcept;
  /// Waits for that, except on an executor thread.
  void finish_stop() noexcept;

 private:
  friend class Block;
  friend class Resource;
  struct State;

  Executor(const std::string& name, uint64 memory_limit);
  void enqueue(std::unique_ptr<Task> task);

  std::unique_ptr<State> state_;
};

/// Throws StateError on an executor thread, where `call` could wait for itself.
void refuse_on_executor_thread(const char* call);

}  // namespace stigmo::detail

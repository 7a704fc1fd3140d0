#pragma once

#include <functional>
#include <stigmo/engine/detail/task.hpp>
#include <stigmo/engine/engine_options.hpp>
#include <stigmo/engine/future.hpp>

namespace stigmo::detail {

/// An engine's thread and queue. The thread makes the device, is the only one to give it work, and destroys
/// it. A task waits for the earlier tasks that it conflicts with, and those that are ready take turns. Every
/// member is safe from any thread.
///
/// Resources share ownership of their executor, so a stopped executor may outlive its Engine.
class Executor : public std::enable_shared_from_this<Executor> {
 public:
  using MakeDevice = std::function<std::unique_ptr<Device>()>;

  /// Returns once the device is ready. Throws what `make_device` throws, or DeviceError after `time_limit`.
  static std::shared_ptr<Executor> start(const std::string& device_name, MakeDevice make_device,
                                         const EngineOptions& options);
  ~Executor();

  const DeviceInfo& info() const;
  /// Throws if the engine has stopped or faulted, or belongs to the parent of this process. The engine's own
  /// tasks do not see it as stopped, so that tasks queued before a stop can finish.
  void check() const;
  bool has_failed() const;

  /// Queues `work(device)`. If the queue is full it waits first, except on an executor thread. Throws if the
  /// engine has stopped or faulted, or if something in `plan.uses` is freed or has failed.
  template <class Work>
  auto submit(TaskPlan plan, Work work) {
    wait_for_capacity(plan.subject());
    return submit_at_once(std::move(plan), std::move(work));
  }

  // The two halves of submit. The first returns false if the time ran out. A full queue still takes a few
  // tasks of each `subject`, so that one object's flood of calls does not lock the others out.
  bool wait_for_capacity(const Resource* subject = nullptr,
                         std::chrono::nanoseconds limit = std::chrono::years{100}) {
    return wait_for_capacity_of(subject ? subject->account().get() : nullptr, limit);
  }
  bool wait_for_capacity_of(const Account* subject, std::chrono::nanoseconds limit);
  void enqueue(std::unique_ptr<Task> task);

  /// As submit, but does not wait even if the queue is full.
  template <class Work>
  auto submit_at_once(TaskPlan plan, Work work) {
    using Result = typename TaskOf<Work>::Result;
    auto task = std::make_unique<TaskOf<Work>>(std::move(plan), std::move(work));
    Future<Result> future{std::static_pointer_cast<Outcome<Result>>(task->completion)};
    enqueue(std::move(task));
    return future;
  }

  /// Submits, and waits for the result until the task has been issued, not until the device has finished it.
  template <class Work>
  auto ask(TaskPlan plan, Work work) {
    using Result = std::invoke_result_t<Work&, Device&>;
    const auto answer = std::make_shared<Outcome<Result>>();
    // A task that fails, or is skipped, ends the wait by being destroyed.
    std::shared_ptr<void> pending{nullptr, [answer](void* /*null*/) { answer->finish(nullptr); }};
    const auto future = submit(std::move(plan), [answer, work = std::move(work),
                                                 pending = std::move(pending)](Device& device) mutable {
      answer->value.emplace(work(device));
      pending.reset();
    });
    answer->wait();
    if (!answer->value) future.get();
    return std::move(*answer->value);
  }

  /// Has the executor thread ask its waiting tasks again whether they can go on.
  void wake() noexcept;
  /// Cancels every run that has been submitted.
  void cancel_runs() noexcept { ++cancellations_; }
  /// Counts the calls of `cancel_runs`.
  const std::atomic<uint64>& cancellations() const { return cancellations_; }

  /// Runs `release` on the executor thread, or on the calling thread if the engine has stopped. It comes
  /// after the earlier barriers, and after the earlier tasks that nothing holds up. With `is_users_code` it
  /// comes after all earlier tasks but runs, since it may free memory that a task has borrowed. Never blocks.
  void dispose(std::function<void()> release, bool is_users_code = false) noexcept;

  /// The resource that this engine keeps under `key`. Calls `make` if there is none, or if it is freed or has
  /// failed.
  std::shared_ptr<Resource> shared(const std::string& key,
                                   const std::function<std::shared_ptr<Resource>()>& make);

  /// Calls `use` on the calling thread, and keeps the device alive meanwhile. `use` may call only the
  /// device's members that are safe from any thread.
  void with_device(const std::function<void(Device&)>& use);

  /// Gives an owner to device memory or a module. `release` runs once on the executor thread: after the last
  /// copy of the result is dropped, or at `release_all`, or when the engine stops.
  std::shared_ptr<void> adopt(void* data, uint64 reserved_bytes, std::function<void(Device&)> release);

  MemoryStats memory();
  /// Unlike `memory`, this asks nothing of the device.
  uint64 bytes_in_use() const;
  EngineActivity activity() const;
  /// Waits for queued frees and for the tasks that may hold memory to be freed, then gives cached memory
  /// back.
  void reclaim();
  /// Whether that many bytes seem to fit, if need be after `reclaim`.
  bool can_allocate(uint64 bytes);
  /// Ready when the device has finished the earlier barriers, and the earlier tasks that `is_awaited` selects
  /// on the executor thread. It calls `work` once those are issued, and holds up no later task.
  Future<void> fence(std::function<bool(Task&)> is_awaited, std::function<void(Device&)> work = {});
  /// A fence for the tasks that use an object, or for none if `object` is null.
  Future<void> fence_for(std::shared_ptr<Account> object, std::function<void(Device&)> work = {});

  // Blocking calls in two halves, so that a registry can start a call on every engine before it waits for
  // any.

  /// Ready when the device has finished all that was queued before.
  Future<void> drain();
  /// Throws the errors that no future or object has reported.
  void raise_unread_failures();
  /// Frees every allocation, and with that every resource, once earlier work has finished.
  Future<void> release_all();
  /// Refuses new work. The thread finishes what is queued, releases everything and ends.
  void begin_stop() noexcept;
  /// Waits for the thread to end, except on an executor thread.
  void finish_stop() noexcept;
  /// For a task of this engine that has called `exit`, and so never returns to the queue. Drops the tasks
  /// behind it, whose futures never become ready, and releases everything.
  void stop_from_within();
  /// Whether it has stopped and released its device.
  bool has_stopped() const;

 private:
  friend class Allocation;
  friend class Resource;
  struct State;

  explicit Executor(uint64 memory_limit);
  std::shared_ptr<void> allocate(uint64 bytes, const std::string& purpose, Space space);
  std::shared_ptr<void> try_allocate(uint64 bytes, Space space);
  /// Waits for queued frees and trims caches, as far as the calling thread can without deadlock. With
  /// `on_whole_device`, also does so for other engines on the same device.
  void reclaim_for_retry(bool on_whole_device);
  void tear_down();

  std::unique_ptr<State> state_;
  std::atomic<uint64> cancellations_{0};
};

/// Throws StateError on an executor thread, where `call` could wait for itself.
void refuse_on_executor_thread(const char* call);

}  // namespace stigmo::detail

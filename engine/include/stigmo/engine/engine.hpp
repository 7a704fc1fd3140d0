#pragma once

#include <stigmo/engine/access.hpp>
#include <stigmo/engine/detail/arguments.hpp>

namespace stigmo {

/// One device, with a thread that gives it work. The work on one object keeps its order, and different
/// objects take turns. CudaEngine and CpuEngine differ only in how they are made. Every member is safe from
/// any thread; those that wait throw StateError on an executor thread.
class Engine {
 public:
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Stops the engine.
  virtual ~Engine();

  const DeviceInfo& info() const { return executor_->info(); }
  const std::string& name() const { return info().name; }

  /// Queues `work()` or `work(stream)`. It runs on the executor thread with the device's context current;
  /// on a CPU engine the stream is null. The future is ready when what it put on the stream has finished. It
  /// comes after all earlier work on the engine, and before all later work.
  ///
  ///   engine.submit([=](stigmo::CudaStream stream) { my_kernel<<<blocks, 256, 0, stream>>>(data); });
  ///
  /// With accesses, it calls `work(stream, spans...)` with a Span of device memory for each, and is ordered
  /// only with the work on that memory. If `work` throws, what it writes fails with it.
  ///
  ///   engine.submit([](stigmo::CudaStream stream, stigmo::Span<const Ant> ants, stigmo::Span<float, 2>
  ///   cells) {
  ///     mark<<<blocks, 256, 0, stream>>>(ants, cells);
  ///   }, stigmo::reads(ant_buffer), stigmo::writes(trail));
  ///
  /// Blocks while the queue is full.
  template <class Work, class... T, int... rank>
  auto submit(Work work, const Access<T, rank>&... accesses) {
    detail::TaskPlan plan;
    auto task = bind(plan, std::move(work), accesses...);
    return executor_->submit(std::move(plan), std::move(task));
  }

  /// As `submit`, but if the queue is full it returns nothing and drops `work`.
  template <class Work, class... T, int... rank>
  auto try_submit(Work work, const Access<T, rank>&... accesses) {
    detail::TaskPlan plan;
    auto task = bind(plan, std::move(work), accesses...);
    std::optional<Future<std::invoke_result_t<decltype(task)&, detail::Device&>>> future;
    if (executor_->wait_for_capacity(plan.subject(), {}))
      future = executor_->submit_at_once(std::move(plan), std::move(task));
    return future;
  }

  /// Waits until the device has finished all that was queued before. Throws any error not yet reported.
  void synchronize();
  /// Synchronizes, then frees all memory and modules. What held them throws StateError from then on.
  void free_all();
  /// Refuses new work, finishes what is queued, frees everything and ends the thread. Idempotent.
  void stop();

  /// Whether its device has had a fault, after which all work on it fails.
  bool has_failed() const { return executor_->has_failed(); }
  EngineActivity activity() const { return executor_->activity(); }
  MemoryStats memory() const { return executor_->memory(); }
  /// Waits for queued work, then gives cached memory back to the system.
  void trim();

  /// Makes work queued from now on wait for what `stream` holds now. For CUDA engines; does not wait.
  void order_after(CudaStream stream);
  /// Makes what is put on `stream` from now on wait for the work queued so far. For CUDA engines; waits until
  /// that work has been handed to the device, not until it has finished.
  void order_before(CudaStream stream);

 protected:
  explicit Engine(std::shared_ptr<detail::Executor> executor) : executor_{std::move(executor)} {}

 private:
  friend detail::Executor& executor_of(const Engine& engine) { return *engine.executor_; }
  static CudaStream stream_of(detail::Device& device);

  /// Fills in the plan of a user's callable, and returns the task that calls it.
  template <class Work>
  static auto bind(detail::TaskPlan& plan, Work work) {
    plan.uses_anything = true;
    return [work = std::move(work)](detail::Device& device) mutable {
      if constexpr (std::is_invocable_v<Work&, CudaStream>) {
        return work(stream_of(device));
      } else {
        return work();
      }
    };
  }

  template <class Work, class... T, int... rank>
  auto bind(detail::TaskPlan& plan, Work work, const Access<T, rank>&... accesses) {
    static_assert(std::is_invocable_v<Work&, CudaStream, Span<T, rank>...>,
                  "the callable takes the stream, and then a Span for each access");
    std::tuple<detail::Binding<Span<T, rank>>...> bindings{
        {View<T, rank>{accesses.raw_}, *executor_, plan.uses}...};
    plan.runs_users_code = true;
    for (detail::Use& use : plan.uses) use.is_shared = !use.is_written;
    return [work = std::move(work), bindings = std::move(bindings)](detail::Device& device) mutable {
      return detail::call_with_spans(work, device, stream_of(device), bindings);
    };
  }

  std::shared_ptr<detail::Executor> executor_;
};

/// Whether the hardware lets `to` read `from`'s memory directly. Copies work either way.
bool has_peer_access(const Engine& to, const Engine& from);

}  // namespace stigmo

#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo {

struct EngineOptions {
  uint64 memory_limit = 0;  ///< bytes; 0 leaves it to the device
  std::chrono::milliseconds start_time_limit = std::chrono::seconds{60};
};

/// One device, with a thread that gives it work in the order of submission. CudaEngine and CpuEngine differ
/// only in how they are made. Every member is safe from any thread; those that wait throw StateError on an
/// executor thread.
class Engine {
 public:
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  /// Stops the engine.
  virtual ~Engine();

  const DeviceInfo& info() const { return executor_->info(); }
  const std::string& name() const { return info().name; }

  /// Queues `work()` or `work(stream)`. It runs on the executor thread with the device's context current;
  /// on a CPU engine the stream is null. The future is ready when what it put on the stream has finished.
  ///
  ///   engine.submit([=](stigmo::CudaStream stream) { my_kernel<<<blocks, 256, 0, stream>>>(data); });
  ///
  /// Blocks while the queue is full.
  template <class Work>
  auto submit(Work work) {
    return executor_->submit({.uses_anything = true},
                             [work = std::move(work)](detail::Device& device) mutable {
                               if constexpr (std::is_invocable_v<Work&, CudaStream>) {
                                 return work(stream_of(device));
                               } else {
                                 return work();
                               }
                             });
  }

  /// Waits until the device has finished all that was queued before. Throws any error not yet reported.
  void synchronize();
  /// Synchronizes, then frees all memory and modules. What held them throws StateError from then on.
  void free_all();
  /// Refuses new work, finishes what is queued, frees everything and ends the thread. Idempotent.
  void stop();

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

  std::shared_ptr<detail::Executor> executor_;
};

/// Whether the hardware lets `to` read `from`'s memory directly. Copies work either way.
bool has_peer_access(const Engine& to, const Engine& from);

}  // namespace stigmo

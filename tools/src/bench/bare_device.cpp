#include "bench/bare_device.hpp"

#include <condition_variable>
#include <cstring>
#include <deque>
#include <thread>

namespace stigmo::bench {
namespace {

class BareCpu final : public BareDevice {
 public:
  void launch(const detail::AnyProgram& program, const void* arguments) override {
    const std::lock_guard lock{mutex_};
    queue_.emplace_back(&program, arguments);
    changed_.notify_all();
  }

  void copy(void* to, const void* from, int64 bytes) override {
    constexpr int64 piece = 16 << 20;
#pragma omp parallel for
    for (int64 at = 0; at < bytes; at += piece) {
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, min(piece, bytes - at));
    }
  }

  void copy_to_host(void* to, const void* from, int64 bytes) override { copy(to, from, bytes); }
  void copy_from_host(void* to, const void* from, int64 bytes) override { copy(to, from, bytes); }

  void synchronize() override {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return queue_.empty(); });
  }

  void allocate_and_free(int64 bytes) override {
    const auto memory = std::make_unique<char[]>(bytes);
    last_allocated_ = memory.get();
  }

 private:
  void serve(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    while (changed_.wait(lock, stop, [this] { return !queue_.empty(); })) {
      const auto [program, arguments] = queue_.front();
      lock.unlock();
      program->run_cpu(arguments, 0, 1);
      lock.lock();
      queue_.pop_front();
      if (queue_.empty()) changed_.notify_all();
    }
  }

  void* volatile last_allocated_ = nullptr;  // keeps the compiler from dropping the allocation
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<std::pair<const detail::AnyProgram*, const void*>> queue_;
  std::jthread thread_{[this](const std::stop_token& stop) { serve(stop); }};
};

}  // namespace

std::unique_ptr<BareDevice> open_bare(const DeviceInfo& device) {
  if (device.kind == EngineKind::cuda) return open_bare_gpu(device);
  return std::make_unique<BareCpu>();
}

}  // namespace stigmo::bench

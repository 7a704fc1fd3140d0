#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <stigmo/engine/cpu_engine.hpp>
#include <stigmo/engine/detail/host.hpp>

#include "cpu/host_memory.hpp"
#include "cpu/worker_pool.hpp"
#include "executor/busy_clock.hpp"

namespace stigmo {
namespace detail {
namespace {

constexpr int32 max_cpu_threads = 4096;

/// Finishes each operation before returning, so it ignores streams and its events are null.
class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int32 threads) : workers_{threads} {}

  DeviceInfo info() const override {
    return {EngineKind::cpu, "cpu", host_processor_name(), host_memory_bytes(), workers_.threads()};
  }
  bool is_asynchronous() const override { return false; }

  void* allocate(uint64 bytes, Space space) override { return memory(space).allocate(bytes); }
  uint64 reserved_bytes() override { return own_memory_.reserved_bytes(); }
  uint64 free_bytes() override { return host_available_bytes(); }
  void free(void* data, uint64 bytes, Space space) noexcept override { memory(space).free(data, bytes); }
  void trim() override {
    own_memory_.trim();
    host_buffers_.trim();
  }

  void launch_any(const AnyProgram& program, const void* arguments, std::size_t /*bytes*/) override {
    const int64 parts = program.plan_cpu(arguments, workers_.free_threads());
    workers_.for_each(parts, [&](int64 part) { program.run_cpu(arguments, part, parts); });
    count_launches(1);
  }

  bool run_side_by_side(int64 count, const std::function<void(int64)>& body) override {
    if (2 * count <= workers_.threads()) return false;
    workers_.for_each(count, body);
    return true;
  }

  void copy(Region to, Region from, Extent bytes, Stream /*stream*/) override {
    if (!to.is_packed(bytes) || !from.is_packed(bytes)) return copy_on_host(to, from, bytes);
    for_each_range(bytes.count(), [&](int64 first, int64 count) {
      copy_on_host(to.from({first}), from.from({first}), {count});
    });
  }

  void clear(void* data, uint64 bytes) override {
    for_each_range(static_cast<int64>(bytes), [&](int64 first, int64 count) {
      std::memset(static_cast<char*>(data) + first, 0, count);
    });
  }

  std::shared_ptr<Event> record(Stream /*stream*/) override { return nullptr; }
  void wait(Stream /*stream*/, const std::shared_ptr<Event>& event) override {
    if (!event) return;
    const WaitForPeer waiting;
    await(event);
  }
  void synchronize(Stream /*stream*/) override {}

 private:
  HostMemory& memory(Space space) { return space == Space::device ? own_memory_ : host_buffers_; }

  /// Gives each thread one contiguous range, since memcpy and memset bypass the cache only for long ranges.
  template <class Body>
  void for_each_range(int64 bytes, const Body& body) {
    const int64 range = max<int64>(1 << 20, divide_up(bytes, workers_.threads()));
    workers_.for_each(divide_up(bytes, range),
                      [&](int64 part) { body(part * range, min(range, bytes - part * range)); });
  }

  HostMemory own_memory_;
  HostMemory host_buffers_;
  WorkerPool workers_;
};

std::shared_ptr<Executor> start_cpu_executor(int32 threads, const EngineOptions& options) {
  if (threads < 1 || threads > max_cpu_threads) {
    throw InputError{fmt::format("a CPU engine takes 1 to {} threads, not {}", max_cpu_threads, threads)};
  }
  return Executor::start("cpu", [threads] { return std::make_unique<CpuDevice>(threads); }, options);
}

}  // namespace

void copy_on_host(Region to, Region from, Extent bytes) {
  if (bytes.count() == 0) return;
  to = to.pitched(bytes);
  from = from.pitched(bytes);
  for (int64 z = 0; z < bytes.depth; ++z) {
    for (int64 y = 0; y < bytes.height; ++y) {
      std::memcpy(const_cast<void*>(to.from({0, y, z}).data), from.from({0, y, z}).data, bytes.width);
    }
  }
}

}  // namespace detail

CpuEngine::CpuEngine(int32 threads, const EngineOptions& options)
    : Engine{detail::start_cpu_executor(threads, options)} {}

int32 CpuEngine::default_threads() {
  const char* setting = std::getenv("STIGMO_CPU_THREADS");
  if (!setting || *setting == 0) return detail::host_cores();
  int32 threads = 0;
  const char* end = setting + std::strlen(setting);
  if (std::from_chars(setting, end, threads).ptr != end || threads < 1 || threads > detail::max_cpu_threads) {
    throw InputError{fmt::format("STIGMO_CPU_THREADS is \"{}\", but should be a whole number from 1 to {}",
                                 setting, detail::max_cpu_threads)};
  }
  return threads;
}

}  // namespace stigmo

// The whole state of the simulated driver, and what is common to all its calls.
#pragma once

#include <cuda.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "control.hpp"
#include "failure.hpp"
#include "memory.hpp"
#include "ptx/launch.hpp"
#include "timeline.hpp"

namespace simulated {

/// Those that name "the Nth" count down, and act on reaching zero.
struct Switches {
  long long devices = 1;
  long long seed = 1;
  long long version = CUDA_VERSION;
  long long stub = 0;
  long long memory = 4LL << 30;
  long long peer_access = 1;
  long long peer_copies_write_nothing = 0;
  long long opened_pools_lose_copies = 0;
  long long first_capability = 90;
  long long first_uuid = 0;
  long long refuse_graphs = 0;
  long long frozen_devices = 0;
  long long fail_call = 0;
  long long fail_for_good = 0;
  long long fail_code = CUDA_ERROR_UNKNOWN;
  long long stall_call = 0;
  long long drop_wait = 0;
  long long fault_launch = 0;
  long long refuse_modules = 0;
};

inline bool counts_down(long long& remaining) {
  if (remaining <= 0) return false;
  return --remaining == 0;
}

/// A device and its primary context, which is the only kind modeled.
struct Device {
  int retained = 0;
  CUresult fault = CUDA_SUCCESS;
  long long reserved_bytes = 0;
  std::shared_ptr<DeviceSet> peers = std::make_shared<DeviceSet>();  ///< may use its memory outside pools
};

enum class Kind { stream, event, pool, module, function, graph, executable_graph, memory, pinned_memory };

/// Something that the caller holds a handle to, and must release.
struct Held {
  Kind kind;
  int device;
  std::shared_ptr<void> object;
  bool excused = false;  ///< the driver refused to release it
};

struct Machine {
  static constexpr int multiprocessors = 4;
  static constexpr int default_shared_bytes = 48 << 10;
  static constexpr int max_shared_bytes = 227 << 10;

  std::mutex mutex;
  Switches switches;
  std::condition_variable switched;
  bool initialized = false;
  bool broken = false;  ///< every call fails
  std::array<Device, max_devices> devices;
  AddressSpace memory;
  Timeline timeline;
  ptx::Interpreter interpreter;
  std::map<std::uint64_t, Held> held;
  std::uint64_t last_handle = 0;

  std::string violations;
  std::map<std::string, long long, std::less<>> counts;
  SimulatedCudaObserver observer = nullptr;
  void* observer_state = nullptr;

  void report(std::string_view where, std::string_view violation);
  /// Lists what is held of one device, or with -1 of all, and then excuses it.
  std::string take_leaks(int device);
};

Machine& machine();

/// The frame of every driver function: locks, counts, injects failures, and turns a Failure into a code.
/// `releasing` is the handle that the call would release, if any.
CUresult call(const std::function<void()>& body, std::uint64_t releasing = 0,
              const char* name = __builtin_FUNCTION());

/// The name of the driver function that is running.
const char* current_call();

// Contexts. Each function throws a Failure unless the device exists, or the context is alive and sound.
std::vector<CUcontext>& context_stack();
CUcontext context_of(int device);
int device_of(CUcontext context);
int current_device();
Device& device_at(int ordinal);
void require_no_fault(int device);

/// 90 for compute capability 9.0.
inline int capability_of(int device) {
  return device == 0 ? static_cast<int>(machine().switches.first_capability) : 90;
}

inline void require(bool condition, const char* rule) {
  if (!condition) violate(CUDA_ERROR_INVALID_VALUE, "{}", rule);
}

// Handles are never given out twice, so a stale one is always caught.
constexpr std::uint64_t first_handle = std::uint64_t{0x0e} << 56;  // above every address
std::uint64_t hold(Kind kind, int device, std::shared_ptr<void> object, std::uint64_t handle = 0);
Held& look_up(Kind kind, std::uint64_t handle);

/// The whole of a driver function that only releases a handle.
CUresult destroy(Kind kind, std::uint64_t handle, const char* name = __builtin_FUNCTION());

template <class Handle>
std::uint64_t number_of(Handle* handle) {
  return reinterpret_cast<std::uint64_t>(handle);
}

/// A stream of the current context.
Stream& current_stream(CUstream handle);
/// Queues work, which a device that has faulted skips. A Failure in it faults the device.
void enqueue(Stream& stream, Work work, const char* name = current_call());

/// A launch or a fill that has been checked, for a stream or a graph.
struct Command {
  const char* name;
  int device;
  bool is_launch;
  Work work;
};
Command prepare_launch(const CUDA_KERNEL_NODE_PARAMS& description);
Command prepare_fill(const CUDA_MEMSET_NODE_PARAMS& description, int device);
void submit(Stream& stream, Command command);

/// Gives back what the device's pools have cached beyond their thresholds, as any synchronization does.
void shrink_pools(int device);

}  // namespace simulated

#include "cuda/cuda_device.hpp"

#include <fmt/format.h>

#include <stigmo/engine/detail/log.hpp>
#include <stigmo/kernels/detail/clear_kernels.hpp>

#include "cuda/stream_copy.hpp"

namespace stigmo::detail {
namespace {

int32 device_attribute(CUdevice device, CUdevice_attribute attribute) {
  int value = 0;
  driver().DeviceGetAttribute(&value, attribute, device);
  return value;
}

uint64 next_device_serial() {
  static std::atomic<uint64> last{0};
  return ++last;
}

/// A small kernel's code, which stands for all the code that was compiled with the library.
const GpuCode& built_in_code() { return *clear_words_kernel.program.gpu_code; }

/// Throws DeviceError if the GPU is too old for this build.
DeviceInfo describe_device(int32 ordinal, CUdevice device) {
  std::array<char, 256> model{};
  driver().DeviceGetName(model.data(), model.size() - 1, device);
  std::size_t memory_bytes = 0;
  driver().DeviceTotalMem(&memory_bytes, device);
  DeviceInfo info{
      .kind = EngineKind::cuda,
      .name = fmt::format("cuda:{}", ordinal),
      .model = model.data(),
      .memory_bytes = memory_bytes,
      .processors = device_attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
      .ordinal = ordinal,
      .uuid = device_uuid(ordinal),
      .compute_capability = 10 * device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                            device_attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
      .driver_version = driver().version,
      .shared_bytes = device_attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)};
  require_capability(built_in_code(), info.compute_capability);
  return info;
}

/// Memory safety depends on stream order, so if an ordering call fails, the host waits instead. If that wait
/// also fails, the device has faulted.
template <class Order, class WaitOnHost>
void order_or_wait(const Order& order, const WaitOnHost& wait_on_host) try {
  order();
} catch (const DeviceFault&) {
  throw;
} catch (const Error& error) {
  log(LogLevel::warning, fmt::format("waiting on the host, because {}", error.what()));
  try {
    wait_on_host();
  } catch (const Error& second) {
    throw DeviceFault{second.what()};
  }
}

}  // namespace

std::string device_uuid(int32 ordinal) {
  CUuuid uuid{};
  driver().DeviceGetUuid(&uuid, device_at(ordinal));
  std::string text = "GPU";
  for (int i = 0; i < 16; ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8>(uuid.bytes[i]));
  }
  return text;
}

CudaDevice::CudaDevice(int32 ordinal, uint64 memory_limit)
    : serial_{next_device_serial()},
      device_{device_at(ordinal)},
      info_{describe_device(ordinal, device_)},
      context_{device_},
      events_{context_.get()},
      memory_{device_, streams_[0].get(), memory_limit},
      launcher_{streams_[0].get(), info_.compute_capability, {info_.processors, info_.shared_bytes}},
      commands_{streams_[0].get()} {
  static_assert(static_cast<int>(Stream::compute) == 0);
}

CUstream CudaDevice::stream_of(Stream role) {
  count_launches(commands_.flush());
  return streams_[static_cast<int>(role)].get();
}

void CudaDevice::launch_any(const AnyProgram& program, const void* arguments, std::size_t bytes) {
  Command command = launcher_.prepare(program, arguments);
  command.argument_bytes = static_cast<uint32>(bytes);
  if (command.function) count_launches(commands_.add(command, arguments));
}

void CudaDevice::repeat(const std::function<void()>& issue) { count_launches(commands_.repeat(issue)); }

void* CudaDevice::allocate(uint64 bytes, Space space) {
  const ContextScope scope{context()};
  return memory_.allocate(bytes, space);
}

uint64 CudaDevice::reserved_bytes() {
  const ContextScope scope{context()};
  return memory_.reserved_bytes();
}

uint64 CudaDevice::free_bytes() {
  const ContextScope scope{context()};
  std::size_t free = 0;
  std::size_t total = 0;
  driver().MemGetInfo(&free, &total);
  return free;
}

void CudaDevice::copy(Region to, Region from, Extent bytes, Stream role) {
  if (to.space == Space::device || from.space == Space::device) {
    copy_on_stream(stream_of(role), to, from, bytes);
  } else {
    synchronize(role);
    copy_on_host(to, from, bytes);
  }
}

void CudaDevice::copy_from_peer(Region to, Region from, Extent bytes, CUcontext peer, Stream role) {
  copy_on_stream(stream_of(role), to, from, bytes,
                 peer == context() ? PeerContexts{} : PeerContexts{context(), peer});
}

void CudaDevice::clear(void* data, uint64 bytes) {
  if (bytes == 0) return;
  // By NVIDIA's programming guide, a graph's memset node does not work on memory from a pool.
  if (commands_.is_gathering() && (device_address(data) | bytes) % sizeof(uint32) == 0) {
    const auto words = static_cast<int64>(bytes / sizeof(uint32));
    launch(clear_words_kernel, {words}, static_cast<uint32*>(data));
  } else {
    driver().MemsetD8Async(device_address(data), 0, bytes, stream_of(Stream::compute));
  }
}

std::shared_ptr<Event> CudaDevice::record(Stream role) {
  CUstream ordered = stream_of(role);
  std::shared_ptr<Event> event;
  order_or_wait([&] { event = events_.record(ordered); }, [&] { driver().StreamSynchronize(ordered); });
  return event;
}

void CudaDevice::wait(Stream role, const std::shared_ptr<Event>& event) {
  CUstream ordered = stream_of(role);
  order_or_wait([&] { EventPool::make_wait(ordered, event); }, [&] { await(event); });
}

void CudaDevice::synchronize(Stream role) {
  CUstream ordered = stream_of(role);
  order_or_wait([&] { driver().StreamSynchronize(ordered); }, [&] { await(events_.record(ordered)); });
}

std::shared_ptr<Event> CudaDevice::record_on(CudaStream foreign) {
  const ContextScope scope{context()};
  return events_.record(foreign);
}

void CudaDevice::wait_on(CudaStream foreign, const std::shared_ptr<Event>& event) {
  const ContextScope scope{context()};
  EventPool::make_wait(foreign, event);
}

bool CudaDevice::can_reach(const void* data) {
  const ContextScope scope{context()};
  int owner = -1;
  const CUresult result =
      driver().PointerGetAttribute.attempt(&owner, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, device_address(data));
  if (result != CUDA_ERROR_INVALID_VALUE) driver().PointerGetAttribute.check(result);
  return result == CUDA_SUCCESS && owner == info_.ordinal;
}

void CudaDevice::require_loadable_kernels() {
  const ContextScope scope{context()};
  launcher_.require_loadable(built_in_code());
}

bool CudaDevice::can_be_read_by(int32 ordinal) {
  int has_access = 1;
  if (ordinal != info_.ordinal) driver().DeviceCanAccessPeer(&has_access, device_at(ordinal), device_);
  return has_access != 0;
}

void CudaDevice::open_memory_once(const std::set<int32>& ordinals) {
  const std::lock_guard lock{peers_mutex_};  // another thread's trial must wait until the pool is open
  if (std::exchange(is_memory_open_, true)) return;
  const ContextScope scope{context()};
  for (const int32 ordinal : ordinals) {
    if (ordinal != info_.ordinal && can_be_read_by(ordinal)) memory_.open_to(device_at(ordinal));
  }
}

PeerCopies CudaDevice::trial_result(uint64 target) {
  const std::lock_guard lock{peers_mutex_};
  const auto known = trials_.find(target);
  return known == trials_.end() ? PeerCopies::untried : known->second;
}

void CudaDevice::note_trial_result(uint64 target, PeerCopies result) {
  const std::lock_guard lock{peers_mutex_};
  trials_[target] = result;
}

}  // namespace stigmo::detail

// The interface between the scheduler and hardware. A CUDA device queues each operation, and a CPU device
// does it at once. On both, the operations of one stream take effect in order.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stigmo/engine/device_info.hpp>
#include <stigmo/engine/error.hpp>
#include <stigmo/kernels/kernel.hpp>
#include <type_traits>

namespace stigmo::detail {

class CudaAccess;

/// A CUDA stream's role. Copies to and from pinned memory have their own streams, so that they overlap with
/// kernels.
enum class Stream { compute, upload, download };
inline constexpr int stream_count = 3;

/// The engine's own memory, or the host's. For a CPU engine they are the same.
enum class Space { device, host };

/// One end of a copy. Pitches are in bytes, and 0 stands for tightly packed.
struct Region {
  Space space;
  const void* data;
  int64 row_pitch = 0;
  int64 slice_pitch = 0;

  /// The same region with both pitches stated, for a copy of `bytes`.
  Region pitched(Extent bytes) const {
    const int64 row = row_pitch != 0 ? row_pitch : bytes.width;
    return {space, data, row, slice_pitch != 0 ? slice_pitch : row * bytes.height};
  }
  /// Whether a copy of `bytes` touches one contiguous range of the region.
  bool is_packed(Extent bytes) const {
    const Region stated = pitched(bytes);
    return (bytes.height == 1 || stated.row_pitch == bytes.width) &&
           (bytes.depth == 1 || stated.slice_pitch == bytes.width * bytes.height);
  }
  /// The part of the region that starts at a byte, row and slice. Both pitches must be stated.
  Region from(Index3 at) const {
    return {space, static_cast<const std::byte*>(data) + at.z * slice_pitch + at.y * row_pitch + at.x,
            row_pitch, slice_pitch};
  }
};

/// A point in a stream. Any thread may query it. A null event counts as reached.
class Event {
 public:
  virtual ~Event() = default;
  /// Throws DeviceError if the device has failed.
  virtual bool is_reached() const = 0;
};

/// Returns once `event` is reached. It polls with backoff, so that a long wait uses almost no CPU time.
void await(const std::shared_ptr<Event>& event);

/// Copies between two regions of host memory.
void copy_on_host(Region to, Region from, Extent bytes);

/// An error after which the device can do nothing more.
class DeviceFault : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A device is made, used and destroyed on its executor thread, except for members that say otherwise.
class Device {
 public:
  virtual ~Device() = default;

  virtual DeviceInfo info() const = 0;
  /// What only a GPU can do, or null.
  virtual CudaAccess* cuda() { return nullptr; }

  /// Whether operations are queued, and finish after their calls return.
  virtual bool is_asynchronous() const = 0;

  /// Safe from any thread. Returns memory aligned to 256 bytes, or null if out of memory. Host memory is
  /// pinned.
  virtual void* allocate(uint64 bytes, Space space) = 0;
  /// Safe from any thread. Counts the bytes in use and the bytes cached.
  virtual uint64 reserved_bytes() = 0;
  /// Safe from any thread. The bytes that no engine and no other program has reserved.
  virtual uint64 free_bytes() = 0;
  virtual void free(void* data, uint64 bytes, Space space) noexcept = 0;
  /// Gives cached memory back to the system.
  virtual void trim() = 0;

  virtual void launch_any(const AnyProgram& program, const void* arguments, std::size_t bytes) = 0;
  /// `bytes.width` counts bytes. Host memory must stay valid until the copy has finished.
  virtual void copy(Region to, Region from, Extent bytes, Stream stream) = 0;
  virtual void clear(void* data, uint64 bytes) = 0;

  /// Null if the stream has finished already: always on a CPU, and on a GPU whose driver gives no event.
  virtual std::shared_ptr<Event> record(Stream stream) = 0;
  /// Makes `stream` wait for `event`, which may be another device's.
  virtual void wait(Stream stream, const std::shared_ptr<Event>& event) = 0;
  virtual void synchronize(Stream stream) = 0;

  /// Calls `issue`, whose launches are likely to come again with the very same arguments. A GPU then replays
  /// them as one graph.
  virtual void repeat(const std::function<void()>& issue) { issue(); }

  /// Calls `body(0)` to `body(count − 1)` in parallel and returns true, unless this device is faster making
  /// the calls one after another. Each call may use the device, and must not throw.
  virtual bool run_side_by_side(int64 /*count*/, const std::function<void(int64)>& /*body*/) { return false; }

  /// Safe from any thread.
  int64 launch_count() const { return launches_.load(std::memory_order_relaxed); }

  /// No padding may follow a long array of structs in the arguments, or GCC 12 clears the wrong bytes for it.
  template <class Arguments>
  void launch(const Program<Arguments>& program, std::type_identity_t<Arguments> arguments) {
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&arguments);  // so that equal arguments have equal bytes
#endif
    launch_any(program, &arguments, sizeof arguments);
  }

  template <class Index, class... Parameter>
  void launch(const Kernel<void(Index, Parameter...)>& kernel, Extent extent,
              const typename Stored<Parameter>::Type&... values) {
    launch(kernel.program, {extent, values_of(values...)});
  }

  /// Copies host values to the device. They must outlive the task, as its captures do.
  template <class T>
  void write(T* to, const T* from, int64 count = 1) {
    copy({Space::device, to}, {Space::host, from}, {count * int64{sizeof(T)}}, Stream::compute);
  }

  /// Copies values to the host, and returns when they are there.
  template <class T>
  void read(T* to, const T* from, int64 count = 1, Stream stream = Stream::compute) {
    copy({Space::host, to}, {Space::device, from}, {count * int64{sizeof(T)}}, stream);
    synchronize(stream);
  }

 protected:
  void count_launches(int64 count) { launches_.fetch_add(count, std::memory_order_relaxed); }

 private:
  std::atomic<int64> launches_{0};
};

}  // namespace stigmo::detail

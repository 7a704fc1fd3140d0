#pragma once

#include <stigmo/engine/engine.hpp>
#include <stigmo/engine/view.hpp>

namespace stigmo {

/// Owns an array on an engine, and is a view of all of it. The memory starts zeroed, comes from the engine's
/// pool, and goes back there after the work queued on it when the buffer is destroyed, on any thread.
///
///   stigmo::Buffer<float> values{engine, 1000};
///   stigmo::Buffer<int, 2> image{engine, {640, 480}};
///   values.part(100, 100).fill(2);
template <class T, int rank = 1>
class Buffer : public View<T, rank> {
  static_assert(alignof(T) <= 256);

 public:
  Buffer() = default;
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  /// Throws OutOfMemory if it does not fit even after queued frees and a trim.
  Buffer(Engine& engine, Extent extent) : Buffer{engine, extent, detail::Space::device} {}
  Buffer(Engine& engine, std::integral auto count)
    requires(rank == 1)
      : Buffer{engine, Extent{static_cast<int64>(count)}} {}

  /// Lends the engine memory of its device that other code owns, with rows `row_stride` elements apart (0 if
  /// packed). It must stay valid until `keep_alive` is dropped, which happens after the last work on it.
  static Buffer borrow(Engine& engine, T* data, Extent extent, int64 row_stride = 0,
                       std::shared_ptr<void> keep_alive = {}) {
    return Buffer{detail::borrow_view(executor_of(engine), const_cast<std::remove_const_t<T>*>(data), rank,
                                      extent, row_stride, sizeof(T), alignof(T), std::move(keep_alive))};
  }

  View<T, rank> view() const { return *this; }

 protected:
  Buffer(Engine& engine, Extent extent, detail::Space space)
      : Buffer{detail::allocate_view(executor_of(engine), rank, extent, sizeof(T), space)} {}

 private:
  explicit Buffer(detail::OwnedRawView owned)
      : View<T, rank>{std::move(owned.raw)}, owner_{std::move(owned.owner)} {}

  std::shared_ptr<detail::Storage> owner_;
};

/// A buffer in pinned host memory. Copies between it and its engine run at the bus's full speed, and
/// overlap with kernels that use other buffers.
template <class T, int rank = 1>
class HostBuffer : public Buffer<T, rank> {
 public:
  HostBuffer() = default;
  HostBuffer(Engine& engine, Extent extent) : Buffer<T, rank>{engine, extent, detail::Space::host} {}
  HostBuffer(Engine& engine, std::integral auto count)
    requires(rank == 1)
      : HostBuffer{engine, Extent{static_cast<int64>(count)}} {}

  /// The elements, row by row. Do not touch them while a copy that uses them is unfinished. The span is valid
  /// until the buffer is destroyed, or until `free_all` or `stop`.
  std::span<T> span() const { return {this->pointer(), static_cast<std::size_t>(this->size())}; }
};

}  // namespace stigmo

#pragma once

#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/raw_view.hpp>
#include <stigmo/engine/items.hpp>

namespace stigmo {

/// A box of elements in a buffer or a grid. It owns nothing and is cheap to copy. Once the buffer or grid is
/// gone, every use throws StateError. A range that is out of bounds throws InputError.
template <class T, int rank = 1>
class View {
  static_assert(std::is_trivially_copyable_v<T> && rank >= 1 && rank <= 3);
  static constexpr bool is_writable = !std::is_const_v<T>;

 public:
  using Value = std::remove_const_t<T>;

  View() = default;
  explicit View(detail::RawView raw) : raw_{std::move(raw)} {}
  /// A writable view converts to a read-only one.
  template <class Writable>
    requires(!is_writable && std::is_same_v<Writable, Value>)
  View(const View<Writable, rank>& writable) : raw_{raw_view_of(writable)} {}

  Extent extent() const { return raw_.extent; }
  int64 size() const { return extent().count(); }

  View part(int64 offset, int64 count) const
    requires(rank == 1)
  {
    return View{raw_.part({offset}, {count})};
  }
  View part(Index3 origin, Extent extent) const
    requires(rank > 1)
  {
    return View{raw_.part(origin, extent)};
  }
  View<T> row(int64 y, int64 z = 0) const
    requires(rank > 1)
  {
    return View<T>{raw_.part({0, y, z}, Extent{extent().width})};
  }
  View<T> element(int64 x, int64 y = 0, int64 z = 0) const { return View<T>{raw_.part({x, y, z}, {1})}; }

  /// The same bytes as elements of another type. Each row must hold a whole, aligned number of them.
  template <class Other>
    requires(is_writable || std::is_const_v<Other>)
  View<Other, rank> as() const {
    return View<Other, rank>{raw_.reinterpreted(sizeof(Other), alignof(Other))};
  }

  Future<void> fill(const Value& value) const
    requires is_writable
  {
    return detail::fill_view(raw_, &value);
  }

  /// `values` holds every element, row by row, and is free again on return.
  Future<void> upload(Items<Value> values) const
    requires is_writable
  {
    return detail::upload_view(raw_, values.data(), static_cast<int64>(values.size()));
  }

  /// Every element, row by row. A copy into a HostBuffer is several times faster.
  Future<std::vector<Value>> download() const {
    static_assert(!std::is_same_v<Value, bool>, "std::vector<bool> holds no bools: use as<uint8>()");
    const auto storage = raw_.lock();
    return storage->executor().submit({{detail::reads(storage)}}, [raw = raw_, storage](auto& device) {
      auto values = detail::result_vector<Value>(raw.extent.count());
      detail::read_view(device, raw, *storage, values.data());
      return values;
    });
  }

  /// The address of the first element, for other CUDA code; order that code with Engine::order_before and
  /// order_after. For a grid this waits until its queued steps are issued, and the address is valid until its
  /// next step.
  T* pointer() const { return static_cast<T*>(raw_.pointer()); }
  /// Bytes from one row, or one slice, to the next.
  int64 row_pitch() const { return raw_.row_pitch; }
  int64 slice_pitch() const { return raw_.slice_pitch; }

 private:
  friend const detail::RawView& raw_view_of(const View& view) { return view.raw_; }

  detail::RawView raw_;
};

/// Queues a copy between views of one extent, on the same engine or on any two. It comes after the work
/// already queued on either view, and before what is queued on them later. The views must not overlap.
template <class From, class To, int rank>
  requires std::is_same_v<std::remove_const_t<From>, To>
Future<void> copy(const View<From, rank>& from, const View<To, rank>& to) {
  return detail::copy_view(raw_view_of(from), raw_view_of(to));
}

}  // namespace stigmo

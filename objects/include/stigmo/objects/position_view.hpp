#pragma once

#include <cstddef>
#include <stigmo/engine/view.hpp>
#include <stigmo/kernels/detail/field/positions.hpp>

namespace stigmo {
namespace detail {

template <class T>
concept CoordinateType = std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, int32>;

template <class T>
concept HasCoordinates = std::is_standard_layout_v<T> && CoordinateType<decltype(T::x)> &&
                         std::is_same_v<decltype(T::x), decltype(T::y)>;

/// Each coordinate lies at an offset, in bytes, into the elements of a view.
struct RawPositions {
  RawView x;
  RawView y;
  int64 x_offset;
  int64 y_offset;
  PositionFormat format;
};

template <class T>
inline constexpr PositionFormat position_format = std::is_same_v<T, float>    ? PositionFormat::floats
                                                  : std::is_same_v<T, double> ? PositionFormat::doubles
                                                                              : PositionFormat::integers;

}  // namespace detail

/// A parameter that takes positions in Buffers or HostBuffers. Coordinates are float, double or int32, and
/// mean what the same numbers mean in a Position.
class PositionView {
 public:
  /// Elements with the members `x` and `y`, such as Position, Cell, CUDA's float2, or a whole agent.
  template <detail::HasCoordinates T>
  PositionView(const View<T>& points)
      : raw_{raw_view_of(points), raw_view_of(points), offsetof(T, x), offsetof(T, y),
             detail::position_format<decltype(T::x)>} {}

  /// A view for each coordinate, as in `grid.deposit({xs, ys}, 1)`.
  template <class X, class Y>
    requires(detail::CoordinateType<std::remove_const_t<X>> && std::is_same_v<const X, const Y>)
  PositionView(const View<X>& x, const View<Y>& y)
      : raw_{raw_view_of(x), raw_view_of(y), 0, 0, detail::position_format<std::remove_const_t<X>>} {}

 private:
  friend const detail::RawPositions& raw_positions_of(const PositionView& view) { return view.raw_; }

  detail::RawPositions raw_;
};

}  // namespace stigmo

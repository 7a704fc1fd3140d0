#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo {

/// A size in up to three dimensions. Neighbors along the width are neighbors in memory.
struct Extent {
  int64 width = 0;
  int64 height = 1;
  int64 depth = 1;

  STIGMO_HOST_DEVICE constexpr int64 count() const { return width * height * depth; }
  friend STIGMO_HOST_DEVICE constexpr bool operator==(const Extent& a, const Extent& b) {
    return a.width == b.width && a.height == b.height && a.depth == b.depth;
  }
};

/// Indices in two and three dimensions. An index in one dimension is an int64.
struct Index2 {
  int64 x = 0;
  int64 y = 0;
};
struct Index3 {
  int64 x = 0;
  int64 y = 0;
  int64 z = 0;
};

/// What a kernel gets for a View: the elements themselves. As with an array, indexing is not checked.
/// It is passed by value, also to a `__global__` function of your own.
template <class T, int rank = 1>
class Span {
 public:
  constexpr Span() = default;
  STIGMO_HOST_DEVICE constexpr Span(T* data, Extent extent, int64 row_stride, int64 slice_stride)
      : data_{data}, extent_{extent}, row_stride_{row_stride}, slice_stride_{slice_stride} {}

  STIGMO_HOST_DEVICE constexpr T* data() const { return data_; }
  STIGMO_HOST_DEVICE constexpr Extent extent() const { return extent_; }
  STIGMO_HOST_DEVICE constexpr int64 size() const { return extent_.count(); }
  /// Elements from one row, or one slice, to the next. Rows may be padded, so this can exceed the width.
  STIGMO_HOST_DEVICE constexpr int64 row_stride() const { return row_stride_; }
  STIGMO_HOST_DEVICE constexpr int64 slice_stride() const { return slice_stride_; }

  STIGMO_HOST_DEVICE constexpr T& operator[](int64 i) const
    requires(rank == 1)
  {
    return data_[i];
  }
  STIGMO_HOST_DEVICE constexpr T& operator[](Index2 i) const
    requires(rank == 2)
  {
    return data_[i.y * row_stride_ + i.x];
  }
  STIGMO_HOST_DEVICE constexpr T& operator[](Index3 i) const
    requires(rank == 3)
  {
    return data_[i.z * slice_stride_ + i.y * row_stride_ + i.x];
  }

 private:
  T* data_ = nullptr;
  Extent extent_;
  int64 row_stride_ = 0;
  int64 slice_stride_ = 0;
};

}  // namespace stigmo

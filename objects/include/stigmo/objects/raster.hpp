#pragma once

#include <cstddef>
#include <stigmo/kernels/portable.hpp>
#include <vector>

namespace stigmo {

/// Cells on the host, row by row from the top, and in a volume layer by layer from the front.
template <class T>
struct Raster {
  int32 width = 0;
  int32 height = 0;
  std::vector<T> cells;
  int32 depth = 0;  ///< 0 for a plane

  T& operator()(int64 x, int64 y) { return cells[static_cast<std::size_t>(y * width + x)]; }
  const T& operator()(int64 x, int64 y) const { return cells[static_cast<std::size_t>(y * width + x)]; }
  T& operator()(int64 x, int64 y, int64 z) { return (*this)(x, z * height + y); }
  const T& operator()(int64 x, int64 y, int64 z) const { return (*this)(x, z * height + y); }
  bool operator==(const Raster&) const = default;
};

/// A cell that is not 0 is a wall.
using Walls = Raster<uint8>;

}  // namespace stigmo

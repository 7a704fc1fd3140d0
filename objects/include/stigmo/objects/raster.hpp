#pragma once

#include <cstddef>
#include <stigmo/kernels/portable.hpp>
#include <vector>

namespace stigmo {

/// Cells on the host, row by row from the top.
template <class T>
struct Raster {
  int32 width = 0;
  int32 height = 0;
  std::vector<T> cells;

  T& operator()(int64 x, int64 y) { return cells[static_cast<std::size_t>(y * width + x)]; }
  const T& operator()(int64 x, int64 y) const { return cells[static_cast<std::size_t>(y * width + x)]; }
  bool operator==(const Raster&) const = default;
};

/// A cell that is not 0 is a wall.
using Walls = Raster<uint8>;

}  // namespace stigmo

// Coordinates: x is the column and y the row, with row 0 on top. Headings are degrees from +x toward +y.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo {

/// Which opposite edges join: both pairs, none, left and right, or top and bottom.
enum class Edges : int32 { torus, box, wrap_x, wrap_y };

struct Cell {
  int32 x = 0;
  int32 y = 0;
  friend STIGMO_HOST_DEVICE constexpr bool operator==(Cell a, Cell b) { return a.x == b.x && a.y == b.y; }
};

/// A cell of a volume. Layer z = 0 is the front.
struct Cell3 {
  int32 x = 0;
  int32 y = 0;
  int32 z = 0;
  friend STIGMO_HOST_DEVICE constexpr bool operator==(Cell3 a, Cell3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

/// Change per cell toward +x and +y.
struct Gradient {
  float x = 0;
  float y = 0;
  friend STIGMO_HOST_DEVICE constexpr bool operator==(Gradient a, Gradient b) {
    return a.x == b.x && a.y == b.y;
  }
};

struct Gradient3 {
  float x = 0;
  float y = 0;
  float z = 0;
  friend STIGMO_HOST_DEVICE constexpr bool operator==(Gradient3 a, Gradient3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

/// What a query gives when it has no heading to give. Real ones lie in [0, 360).
inline constexpr float no_heading = -1;

}  // namespace stigmo

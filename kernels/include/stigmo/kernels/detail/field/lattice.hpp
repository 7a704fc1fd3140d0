// How a square grid lies in memory, and which cells are neighbors.
#pragma once

#include <stigmo/kernels/geometry.hpp>

namespace stigmo::detail {

/// Neighbor k lies at 45·k degrees.
constexpr int32 neighbor_dx(int32 k) { return (0x901A >> (2 * k) & 3) - 1; }
constexpr int32 neighbor_dy(int32 k) { return (0x01A9 >> (2 * k) & 3) - 1; }

/// A cell's passages are one byte, in which bit k says that neighbor k is open to it. A wall has this
/// pattern, which no open cell can have: every diagonal open, with the cells beside it blocked.
inline constexpr uint8 wall_passages = 0xAA;

/// Cells from one row to the next. Rows start on 16 bytes, and on a cache line where that costs little.
/// The padding holds no meaning: a kernel may read it and write it, but no result depends on it.
constexpr int64 row_pitch(int32 width) { return round_up(width, width < 1024 ? 4 : 32); }

/// `count` rows from `first` on. Past the last row of a grid they go on with row 0.
struct Rows {
  int32 first;
  int32 count;

  constexpr int32 end() const { return first + count; }
  /// The position of row `y` among these rows, or at least `count` if `y` is not one of them.
  constexpr int32 index_of(int32 y, int32 height) const {
    return y - first + (static_cast<uint32>(y) < static_cast<uint32>(first) ? height : 0);
  }
  constexpr bool contain(int32 y, int32 height) const { return index_of(y, height) < count; }
  constexpr int32 at(int32 index, int32 height) const {
    return first + index - (end() > height && index >= height - first ? height : 0);
  }
  constexpr bool operator==(const Rows&) const = default;
};

/// Cells have the coordinates of the whole grid, also where memory holds only a strip of it.
struct Lattice {
  int32 width;
  int32 height;
  int64 pitch;
  Edges edges;
  int32 neighbors;        ///< 8 or 4
  const uint8* passages;  ///< laid out as the values, with all eight bits and the edges; null without walls
  int32 first_row;        ///< the first row that memory holds
  int32 absent_rows;      ///< how many of the grid's rows memory does not hold

  constexpr bool wraps_x() const { return edges == Edges::torus || edges == Edges::wrap_x; }
  constexpr bool wraps_y() const { return edges == Edges::torus || edges == Edges::wrap_y; }
  constexpr Rows held_rows() const { return {first_row, height - absent_rows}; }
  constexpr bool holds(int32 y) const { return held_rows().contain(y, height); }
  constexpr int32 row_in_memory(int32 y) const { return held_rows().index_of(y, height); }
  constexpr int64 offset(Cell cell) const { return row_in_memory(cell.y) * pitch + cell.x; }
  constexpr bool is_wall(Cell cell) const { return passages && passages[offset(cell)] == wall_passages; }

  /// Wraps any coordinates onto the grid. False when they lie beyond a closed edge.
  constexpr bool fold(Cell& cell) const {
    return fold_axis(cell.x, width, wraps_x()) && fold_axis(cell.y, height, wraps_y());
  }

  /// Where neighbor k lies. It must not be beyond a closed edge.
  constexpr Cell neighbor(Cell cell, int32 k) const {
    const int32 x = cell.x + neighbor_dx(k);
    const int32 y = cell.y + neighbor_dy(k);
    return {x < 0 ? width - 1 : x == width ? 0 : x, y < 0 ? height - 1 : y == height ? 0 : y};
  }

  /// The passages of a cell, considering closed edges but not walls.
  constexpr uint32 edge_passages(Cell cell) const {
    uint32 closed = 0;
    if (!wraps_x()) closed |= (cell.x == 0 ? 0x38 : 0) | (cell.x == width - 1 ? 0x83 : 0);
    if (!wraps_y()) closed |= (cell.y == 0 ? 0xE0 : 0) | (cell.y == height - 1 ? 0x0E : 0);
    return 0xFF & ~closed;
  }

  /// Bit k says that neighbor k is open. A wall has no open neighbor.
  constexpr uint32 open_neighbors(Cell cell) const {
    if (!passages) return edge_passages(cell);
    const uint8 open = passages[offset(cell)];
    return open == wall_passages ? 0 : open;
  }

  static constexpr bool fold_axis(int32& at, int32 length, bool wraps) {
    if (static_cast<uint32>(at) < static_cast<uint32>(length)) return true;
    if (!wraps) return false;
    at %= length;
    if (at < 0) at += length;
    return true;
  }
};

}  // namespace stigmo::detail

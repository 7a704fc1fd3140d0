// How a volume lies in memory: as a lattice whose rows are those of layer 0, then those of layer 1, and so
// on.
//
// So a Cell of a Lattice has the row z × height + y. Whatever only stores, copies, splits or sums cells needs
// to know nothing of layers, and code for a plane pays nothing for them.
#pragma once

#include <stigmo/kernels/detail/field/lattice.hpp>

namespace stigmo::detail {

/// The bit of a cell's passages for its neighbor along an axis, before it (`end` 0) or after it (1). The bits
/// for x and y are those of a plane, and z takes the place of two diagonals.
constexpr int32 passage_bit(int32 axis, int32 end) { return 0x132604 >> 4 * (2 * axis + end) & 7; }

/// A plane has no layers: both members are 0.
struct Layers {
  int32 height;
  int32 depth;

  constexpr bool is_volume() const { return depth != 0; }
  constexpr Cell place_of(Cell3 cell) const { return {cell.x, cell.z * height + cell.y}; }
  constexpr Cell3 cell_at(Cell place) const {
    return is_volume() ? Cell3{place.x, place.y % height, place.y / height} : Cell3{place.x, place.y, 0};
  }
  constexpr bool operator==(const Layers&) const = default;
};

/// The cells of a plane or a volume, by their three coordinates. Only a torus joins its front and back.
struct CellSpace {
  Lattice lattice;
  Layers layers;

  constexpr int32 length(int32 axis) const {
    if (axis == 0) return lattice.width;
    return layers.is_volume() ? (axis == 1 ? layers.height : layers.depth) : (axis == 1 ? lattice.height : 1);
  }
  constexpr bool wraps(int32 axis) const {
    return axis == 0   ? lattice.wraps_x()
           : axis == 1 ? lattice.wraps_y()
                       : layers.is_volume() && lattice.edges == Edges::torus;
  }
  constexpr int64 offset(Cell3 cell) const { return lattice.offset(layers.place_of(cell)); }
  constexpr bool is_wall(Cell3 cell) const { return lattice.is_wall(layers.place_of(cell)); }

  /// Moves a cell along an axis. False, with the cell as it was, if that leads beyond a closed face.
  constexpr bool shift(Cell3& cell, int32 axis, int32 by) const {
    int32 at = (axis == 0 ? cell.x : axis == 1 ? cell.y : cell.z) + by;
    if (!Lattice::fold_axis(at, length(axis), wraps(axis))) return false;
    cell = {axis == 0 ? at : cell.x, axis == 1 ? at : cell.y, axis == 2 ? at : cell.z};
    return true;
  }
  /// The same for one cell, and false too if a wall is there.
  constexpr bool enter(Cell3& cell, int32 axis, int32 by) const {
    Cell3 next = cell;
    if (!shift(next, axis, by) || is_wall(next)) return false;
    cell = next;
    return true;
  }
};

}  // namespace stigmo::detail

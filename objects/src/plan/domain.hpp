#pragma once

#include <stigmo/objects/detail/field.hpp>

namespace stigmo::detail {

/// A world's space, and the slab of it that one engine holds. Slabs are cut along the outermost axis, and
/// every depth or radius in a step program counts layers of that axis. In a plane, a layer is a row.
struct Domain {
  FieldShape shape;
  Strips strips;
  int32 strip = 0;
  Rows held_rows;                     ///< the own rows and their halo
  std::shared_ptr<BuiltTable> table;  ///< for the held rows; null without walls

  /// The engine's own rows, and `depth` more on either side.
  Rows around(int32 depth) const { return strips.around(strip, depth); }
  Rows own_rows() const { return strips.own(strip); }
  /// The cells of a row in memory, padding included.
  int64 pitch() const { return row_pitch(shape.width); }
  int64 held_cells() const { return pitch() * held_rows.count; }
  /// For rules, which have square or cubic cells.
  Lattice lattice() const;
};

}  // namespace stigmo::detail

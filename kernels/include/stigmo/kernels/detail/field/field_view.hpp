// A field as kernels see it, on square cells, hexagons or a graph.
#pragma once

#include <stigmo/kernels/detail/field/lattice.hpp>

namespace stigmo::detail {

/// The largest magnitude of a value. A window query, or a hub of a graph, can add millions without overflow.
inline constexpr float value_limit = 1e30F;

/// Node i's neighbors are targets[starts[i]] up to targets[starts[i + 1]].
struct Links {
  const int64* starts;
  const int32* targets;
};

/// Neighbor k lies at 60·k degrees, and odd rows lie half a cell to the right. The result is not wrapped.
constexpr Cell hexagon_neighbor(Cell cell, int32 k) {
  const int32 shift = cell.y & 1;
  const int32 dx = k == 0 ? 1 : k == 3 ? -1 : k == 1 || k == 5 ? shift : shift - 1;
  return {cell.x + dx, cell.y + (k % 3 == 0 ? 0 : k < 3 ? 1 : -1)};
}

/// For hexagons `lattice.neighbors` is 6, and the passages have six bits. For a graph it is 0.
struct FieldView {
  const float* values;
  Lattice lattice;
  Links links;

  float operator[](Cell cell) const { return values[lattice.offset(cell)]; }

  /// Calls `visit(k, neighbor)` for each open neighbor, in the order of k.
  template <class Visit>
  void for_each_neighbor(Cell cell, const Visit& visit) const {
    if (lattice.neighbors == 0) {
      const int64 first = links.starts[cell.x];
      const int64 end = links.starts[cell.x + 1];
      for (int64 i = first; i < end; ++i) visit(static_cast<int32>(i - first), Cell{links.targets[i], 0});
    } else if (lattice.neighbors == 6) {
      const uint32 open = lattice.open_neighbors(cell);
      for (int32 k = 0; k < 6; ++k) {
        Cell neighbor = hexagon_neighbor(cell, k);
        if ((open >> k & 1) != 0 && lattice.fold(neighbor)) visit(k, neighbor);
      }
    } else {
      const uint32 open = lattice.open_neighbors(cell) & (lattice.neighbors == 8 ? 0xFF : 0x55);
      for (int32 k = 0; k < 8; ++k) {
        if ((open >> k & 1) != 0) visit(k, lattice.neighbor(cell, k));
      }
    }
  }
};

}  // namespace stigmo::detail

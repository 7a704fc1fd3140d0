// A field's plain kernels: one thread per cell, with consecutive threads along a row.
#pragma once

#include <stigmo/kernels/atomics.hpp>
#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

constexpr Cell cell_at(Index2 at) { return {static_cast<int32>(at.x), static_cast<int32>(at.y)}; }

inline void fill_open_cells(Index2 at, int32 first_row, const Lattice& lattice, float* values, float value) {
  const Cell cell = cell_at({at.x, first_row + at.y});
  values[lattice.offset(cell)] = lattice.is_wall(cell) ? 0 : value;
}
STIGMO_KERNEL(fill_open_cells);

inline void zero_walls(Index2 at, Cell origin, const Lattice& lattice, float* values) {
  const Cell cell = cell_at({origin.x + at.x, origin.y + at.y});
  if (lattice.is_wall(cell)) values[lattice.offset(cell)] = 0;
}
STIGMO_KERNEL(zero_walls);

/// `cells_to_end` starts at 0, and ends as the number of cells from the first refused value to the end.
inline void find_refused_value(Index2 at, Span<const float, 2> values, Span<int64> cells_to_end) {
  if (stigmo::abs(values[at]) <= value_limit) return;
  atomic_max(cells_to_end[0], values.size() - (at.y * values.extent().width + at.x));
}
STIGMO_KERNEL(find_refused_value);

/// One step on hexagons or a graph, unless `halted` points to a word that is not 0.
inline void diffuse_on_table(Index2 at, Rows rows, const FieldView& field, float* target, Rates rates,
                             const uint32* halted) {
  if (halted && *halted != 0) return;
  const Cell cell{cell_at(at).x, rows.at(cell_at(at).y, field.lattice.height)};
  const float c = field[cell];
  float excess = 0;
  field.for_each_neighbor(cell, [&](int32 /*k*/, Cell neighbor) { excess += field[neighbor] - c; });
  target[field.lattice.offset(cell)] = relax(c, excess, rates);
}
STIGMO_KERNEL(diffuse_on_table);

/// One step on a graph whose links have weights, which lie in the order of `field.links.targets`. A thread
/// takes a node, and reads 12 bytes for each of its neighbors.
inline void diffuse_on_weighted_graph(int64 node, const FieldView& field, const float* weights, float* target,
                                      Rates rates, const uint32* halted) {
  if (halted && *halted != 0) return;
  const float c = field.values[node];
  float excess = 0;
  for (int64 i = field.links.starts[node], end = field.links.starts[node + 1]; i < end; ++i)
    excess = stigmo::fma(weights[i], field.values[field.links.targets[i]] - c, excess);
  target[node] = relax(c, excess, rates);
}
STIGMO_KERNEL(diffuse_on_weighted_graph);

/// Walls as one bit per cell, for the rows that the lattice holds. Each row starts on a new word. `bits` is
/// null if there are no walls.
struct WallBits {
  Lattice lattice;
  const uint32* bits;
  Layers layers{};

  constexpr bool is_open(Cell cell) const {
    if (!lattice.fold(cell)) return false;
    const int64 word = lattice.row_in_memory(cell.y) * divide_up(lattice.width, 32) + cell.x / 32;
    return !bits || (bits[word] >> cell.x % 32 & 1) == 0;
  }

  /// A diagonal between two walls is blocked, or values would leak through a slanted wall.
  constexpr uint8 passages(Cell cell) const {
    if (!is_open(cell)) return wall_passages;
    uint32 open = 0;
    if (layers.is_volume()) {
      for (int32 side = 0; side < 6; ++side) {
        Cell3 next = layers.cell_at(cell);
        const bool exists = CellSpace{lattice, layers}.shift(next, side / 2, 2 * (side % 2) - 1);
        open |= uint32{exists && is_open(layers.place_of(next))} << passage_bit(side / 2, side % 2);
      }
      return static_cast<uint8>(open);
    }
    if (lattice.neighbors == 6) {
      for (int32 k = 0; k < 6; ++k) open |= uint32{is_open(hexagon_neighbor(cell, k))} << k;
      return static_cast<uint8>(open);
    }
    for (int32 k = 0; k < 8; ++k)
      open |= uint32{is_open({cell.x + neighbor_dx(k), cell.y + neighbor_dy(k)})} << k;
    const uint32 sides = open & 0x55;
    return static_cast<uint8>(open & (sides | sides << 1 | sides >> 1 | sides << 7));
  }
};

inline void find_passages(Index2 at, Rows rows, const WallBits& walls, uint8* passages) {
  const Cell cell{cell_at(at).x, rows.at(cell_at(at).y, walls.lattice.height)};
  passages[at.y * walls.lattice.pitch + at.x] = at.x < walls.lattice.width ? walls.passages(cell) : 0;
}
STIGMO_KERNEL(find_passages);

}  // namespace stigmo::detail

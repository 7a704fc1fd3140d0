// A field of a volume as queries see it. Cells are those of its lattice; see layers.hpp.
#pragma once

#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/kernels/detail/field/queries.hpp>

namespace stigmo::detail {

struct VolumeView {
  /// Neighbors within a layer have the k that they have in a plane. These two follow.
  static constexpr int32 back_neighbor = 8;
  static constexpr int32 front_neighbor = 10;

  const float* values;
  CellSpace space;
  bool stays_in_layer = false;  ///< only neighbors that have a heading count

  float operator[](Cell place) const { return values[space.lattice.offset(place)]; }

  /// Calls `visit(k, neighbor)` for each open neighbor, in the order of k. A wall has none.
  template <class Visit>
  void for_each_neighbor(Cell place, const Visit& visit) const {
    if (space.lattice.is_wall(place)) return;
    const Cell3 cell = space.layers.cell_at(place);
    for (int32 side = 0; side < (stays_in_layer ? 4 : 6); ++side) {
      Cell3 neighbor = cell;
      if (space.enter(neighbor, side < 4 ? side % 2 : 2, side < 2 || side == 4 ? 1 : -1))
        visit(2 * side, space.layers.place_of(neighbor));
    }
  }

  /// Central differences, in which a blocked neighbor has the value of the cell itself.
  Gradient3 gradient(Cell place) const {
    if (space.lattice.is_wall(place)) return {};
    const Cell3 cell = space.layers.cell_at(place);
    const auto slope = [&](int32 axis) {
      Cell3 before = cell;
      Cell3 after = cell;
      space.enter(before, axis, -1);
      space.enter(after, axis, 1);
      return (values[space.offset(after)] - values[space.offset(before)]) * 0.5F;
    };
    return {slope(0), slope(1), slope(2)};
  }
};

/// As for a plane, over a cube: along each row, over the rows, and then over the layers.
template <class Term>
WindowSum sum_window(const VolumeView& field, Cell center, int32 radius, const Term& term) {
  const CellSpace& space = field.space;
  const auto along = [&](int32 axis, Cell3 middle, const auto& sum_at) {
    WindowSum total;
    STIGMO_ROLLED
    for (int32 by = -radius; by <= radius; ++by) {
      Cell3 cell = middle;
      if (!space.shift(cell, axis, by)) continue;
      const WindowSum part = sum_at(cell);
      total = {total.x + part.x, total.y + part.y, total.count + part.count};
    }
    return total;
  };
  const auto of_cell = [&](Cell3 cell) {
    if (space.is_wall(cell)) return WindowSum{};
    const Gradient pair = term(field.values[space.offset(cell)]);
    return WindowSum{pair.x, pair.y, 1};
  };
  const auto of_row = [&](Cell3 middle) { return along(0, middle, of_cell); };
  return along(2, space.layers.cell_at(center), [&](Cell3 middle) { return along(1, middle, of_row); });
}

}  // namespace stigmo::detail

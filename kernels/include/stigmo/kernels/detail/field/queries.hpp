// What a grid, or a rule, can ask about the surroundings of one cell. A View is a FieldView or a VolumeView.
#pragma once

#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/math.hpp>

namespace stigmo::detail {

struct Steepest {
  int32 k;  ///< negative if no neighbor is open
  Cell cell;

  float heading(const Lattice& lattice) const {
    return k < 0 ? no_heading : static_cast<float>(k * (lattice.neighbors == 6 ? 60 : 45));
  }
};

/// The largest open neighbor for `sign` 1, the smallest for −1. `draw`, 32 random bits, picks evenly among
/// equals; 0 picks the lowest k.
template <class View>
Steepest steepest(const View& field, Cell cell, float sign, uint32 draw) {
  Steepest best{-1, cell};
  float top = 0;
  uint64 equals = 0;
  field.for_each_neighbor(cell, [&](int32 k, Cell neighbor) {
    const float value = sign * field[neighbor];
    if (equals == 0 || value > top) {
      best = {k, neighbor};
      top = value;
      equals = 0;
    }
    if (value == top) ++equals;
  });
  const uint64 chosen = equals * draw >> 32;
  if (chosen == 0) return best;
  uint64 seen = 0;
  field.for_each_neighbor(cell, [&](int32 k, Cell neighbor) {
    if (sign * field[neighbor] == top && seen++ == chosen) best = {k, neighbor};
  });
  return best;
}

/// `at(k)` is the value of neighbor k. Opposite cells are subtracted first, so that a flat field gives
/// exactly 0.
template <class At>
Gradient sobel_of(const At& at) {
  const float falling = at(1) - at(5);
  const float rising = at(7) - at(3);
  return {fma(2.0F, at(0) - at(4), falling + rising) * 0.125F,
          fma(2.0F, at(2) - at(6), falling - rising) * 0.125F};
}

inline Gradient sobel(const FieldView& field, Cell cell) {
  const uint32 open = field.lattice.open_neighbors(cell);
  return sobel_of(
      [&](int32 k) { return field[(open >> k & 1) != 0 ? field.lattice.neighbor(cell, k) : cell]; });
}

struct WindowSum {
  float x = 0;
  float y = 0;
  int32 count = 0;
};

/// Sums `term(value)`, a pair, over a window's open cells: along each row, then over the rows. A cell counts
/// as often as the window wraps onto it.
template <class Term>
WindowSum sum_window(const FieldView& field, Cell center, int32 radius, const Term& term) {
  WindowSum total;
  for (int32 dy = -radius; dy <= radius; ++dy) {
    WindowSum row;
    for (int32 dx = -radius; dx <= radius; ++dx) {
      Cell cell{center.x + dx, center.y + dy};
      if (!field.lattice.fold(cell) || field.lattice.is_wall(cell)) continue;
      const Gradient pair = term(field[cell]);
      row = {row.x + pair.x, row.y + pair.y, row.count + 1};
    }
    total = {total.x + row.x, total.y + row.y, total.count + row.count};
  }
  return total;
}

/// Averages the differences from the center, so that a flat field's mean is exactly its value.
template <class View>
float window_mean(const View& field, Cell center, int32 radius) {
  const float base = field[center];
  const WindowSum sum =
      sum_window(field, center, radius, [&](float value) { return Gradient{value - base, 0}; });
  return sum.count == 0 ? 0 : base + sum.x / static_cast<float>(sum.count);
}

/// Headings cancel when their mean unit vector is shorter than 10^-5, about what rounding leaves of it.
template <class View>
float circular_mean(const View& field, Cell center, int32 radius) {
  const WindowSum sum = sum_window(field, center, radius, [](float heading) {
    return Gradient{cos_degrees(heading), sin_degrees(heading)};
  });
  const float least = 1e-5F * static_cast<float>(sum.count);
  return fma(sum.x, sum.x, sum.y * sum.y) <= least * least ? no_heading : heading_of(sum.x, sum.y);
}

}  // namespace stigmo::detail

// How a picture's pixels cover the cells of a world.
#pragma once

#include <stigmo/kernels/detail/field/layers.hpp>

namespace stigmo::detail {

/// The cells under one pixel, or those of them that one strip owns.
struct PixelSum {
  double total;  ///< the sum of the open cells, or the largest of them
  uint32 open;
  uint32 walls;
};

/// A pixel covers a square of cells in each layer of a box. Pixels at the right and the bottom may cover
/// fewer. In a plane, the box has one layer.
struct PixelGrid {
  int32 x, y, z;
  int32 width, height, depth;
  int32 side;      ///< of a pixel, in cells
  bool takes_max;  ///< a pixel shows the largest value, and not the mean

  constexpr int32 columns() const { return (width - 1) / side + 1; }
  constexpr int32 rows() const { return (height - 1) / side + 1; }

  void merge(PixelSum& sum, const PixelSum& part) const {
    if (part.open != 0)
      sum.total = !takes_max      ? sum.total + part.total
                  : sum.open == 0 ? part.total
                                  : max(sum.total, part.total);
    sum.open += part.open;
    sum.walls += part.walls;
  }

  /// What a pixel shows of its cells. NaN stands for a wall.
  float value_of(const PixelSum& sum) const {
    if (sum.open == 0 || (depth == 1 && sum.walls > sum.open)) return float_of(0x7FC00000);
    return static_cast<float>(takes_max ? sum.total : sum.total / sum.open);
  }

  /// The agents for each cell of a pixel that has `count` of them.
  float density_of(Cell pixel, uint64 count) const {
    const auto cells = static_cast<float>(int64{min(side, width - pixel.x * side)} *
                                          min(side, height - pixel.y * side) * depth);
    return static_cast<float>(static_cast<int64>(count)) / cells;
  }

  /// Sums the cells of a pixel that lie in `own` rows of the lattice. `read(cell)` gives one cell's PixelSum.
  template <class Read>
  PixelSum sum_of(Cell pixel, Layers layers, Rows own, const Read& read) const {
    const int32 left = x + pixel.x * side;
    const int32 top = y + pixel.y * side;
    const int32 right = left + min(side, x + width - left);
    const int32 bottom = top + min(side, y + height - top);
    PixelSum sum{};
    for (int32 layer = z; layer < z + depth; ++layer) {
      const int32 first_row = layer * layers.height;
      for (int32 row = max(first_row + top, own.first); row < min(first_row + bottom, own.end()); ++row) {
        for (int32 column = left; column < right; ++column) merge(sum, read(Cell{column, row}));
      }
    }
    return sum;
  }
};

}  // namespace stigmo::detail

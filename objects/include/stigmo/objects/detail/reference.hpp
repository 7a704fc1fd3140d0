#pragma once

#include <stigmo/kernels/geometry.hpp>
#include <stigmo/objects/raster.hpp>

namespace stigmo::detail {

/// The step of a square grid, written as plainly as possible and sharing no code with the kernels. Tests,
/// benchmarks and `stigmo verify` check that every engine matches it bit for bit.
struct ReferenceGrid {
  Raster<float> values;
  float diffusion = 0;
  float evaporation = 0;
  Edges edges = Edges::torus;
  int32 neighbors = 8;
  Walls walls;  ///< empty for none

  void run(int64 steps);

  /// Wraps (x, y) into the grid. Returns false if the cell is a wall or lies beyond a closed edge.
  bool find_open(int32 x, int32 y, Cell& found) const;
  /// As find_open, for a neighbor of `cell`. Two walls beside a diagonal also block the diagonal.
  bool find_neighbor(Cell cell, int32 dx, int32 dy, Cell& found) const;
};

/// Seeded values in [0, 1), and seeded walls on about `share` of the cells.
Raster<float> random_values(int32 width, int32 height, uint64 seed);
Walls random_walls(int32 width, int32 height, float share, uint64 seed);

/// Compares bit patterns, so 0 differs from −0.
bool same_bits(const std::vector<float>& a, const std::vector<float>& b);

}  // namespace stigmo::detail

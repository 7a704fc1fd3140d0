#pragma once

#include <stigmo/kernels/geometry.hpp>
#include <stigmo/objects/raster.hpp>

namespace stigmo::detail {

/// The step of a square grid, written as plainly as can be and sharing no code with the kernels. Tests,
/// benchmarks and `stigmo verify` hold every engine to its bits.
struct ReferenceGrid {
  Raster<float> values;
  float diffusion = 0;
  float evaporation = 0;
  Edges edges = Edges::torus;
  int32 neighbors = 8;
  Walls walls;  ///< empty for none

  void run(int64 steps);

  /// Where the cell at an offset lies, unless that is beyond a closed edge or a wall.
  bool find_open(int32 x, int32 y, Cell& found) const;
  /// The same for a neighbor, which two walls beside a diagonal also block.
  bool find_neighbor(Cell cell, int32 dx, int32 dy, Cell& found) const;
};

/// Seeded values in [0, 1), and seeded walls on about `share` of the cells.
Raster<float> random_values(int32 width, int32 height, uint64 seed);
Walls random_walls(int32 width, int32 height, float share, uint64 seed);

/// Whether they have the same bits, which tells 0 from −0.
bool same_bits(const std::vector<float>& a, const std::vector<float>& b);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/objects/grid_options.hpp>

#include "field/topology.hpp"

namespace stigmo::detail {

/// Numbers the open cells of a region, row by row. It counts the open cells of all rows, but can find only
/// those in the wanted rows, for which it stores two bits a cell.
class OpenCells {
 public:
  /// Neither the region nor `wanted` wraps. In a plane the region has one layer.
  OpenCells(const NeighborTable& table, Layers layers, Box region, Rows wanted);

  int64 size() const { return size_; }
  /// Returns nothing if the cell is not in the wanted rows.
  std::optional<Cell> find(int64 number) const;

 private:
  /// Which cells of a word of walls are open and in the region.
  uint32 open_bits(MapRow walls, int64 word) const;

  Layers layers_;
  Box region_;
  Rows wanted_;
  int64 first_wanted_ = 0;  ///< among the rows of the region
  int64 size_;
  int64 first_word_;
  int64 words_in_row_;

  // All empty without walls.
  std::vector<int64> before_row_;   ///< by row of the region
  std::vector<uint32> open_;        ///< by wanted row and word
  std::vector<int32> before_word_;  ///< likewise, within its row
};

}  // namespace stigmo::detail

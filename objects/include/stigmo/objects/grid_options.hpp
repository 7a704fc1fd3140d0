#pragma once

#include <stigmo/objects/neighbor_table.hpp>

namespace stigmo {

struct GridOptions {
  int64 width = 0;  ///< each side is from 1 to 2^30, or 0 where a table gives it
  int64 height = 0;
  float diffusion = 0;         ///< the share that a cell gives to its neighbors each step, from 0 to 1
  float evaporation = 0;       ///< the share that it loses each step, from 0 to 1
  Edges edges = Edges::torus;  ///< a table brings its own
  int32 neighbors = 8;         ///< or 4; for square cells
  NeighborTable table{};
  std::string name{};  ///< for logs and errors
  Placement placement{};
  bool split = false;  ///< into strips of rows, over all engines of the registry; see docs/scaling.md
  /// Other than 0, it makes the grid a volume, in which a cell has six neighbors; see docs/volumes.md.
  int64 depth = 0;
};

/// A point in the plane. It lies in cell (⌊x⌋, ⌊y⌋), wrapped where edges join.
struct Position {
  constexpr Position() = default;
  template <class X, class Y>
    requires std::is_arithmetic_v<X> && std::is_arithmetic_v<Y>
  STIGMO_HOST_DEVICE constexpr Position(X column, Y row)
      : x{static_cast<double>(column)}, y{static_cast<double>(row)} {}

  double x = 0;
  double y = 0;
};

struct Rectangle {
  int64 x = 0;
  int64 y = 0;
  int64 width = 0;
  int64 height = 0;
};

/// A point in a volume.
struct Position3 {
  double x = 0;
  double y = 0;
  double z = 0;
};

struct Box {
  int64 x = 0;
  int64 y = 0;
  int64 z = 0;
  int64 width = 0;
  int64 height = 0;
  int64 depth = 0;
};

/// How ties between equal neighbors are broken. Without a seed, the lowest neighbor index k wins. With a
/// seed, the winner depends on the seed and on the position's index in the call.
struct Ties {
  std::optional<uint64> seed;
};

/// Statistics of all cells, walls included.
struct FieldSummary {
  double sum = 0;  ///< exact, then rounded once
  float min = 0;
  float max = 0;
  uint64 digest = 0;  ///< a sum of hashes of each cell's index and bits
  bool operator==(const FieldSummary&) const = default;
};

}  // namespace stigmo

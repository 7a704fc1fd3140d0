#pragma once

#include <algorithm>
#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/kernels/detail/field/layers.hpp>

namespace stigmo::detail {

/// How the rows of a grid are divided among the engine ranks of a communicator. If there are more engine
/// ranks than rows, some own no rows. A volume is divided between its layers, and its depths count layers.
struct Strips {
  int32 count;
  int32 height;
  bool wraps;
  int32 layer_rows = 1;
  std::vector<int32> seams{};  ///< the first layer of each strip but the first

  bool operator==(const Strips&) const = default;
  int32 layers() const { return height / layer_rows; }
  Rows all() const { return {0, height}; }
  Rows own(int32 engine_rank) const;
  int32 owner_of(int32 row) const {
    return static_cast<int32>(std::ranges::upper_bound(seams, row / layer_rows) - seams.begin());
  }
  /// These rows and `depth` more on either side, up to a closed edge. The result holds no row twice.
  Rows widened(Rows rows, int32 depth) const;
  Rows around(int32 engine_rank, int32 depth) const { return widened(own(engine_rank), depth); }
  /// The other engine ranks that own rows within `depth` of this one's strip, or the other way round.
  std::vector<int32> neighbors(int32 engine_rank, int32 depth) const;
  /// The rows of `owner` within `depth` of the strip of `engine_rank`, as up to two ranges that do not wrap.
  std::vector<Rows> shared(int32 owner, int32 engine_rank, int32 depth) const;
};

/// Seams that give each strip layers in proportion to its weight, and at least one if there are enough.
std::vector<int32> weighted_seams(int32 layers, std::span<const double> weights);

/// The intersection of two ranges that do not wrap.
Rows overlap(Rows a, Rows b);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/kernels/detail/field/lattice.hpp>

namespace stigmo::detail {

/// How the rows of a grid are dealt to the members of a team. With more members than rows, some own none.
struct Strips {
  int32 count;
  int32 height;
  bool wraps;

  Rows all() const { return {0, height}; }
  Rows own(int32 engine_rank) const;
  int32 owner_of(int32 row) const { return static_cast<int32>(((row + int64{1}) * count - 1) / height); }
  /// These rows and `depth` more on either side, as far as there are any. No row is in it twice.
  Rows widened(Rows rows, int32 depth) const;
  Rows around(int32 engine_rank, int32 depth) const { return widened(own(engine_rank), depth); }
  /// The members but this one that own rows within `depth` of it, or the other way round.
  std::vector<int32> neighbors(int32 engine_rank, int32 depth) const;
  /// The rows of `owner` that lie within `depth` of `member`: up to two stretches, neither of which wraps.
  std::vector<Rows> shared(int32 owner, int32 engine_rank, int32 depth) const;
};

/// Of two stretches that do not wrap.
Rows overlap(Rows a, Rows b);

}  // namespace stigmo::detail

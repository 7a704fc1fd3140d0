// The world as an agent in a SIMD lane sees it; see agent_lanes.hpp. The lattice's functions give the results
// of their namesakes in movement.hpp and queries.hpp, but have no loops and load only whole words at 32-bit
// offsets, since a compiler vectorizes nothing else.
#pragma once

#include <stigmo/kernels/detail/field/queries.hpp>
#include <stigmo/kernels/detail/rules/movement.hpp>

namespace stigmo::detail {

/// Hides where a value comes from, or else the compiler would test that in every lane.
inline int32 opaque(int32 value) {
  asm("" : "+r"(value));
  return value;
}

class LaneLattice {
 public:
  LaneLattice(const KernelParams& params, bool may_have_walls)
      : params_{params},
        passage_words_{params.lattice.passages ? reinterpret_cast<const uint32*>(params.lattice.passages)
                                               : &all_open},
        has_walls_{may_have_walls ? opaque(params.lattice.passages ? -1 : 0) : 0},
        closed_x_{opaque(params.lattice.wraps_x() ? 0 : -1)},
        closed_y_{opaque(params.lattice.wraps_y() ? 0 : -1)} {}

  int32 offset(int32 x, int32 y) const {
    const auto below_first = static_cast<uint32>(y - params_.lattice.first_row);
    return static_cast<int32>(min(below_first, below_first + params_.lattice.height) * params_.pitch + x);
  }

  /// 0 if the point does not exist.
  int32 offset(const Spot& spot) const {
    return offset(static_cast<int32>(spot.x), static_cast<int32>(spot.y)) & all_if(spot.exists);
  }

  /// As `spot_at`. The point also does not exist unless `is_allowed`.
  Spot spot_at(float x, float y, bool is_allowed) const {
    x = wrapped_once(params_.across, x);
    y = wrapped_once(params_.down, y);
    return {x, y,
            (uint32{is_allowed} & uint32{lies_on(params_.across, x)} & uint32{lies_on(params_.down, y)}) != 0,
            0};
  }

  float value_at(const ConstFieldRef& field, const Spot& spot) const {
    return float_of(bits_of(field.values_[offset(spot)]) & all_if(spot.exists));
  }

  /// Without walls, all are open.
  uint32 passages(int32 at) const { return passage_words_[at >> 2 & has_walls_] >> 8 * (at & 3) & 0xFF; }

  bool is_open(const Spot& spot) const {
    return (uint32{spot.exists} & uint32{passages(offset(spot)) != wall_passages}) != 0;
  }

  struct Path {
    uint32 blocked;  ///< 0 if the path is open
    uint32 is_guess;
  };

  /// Whether no wall lies on the way from (x, y) by (dx, dy) to `end`. For a path that goes beyond the next
  /// cells, this only guesses from the last cell. An agent that follows the guess is still in an open cell.
  Path path(float x, float y, float dx, float dy, Cell end) const {
    const int32 left_x = cells_between(params_.across, x, x + dx);
    const int32 left_y = cells_between(params_.down, y, y + dy);
    const bool is_long = max(left_x * left_x, left_y * left_y) > 1;
    const uint32 open =
        passages(offset(is_long ? end.x : static_cast<int32>(x), is_long ? end.y : static_cast<int32>(y)));
    const float time_x = (left_x < 0 ? x - floor(x) : floor(x) + 1 - x) * abs(dy);
    const float time_y = (left_y < 0 ? y - floor(y) : floor(y) + 1 - y) * abs(dx);
    const int32 first = neighbor_at(left_x & (all_if(left_y == 0) | all_if(time_x <= time_y)),
                                    left_y & (all_if(left_x == 0) | all_if(time_y <= time_x)));
    const uint32 needed = (1U << (first & 7) | 1U << (neighbor_at(left_x, left_y) & 7)) & ~all_if(is_long);
    const uint32 blocked = (needed & ~open) | all_if(open == wall_passages);
    return {blocked & all_if((left_x | left_y) != 0), uint32{is_long} & has_walls_};
  }

  /// The values of a cell's neighbors. Where a neighbor is not open, the cell's own value stands in.
  struct Around {
    float values[8];
    uint32 open;
  };

  Around around(const ConstFieldRef& field, Cell cell) const {
    const Lattice& lattice = params_.lattice;
    Around near;
    const int32 own = offset(cell.x, cell.y);
    const uint32 open = passages(own);
    const int32 closed = (closed_x_ & ((cell.x == 0 ? 0x38 : 0) | (cell.x == lattice.width - 1 ? 0x83 : 0))) |
                         (closed_y_ & ((cell.y == 0 ? 0xE0 : 0) | (cell.y == lattice.height - 1 ? 0x0E : 0)));
    near.open = open & ~closed & all_if(open != wall_passages);
    STIGMO_UNROLLED
    for (int32 k = 0; k < 8; ++k) {
      Cell neighbor = lattice.neighbor(cell, k);
      const int32 is_open = all_if_bit(near.open, k);
      near.values[k] = field.values_[own + ((offset(neighbor.x, neighbor.y) - own) & is_open)];
    }
    return near;
  }

  struct Extreme {
    int32 k;    ///< negative if no neighbor is open
    float top;  ///< the sign times its value
  };

  Extreme steepest(const ConstFieldRef& field, Cell cell, float sign, uint32 draw) const {
    Around near = around(field, cell);
    const uint32 open = near.open & (field.neighbors_ == 4 ? 0x55 : 0xFF);
    Extreme best{-1, -infinity()};
    STIGMO_UNROLLED
    for (int32 k = 0; k < 8; ++k) {
      near.values[k] = float_of((bits_of(sign * near.values[k]) & all_if_bit(open, k)) |
                                (bits_of(-infinity()) & ~all_if_bit(open, k)));
      best.top = max(best.top, near.values[k]);
    }
    uint32 equals = 0;
    STIGMO_UNROLLED
    for (const float value : near.values) equals += value == best.top;
    // The chosen one of the equals has this many before it, so k counts the neighbors up to there.
    const uint32 skipped = below(draw, equals);
    uint32 seen = 0;
    int32 before = 0;
    STIGMO_UNROLLED
    for (const float value : near.values) {
      seen += value == best.top;
      before += seen <= skipped;
    }
    best.k = open == 0 ? -1 : before;
    return best;
  }

  Gradient sobel(const ConstFieldRef& field, Cell cell) const {
    Around near = around(field, cell);
    return sobel_of([&](int32 k) { return near.values[k]; });
  }

 private:
  static constexpr uint32 all_open = ~0U;

  static int32 all_if(bool is_so) { return -int32{is_so}; }
  static int32 all_if_bit(uint32 bits, int32 k) { return static_cast<int32>(bits << (31 - k)) >> 31; }

  static int32 cells_between(WorldAxis axis, float from, float to) {
    const float raised = to < 0 ? to + axis.length : to;
    const int32 laps = int32{raised >= axis.length} - int32{to < 0};
    const auto last = static_cast<int32>(raised >= axis.length ? raised - axis.length : raised);
    return last + laps * static_cast<int32>(axis.length) - static_cast<int32>(from);
  }

  const KernelParams& params_;
  const uint32* passage_words_;
  // Each of these has all bits set, or none.
  int32 has_walls_;
  int32 closed_x_;
  int32 closed_y_;
};

/// A deposit or a take that an agent has made in its lane. It is carried out after the whole group has run.
struct Request {
  uint32 is_made;
  int32 x;
  int32 y;
  float amount;  ///< in `settle`, a take's is what was granted
};

/// What an agent has in its lane, in place of the world's arrays.
struct Lane {
  const LaneLattice* lattice;
  Request* requests;  ///< by field of the Env
  uint64 id;
  Request claim{};
};

}  // namespace stigmo::detail

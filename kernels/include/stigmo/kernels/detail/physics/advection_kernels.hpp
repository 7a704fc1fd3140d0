// Wind along one axis, by finite volumes. What crosses a face is estimated to third order, as in Leonard's
// QUICKEST, and limited so that it makes no new extreme.
#pragma once

#include <stigmo/kernels/detail/physics/sweep.hpp>

namespace stigmo::detail {

/// A Courant number is the share of a cell that the wind crosses in one sweep. Up to these, no cell gives
/// more than it holds. Wind from a field may leave a cell by both faces.
inline constexpr double max_constant_courant = 1;
inline constexpr double max_varying_courant = 0.375;

struct Advection {
  int32 axis;
  const float* wind;  ///< by cell, or null if it is 1 everywhere
  float per_wind;     ///< the Courant number of a wind of 1
};

/// What leaves the cell `c` toward `ahead`, at a Courant number from 0 to 1.
inline float outflow(float courant, float behind, float c, float ahead) {
  const float last = c - behind;
  const float next = ahead - c;
  const float smooth = fma(2 - courant, abs(next), (1 + courant) * abs(last)) * (1 / 3.0F);
  const float size = min(smooth, 2 * min(abs(last), abs(next)));
  // At an extreme the slope is 0.
  const float sign = (last < 0 ? -0.25F : 0.25F) + (next < 0 ? -0.25F : 0.25F);
  return courant * fma((1 - courant) * sign, size, c);
}

/// A cell moves 8 bytes, and 12 with wind from a field.
inline void advect(Index2 at, const Sweep& sweep, const Advection& advection) {
  struct Sides {
    Side of[2];
  };
  const auto sides_of = [&](Cell3 cell) {
    return Sides{{sweep.side_of(cell, advection.axis, 0), sweep.side_of(cell, advection.axis, 1)}};
  };
  const float* const source = sweep.source;
  with_constant(advection.wind != nullptr, [&](auto varies) {
    sweep.write(at, sides_of, [&](int64 cell, const Sides& sides, const auto& is_open) {
      const float c = source[cell];
      // A wall has the value of the cell before it.
      const auto value_at = [&](int64 other, float before) {
        const float value = source[other];
        return is_open(other) ? value : before;
      };
      const float near[2] = {value_at(cell + sides.of[0].near, c), value_at(cell + sides.of[1].near, c)};
      float lowest = min(c, min(near[0], near[1]));
      const auto lost_through = [&](int32 end) {
        const Side& side = sides.of[end];
        const float far = value_at(cell + side.far, near[end]);
        const float winds = varies.value ? advection.wind[cell] + advection.wind[cell + side.near] : 2;
        const float courant = winds * ((end == 0 ? -0.5F : 0.5F) * advection.per_wind);
        const bool leaves = courant > 0;
        const float size = outflow(abs(courant), leaves ? near[1 - end] : far, leaves ? c : near[end],
                                   leaves ? near[end] : c);
        const float through_face = side.is_fixed * courant * (leaves ? c : side.face_value);
        lowest = min(lowest, side.is_fixed * side.face_value);
        const float inner = is_open(cell + side.near) ? (leaves ? size : -size) : 0;
        return fma(side.near == 0 ? 0.0F : 1.0F, inner, through_face);
      };
      const float lost[2] = {lost_through(0), lost_through(1)};
      const float left = Scalar::flush((c - max(lost[0], lost[1])) - min(lost[0], lost[1]));
      // Rounding alone could take a cell that gives all it holds below 0.
      return max(left, lowest < 0 ? left : 0);
    });
  });
}
STIGMO_KERNEL(advect);

}  // namespace stigmo::detail

// Diffusion of a physical field, where the tuned passes do not serve: with a map of diffusivities, or in a
// step that is too stiff for substeps.
#pragma once

#include <stigmo/kernels/detail/physics/sweep.hpp>

namespace stigmo::detail {

/// One substep.
struct Conduction {
  const float* map;  ///< each cell's diffusivity as a share of the largest, or null if all are equal
  Rates rates;

  /// As Sweep::write, with `value_of(offset, inflow)`. The inflow is yet to be scaled by `rates.share`. Both
  /// cells at a face work out the same bits for its flow, so only the last rounding changes the total.
  template <class ValueOf>
  void write(Index2 at, const Sweep& sweep, const ValueOf& value_of) const {
    struct Sides {
      Side of[3][2];
    };
    const auto sides_of = [&](Cell3 cell) {
      const auto side = [&](int32 axis, int32 end) { return sweep.side_of(cell, axis, end); };
      return Sides{{{side(0, 0), side(0, 1)}, {side(1, 0), side(1, 1)}, {side(2, 0), side(2, 1)}}};
    };
    with_constant(map != nullptr, [&](auto has_map) {
      sweep.write(at, sides_of, [&](int64 cell, const Sides& sides, const auto& is_open) {
        const float c = sweep.source[cell];
        const auto through = [&](const Side& side) {
          // A fixed face is half a cell away.
          float flow = fma(2 * side.is_fixed, side.face_value - c, sweep.source[cell + side.near] - c);
          if (has_map.value)
            flow *= 2 * (map[cell] * map[cell + side.near]) / (map[cell] + map[cell + side.near] + 0x1p-126F);
          return is_open(cell + side.near) ? flow : 0;
        };
        const auto along = [&](int32 axis) {
          return through(sides.of[axis][0]) + through(sides.of[axis][1]);
        };
        return value_of(cell, (along(0) + along(1)) + along(2));
      });
    });
  }
};

/// A cell moves 12 bytes.
inline void conduct(Index2 at, const Sweep& sweep, const Conduction& conduction) {
  conduction.write(at, sweep, [&](int64 cell, float inflow) {
    return relax(sweep.source[cell], inflow, conduction.rates);
  });
}
STIGMO_KERNEL(conduct);

/// Over a range of rows, which starts at `values`: makes `found` other than 0 if any cell is negative.
inline void find_negative(Index2 at, const float* values, int64 pitch, uint64* found) {
  if (values[at.y * pitch + at.x] < 0) store_racing(*found, uint64{1});
}
STIGMO_KERNEL(find_negative);

/// One term of the Chebyshev series for many substeps; see objects/src/physics/schedule.hpp. With P for one
/// substep, the field holds T(k) of P applied to its first values. The recurrence is written for the
/// differences of T(k), since its usual form would magnify rounding errors in the smoothest modes.
struct SeriesTerm {
  float* differences;  ///< zero before the first term
  float* sums;
  float weight;  ///< of this difference in the sum
  bool is_first;
  bool is_last;  ///< the field gets the sum
  /// If this is given and 0, the field had no negative value, and the last term removes the slightly negative
  /// ones that the series' truncation and rounding leave.
  const uint64* negatives;
};

/// A cell moves 24 bytes.
inline void add_series_term(Index2 at, const Sweep& sweep, const Conduction& conduction,
                            const SeriesTerm& term) {
  const float* const earlier_sums = term.is_first ? sweep.source : term.sums;
  const float factor = term.is_first ? 1 : 2;
  const float lowest = term.is_last && term.negatives && *term.negatives == 0 ? 0 : -0x1.FFFFFEp127F;
  const float is_last = term.is_last ? 1 : 0;
  conduction.write(at, sweep, [&](int64 cell, float inflow) {
    const float c = sweep.source[cell];
    const float gain = conduction.rates.share * inflow;
    const float change = fma(-conduction.rates.evaporation, c + gain, gain);
    const float difference = Scalar::flush(fma(factor, change, term.differences[cell]));
    const float sum = fma(term.weight, difference, earlier_sums[cell]);
    term.differences[cell] = difference;
    term.sums[cell] = sum;
    return Scalar::flush(max(fma(is_last, sum, (1 - is_last) * (c + difference)), lowest));
  });
}
STIGMO_KERNEL(add_series_term);

}  // namespace stigmo::detail

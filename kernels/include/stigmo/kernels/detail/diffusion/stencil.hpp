// One step of one cell. Every kernel takes its arithmetic from here, which is why all give the same bits.
//
// Opposite neighbors are added in pairs, so a symmetric field stays exactly symmetric and a flat one flat.
// Moving the cell by its difference from the neighbors conserves the total ten times better than a weighted
// sum does. Without the cutoff a field would never reach zero, and agents would follow its residue forever.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

inline constexpr float cutoff = 0x1p-100F;

struct Rates {
  float share;  ///< diffusion ÷ neighbors
  float evaporation;
};

/// Arithmetic on one cell at a time. A SIMD kernel brings its own, with the same members.
struct Scalar {
  using Value = float;
  static Value splat(float x) { return x; }
  static Value fma(Value a, Value b, Value c) { return stigmo::fma(a, b, c); }
  static Value flush(Value v) { return stigmo::abs(v) < cutoff ? 0.0F : v; }
};

/// The new value of a cell `c` whose neighbors exceed it by `excess` in all.
template <class Math = Scalar, class Value = typename Math::Value>
Value relax(const Value& c, const Value& excess, Rates rates) {
  const Value v = Math::fma(Math::splat(rates.share), excess, c);
  return Math::flush(Math::fma(Math::splat(-rates.evaporation), v, v));
}

/// The new value of a cell `c`, where `around[k]` is neighbor k's value, or `c` if that one is blocked.
template <int32 neighbors, class Math = Scalar, class Value = typename Math::Value>
Value step_cell(const Value& c, const Value (&around)[8], Rates rates) {
  Value sum = (around[4] + around[0]) + (around[6] + around[2]);
  if constexpr (neighbors == 8) sum = sum + ((around[7] + around[3]) + (around[5] + around[1]));
  return relax<Math>(c, Math::fma(Math::splat(-neighbors), c, sum), rates);
}

}  // namespace stigmo::detail

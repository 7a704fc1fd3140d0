// Kernels as a user would write them.
#pragma once

#include <stigmo/kernels/kernel.hpp>

namespace sample {

using stigmo::int64;
using stigmo::Span;

inline void multiply_add(int64 i, float factor, Span<const float> x, Span<float> y) {
  y[i] = factor * x[i] + y[i];
}
STIGMO_KERNEL(multiply_add);

inline void take_root(int64 i, Span<float> x) { x[i] = stigmo::sqrt(x[i]); }
STIGMO_KERNEL(take_root);

inline void transpose(stigmo::Index2 at, Span<const float, 2> from, Span<float, 2> to) {
  to[{at.y, at.x}] = from[at];
}
STIGMO_KERNEL(transpose);

struct Weights {
  char x;
  double y;
  short z;
};

inline void weigh(stigmo::Index3 at, const Weights& weights, Span<int64, 3> out, Span<int64> calls) {
  out[at] = weights.x * at.x + static_cast<int64>(weights.y) * at.y + weights.z * at.z;
  stigmo::atomic_add(calls[0], 1);
}
STIGMO_KERNEL(weigh);

}  // namespace sample

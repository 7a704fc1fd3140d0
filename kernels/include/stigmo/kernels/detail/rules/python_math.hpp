// Python's operators on floats, and the functions of its `math` that stigmo/kernels/math.hpp lacks. Like
// those, they give the same bits on every engine.
#pragma once

#include <stigmo/kernels/math.hpp>

namespace stigmo::detail::python {

inline float inf() { return infinity(); }
inline float nan() { return not_a_number(); }
using detail::is_finite;
inline bool is_nan(float x) { return x != x; }
inline bool is_inf(float x) { return stigmo::abs(x) == inf(); }

inline float copysign(float size, float sign) {
  return float_of((bits_of(size) & 0x7FFFFFFFU) | (bits_of(sign) & 0x80000000U));
}

inline float ceil(float x) { return -floor(-x); }

/// To the nearest whole number, and halves to the even one.
inline float round(float x) {
  constexpr float shift = 0x1p23F;  // from here on, a float has no bits for a fraction
  return stigmo::abs(x) < shift ? copysign(stigmo::abs(x) + shift - shift, x) : x;
}

/// The nearest float. AVX2 cannot convert 64-bit integers, but it can convert their halves to doubles.
inline float to_float(int64 whole) {
#ifdef STIGMO_ONLY_LANES
  // Where a double would round, the low bits first become one that says whether any was set.
  const bool is_long = (static_cast<uint64>(whole) + (uint64{1} << 53)) >> 54 != 0;
  if (is_long) whole = (whole | ((whole & 0x7FF) + 0x7FF)) & -0x800;
  const auto high = static_cast<int32>(static_cast<uint64>(whole) >> 32);
  const auto low = static_cast<int32>(static_cast<uint32>(whole) ^ 1U << 31);
  return static_cast<float>(high * 0x1p32 + (low + 0x1p31));
#else
  return static_cast<float>(whole);
#endif
}

inline float hypot(float x, float y) { return sqrt(fma(x, x, y * y)); }
inline float hypot(float x, float y, float z) { return sqrt(fma(x, x, fma(y, y, z * z))); }

inline float degrees(float radians) { return radians * (180 / pi); }
inline float radians(float degrees) { return degrees * (pi / 180); }

inline float tan(float x) {
  const Direction way = direction_of_radians(x);
  return way.y / way.x;
}
inline float atan(float x) { return atan2(min(max(x, -0x1p60F), 0x1p60F), 1); }
inline float asin(float x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
inline float acos(float x) { return atan2(sqrt((1 - x) * (1 + x)), x); }

inline float tanh(float x) {
  if (stigmo::abs(x) >= 1 || is_nan(x)) return copysign(1 - 2 / (exp(2 * stigmo::abs(x)) + 1), x);
  // Near 0 that difference would lose its digits, and Lambert's continued fraction does not.
  const float z = x * x;
  return x / (1 + z / (3 + z / (5 + z / (7 + z / (9 + z / 11)))));
}

/// A logarithm times a factor that is given in two parts. It is exact at the powers of the base.
inline float scaled_log(float x, FloatPair factor) {
  if (!(x > 0 && is_finite(x))) return log(x);
  const FloatPair natural = precise_log(x);
  return fma(natural.high, factor.high, fma(natural.high, factor.low, natural.low * factor.high));
}
inline float log2(float x) { return scaled_log(x, {0x1.715476p0F, 0x1.4AE0Cp-26F}); }
inline float log10(float x) { return scaled_log(x, {0x1.BCB7B2p-2F, -0x1.5B235Ep-27F}); }

}  // namespace stigmo::detail::python

// Stigmo's own elementary functions. The C library's and a GPU's differ in the last bit, which is enough to
// send two runs apart; these use only float32 + − × ÷ and fma, so every engine gives the same bits.
// Each is within 4 units in the last place over its stated range.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo {

inline constexpr float pi = 3.14159265F;

/// The cosine and sine of one angle.
struct Direction {
  float x;
  float y;
};

namespace detail {

inline float infinity() { return float_of(0x7F800000); }
inline float not_a_number() { return float_of(0x7FC00000); }
inline bool is_finite(float x) { return abs(x) <= 0x1.FFFFFEp127F; }

/// The integer nearest to a product that is below 2^22 in size.
struct Nearest {
  float value;
  uint32 low_bits;  ///< two's complement; the upper ten bits hold no meaning

  static Nearest to(float a, float b) {
    constexpr float shift = 0x1.8p23F;  // so large that the sum has no bits for a fraction
    const float shifted = fma(a, b, shift);
    return {shifted - shift, bits_of(shifted)};
  }
};

inline bool has_lowest_bit(uint32 bits) {
#if STIGMO_ON_GPU
  asm("and.b32 %0, %0, 1;"
      : "+r"(bits));  // in C++, the test would become a comparison with 1, one instruction more
  return bits != 0;
#else
  return (bits & 1) != 0;
#endif
}

inline float chosen(bool is_first, float first, float second) {
#if STIGMO_ON_GPU
  return is_first ? first : second;
#else
  // Selects with bit operations, since a CPU would otherwise branch and mispredict.
  return float_of(bits_of(second) ^ ((bits_of(first) ^ bits_of(second)) & -uint32{is_first}));
#endif
}

/// `length` times the direction `x` radians past a number of quarter turns, for |x| up to a little over π/4.
inline Direction vector_past(uint32 quarters, float x, float length) {
  const float z = x * x;
  const float sine = fma(x * z, fma(z, fma(z, -1.9510448e-4F, 8.332129e-3F), -0.16666654F), x);
  const float cosine = fma(z, fma(z, fma(z, -1.3591679e-3F, 4.165585e-2F), -0.49999887F), 1);
  const bool is_odd = has_lowest_bit(quarters);
  const float factor = chosen((quarters & 2) != 0, -length, length);
  return {factor * chosen(is_odd, -sine, cosine), factor * chosen(is_odd, cosine, sine)};
}

inline Direction vector_toward(float degrees, float length) {
  const auto quarters = Nearest::to(degrees, 1 / 90.0F);
  return vector_past(quarters.low_bits, fma(quarters.value, -90, degrees) * (pi / 180), length);
}

inline Direction direction_of_radians(float x) {
  const Nearest quarters = Nearest::to(x, 2 / pi);
  const float n = quarters.value;
  const float rest = fma(n, 0x1.EE59DAp-50F, fma(n, 0x1.777A5Cp-25F, fma(n, -0x1.921FB6p0F, x)));
  return vector_past(quarters.low_bits, rest, 1);
}

/// The angle of (x, |y|), in units of which `eighth` make an eighth of a turn.
inline float upper_angle(float x, float y, float eighth) {
  const float small = min(abs(x), abs(y));
  const float large = max(abs(y), abs(x));
  const float ratio = small == 0 ? 0 : small / large;
  const bool near_diagonal = ratio > 0.41421356F;
  const float t = near_diagonal ? (ratio - 1) / (ratio + 1) : ratio;
  const float z = t * t;
  const float series = fma(z, fma(z, fma(z, 8.059923e-2F, -0.13879739F), 0.19977917F), -0.33332956F);
  const float octant = fma(fma(t * z, series, t), eighth / (pi / 4), near_diagonal ? eighth : 0);
  const float quadrant = abs(y) > abs(x) ? 2 * eighth - octant : octant;
  return x != x || y != y ? not_a_number() : x < 0 ? 4 * eighth - quadrant : quadrant;
}

}  // namespace detail

/// The unit vector along a heading of up to 2^24 degrees either way. Exact at multiples of 90.
inline Direction direction_of(float degrees) { return detail::vector_toward(degrees, 1); }

inline float sin_degrees(float degrees) { return direction_of(degrees).y; }
inline float cos_degrees(float degrees) { return direction_of(degrees).x; }

/// The heading of a finite vector, in [0, 360). Exact at multiples of 45, and 0 for the zero vector.
inline float heading_of(float dx, float dy) {
  const float upper = detail::upper_angle(dx, dy, 45);
  const float heading = dy < 0 ? 360 - upper : upper;
  return heading == 360 ? 0 : heading;
}

/// The same heading in [0, 360).
inline float wrap_degrees(float degrees) {
  const float rest = fma(detail::Nearest::to(degrees, 1 / 360.0F).value, -360, degrees);
  const float heading = rest + detail::float_of(detail::bits_of(360.0F) & -(detail::bits_of(rest) >> 31));
  return heading == 360 ? 0 : heading;
}

/// The smallest turn that takes heading `from` to heading `to`, in (−180, 180].
inline float turn_between(float from, float to) {
  const float turn = wrap_degrees(to) - wrap_degrees(from);
  return turn > 180 ? turn - 360 : turn <= -180 ? turn + 360 : turn;
}

/// For up to 100,000 radians either way.
inline float sin(float radians) { return detail::direction_of_radians(radians).y; }
inline float cos(float radians) { return detail::direction_of_radians(radians).x; }

/// The angle of a finite vector in radians, in [−π, π], and 0 for the zero vector.
inline float atan2(float y, float x) {
  const float upper = detail::upper_angle(x, y, pi / 4);
  return y < 0 ? -upper : upper;
}

inline float exp(float x) {
  const float bounded = min(max(x, -104.0F), 89.0F);  // beyond these the result is 0 or infinite anyway
  const auto twos = detail::Nearest::to(bounded, 1.44269504F);
  const float r = fma(twos.value, 0x1.05C61p-29F, fma(twos.value, -0x1.62E43p-1F, bounded));
  const float series =
      fma(r, fma(r, fma(r, fma(r, 1.395063e-3F, 8.36897e-3F), 4.1666202e-2F), 0.16666518F), 0.5F);
  // The power of two is applied in halves, since the whole of it may not fit a float.
  const uint32 biased = (twos.low_bits + 254) & 0x1FF;
  const uint32 half = biased / 2;
  return (1 + fma(r * r, series, r)) * detail::float_of(half << 23) * detail::float_of((biased - half) << 23);
}

namespace detail {

/// A positive, finite number as `mantissa` × 2^`twos`, with a mantissa between √½ and √2.
struct Factored {
  float mantissa;
  float twos;

  static Factored of(float x) {
    const bool subnormal = x < 0x1p-126F;
    constexpr uint32 root_of_half = 0x3F3504F3;
    const uint32 bits = bits_of(subnormal ? x * 0x1p23F : x) - root_of_half;
    return {float_of((bits & 0x7FFFFF) + root_of_half),
            static_cast<float>((static_cast<int32>(bits) >> 23) - (subnormal ? 23 : 0))};
  }
};

/// A number as the sum of a float and a far smaller one.
struct FloatPair {
  float high;
  float low;

  /// The exact sum. `large` is 0, or no smaller in size than `small`.
  static FloatPair sum(float large, float small) {
    const float high = large + small;
    return {high, small - (high - large)};
  }
};

/// The logarithm of a positive, finite number, to about 31 bits. A power multiplies its error by up to 89.
inline FloatPair precise_log(float x) {
  const auto [m, twos] = Factored::of(x);
  // log m = 2s + 2s³/3 + 2s⁵/5 + ..., where s = (m − 1) ÷ (m + 1) = high + low.
  const float high = (m - 1) / (m + 1);
  const float low = fma(-high, m - 1, fma(-2, high, m - 1)) / (m + 1);
  const float z = high * high;
  const float series = fma(z, fma(z, fma(z, fma(z, 2 / 11.0F, 2 / 9.0F), 2 / 7.0F), 0.4F), 2 / 3.0F);
  const FloatPair leading = FloatPair::sum(twos * 0x1.62E4p-1F, 2 * high);  // the product is exact
  const FloatPair both = FloatPair::sum(leading.high, high * z * series);
  return FloatPair::sum(both.high, both.low + leading.low + fma(twos, 0x1.7F7D1Cp-20F, 2 * fma(low, z, low)));
}

}  // namespace detail

/// The natural logarithm: −∞ at 0, and NaN below it.
inline float log(float x) {
  if (!(x > 0 && detail::is_finite(x)))
    return x == 0 ? -detail::infinity() : x > 0 ? x : detail::not_a_number();
  const auto [m, twos] = detail::Factored::of(x);
  const float s = (m - 1) / (m + 1);
  const float z = s * s;
  const float rest = fma(s * z, fma(z, fma(z, 0.29874596F, 0.39977443F), 0.66666776F), 2 * s);
  return fma(twos, 0x1.62E43p-1F, fma(twos, -0x1.05C61p-29F, rest));
}

/// `base` to the power of `exponent`, both finite. A negative base needs a whole exponent, and else gives
/// NaN. It is a template so that a program's own `pow` is preferred to it.
template <class = void>
float pow(float base, float exponent) {
  if (!detail::is_finite(base) || !detail::is_finite(exponent)) return detail::not_a_number();
  if (exponent == 0 || exponent == 1 || exponent == 2)
    return exponent == 0 ? 1 : exponent == 1 ? base : base * base;
  if (base == 0) return exponent > 0 ? 0 : detail::infinity();
  if (base < 0 && exponent != floor(exponent)) return detail::not_a_number();
  const detail::FloatPair logarithm = detail::precise_log(abs(base));
  const float product = exponent * logarithm.high;
  const float rest = fma(exponent, logarithm.low, fma(exponent, logarithm.high, -product));
  const float rough = exp(product);
  const float size = rough != 0 && detail::is_finite(rough) ? fma(rough, rest, rough) : rough;
  return base < 0 && exponent / 2 != floor(exponent / 2) ? -size : size;
}

}  // namespace stigmo

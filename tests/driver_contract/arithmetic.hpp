// Ordinary C++ that compiles to a broad range of PTX. The host's compiler supplies the expected results.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::test {

constexpr int arithmetic_results = 64;

struct Triple {
  uint64 wide;
  float real;
  uint8 narrow;
};

[[gnu::noinline]] inline Triple shuffle_triple(Triple t, int turns) {
  for (int i = 0; i < turns; ++i) t = {t.wide * 3 + t.narrow, t.real * 0.5F, static_cast<uint8>(t.wide >> 9)};
  return t;
}

inline uint64 choose_case(uint32 selector, uint64 a, uint64 b) {
  switch (selector % 9) {
    case 0: return a + b;
    case 1: return a / (b | 1);
    case 2: return a * a;
    case 3: return shuffle_triple({a, 1, 2}, 2).wide;
    case 5: return b % 1000;
    case 6: return a >> 7;
    case 7: return ~b;
    default: return 42;
  }
}

template <class Signed, class Unsigned>
uint64* integer_results(Unsigned a, Unsigned b, uint64* out) {
  constexpr int bits = 8 * sizeof a;
  const auto sa = static_cast<Signed>(a), sb = static_cast<Signed>(b);
  const int shift = b % (bits - 1) + 1;
  *out++ = a * b + (a - b);
  *out++ = a / (b >> shift | 1) + a % (b >> shift | 1);
  *out++ = sa / (sb >> shift | 2) ^ sa % (sb >> shift | 2);
  *out++ = sa / 7 + a / 10;
  *out++ = sa >> shift;
  *out++ = a << shift | a >> (bits - shift);
  *out++ = (a >> 5 & 0x3ff) | (b & ~Unsigned{0xfff});
  *out++ = min(sa, sb) ^ max(a, b);
  *out++ = (sa < sb) + 2 * (a <= b) + 4 * (sa > 0 && sb < 0) + 8 * ((a & 1) != (b & 1));
  *out++ = static_cast<signed char>(a) * static_cast<short>(b) + static_cast<uint8>(a) / 3;
  *out++ = detail::bits_of(static_cast<float>(sa)) + (uint64{detail::bits_of(static_cast<float>(a))} << 32);
  return out;
}

template <class Real>
uint64* real_results(Real x, Real y, uint64* out) {
  const auto put = [&](Real value) { *out++ = detail::bits_of(static_cast<float>(value)); };
  put(x * y - x);
  put(x / y);
  put(1 / y);
  put(x < y ? -x : y);
  put(static_cast<Real>(static_cast<int32>(x)));
  *out++ = static_cast<int64>(x * 1e9F);
  *out++ = static_cast<uint32>(x < 0 ? -x : x);
  *out++ = (x >= y) + 2 * !(x > y) + 4 * (x == y) + 8 * (x != y);
  return out;
}

inline void arithmetic(uint64 a, uint64 b, uint64* out) {
  out = integer_results<int64, uint64>(a, b, out);
  out = integer_results<int32, uint32>(a, b, out);
  const float x = static_cast<float>(static_cast<int32>(a)) / 4096;
  const float y = static_cast<float>(static_cast<int32>(b | 1)) / 65536;
  out = real_results<float>(x, y, out);
  out = real_results<double>(x, y, out);
  *out++ = detail::bits_of(fma(x, y, -(x * y)));
  *out++ = detail::bits_of(sqrt(abs(x)) + floor(y));
  *out++ = detail::bits_of(x * 1e-30F * 1e-14F);  // subnormal
  *out++ = int64{static_cast<int32>(a)} * static_cast<int32>(b) + (a >> 1) % 1000;

  static constexpr short table[] = {3, -1, 4, -1, 5, -9, 2, 6};
  uint8 local[16] = {};
  for (uint64 rest = a; rest != 0; rest >>= 4) ++local[rest & 15];
  *out++ = table[a & 7] * local[b & 15];
  const Triple turned = shuffle_triple({a, x, static_cast<uint8>(b)}, static_cast<int>(b % 5));
  *out++ = turned.wide + turned.narrow + detail::bits_of(turned.real);
  *out++ = choose_case(b, a, b);
}

}  // namespace stigmo::test

// Counter-based random numbers: each is a pure function of its keys, so the order of drawing does not matter.
// The construction is SplitMix64's (Steele, Lea and Flood, 2014), whose n-th output needs no earlier one.
#pragma once

#include <stigmo/kernels/math.hpp>

namespace stigmo::detail {

/// A bijection in which every bit of the input changes about half of the output's.
constexpr uint64 mix(uint64 x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

/// The n-th number of the sequence `key`. It can be the key of another sequence, and differs for each n.
constexpr uint64 derive(uint64 key, uint64 n) { return mix(key + (n + 1) * 0x9E3779B97F4A7C15); }

/// Put first whichever of `a` and `b` many draws share, so that its part is computed once.
constexpr uint32 random_bits(uint64 seed, uint64 a, uint64 b) {
  return static_cast<uint32>(derive(derive(mix(seed), a), b) >> 32);
}

/// In [0, 1), from the upper 24 bits.
constexpr float unit_float(uint32 bits) {
  return static_cast<float>(static_cast<int32>(bits >> 8)) * 0x1p-24F;
}

/// In [0, n).
constexpr uint32 below(uint32 bits, uint32 n) { return static_cast<uint32>(uint64{bits} * n >> 32); }

// Distributions, each from 64 random bits. They use the upper 24 or 32 where those give the right frequencies
// within 0.1%, and more only where they do not.

constexpr uint32 upper_half(uint64 bits) { return static_cast<uint32>(bits >> 32); }

/// From `low` up to, but never, `high`.
inline float uniform_from(uint64 bits, float low, float high) {
  const float unit = unit_float(upper_half(bits));
  if (low == 0) return fma(unit, high, low);
  const float span = high - low;
  const float value =
      chosen(is_finite(span), fma(unit, span, low), 2 * fma(unit, high / 2 - low / 2, low / 2));
  // Rounding gives each end half the share of the values between, so `low` takes both halves.
  return value == high ? low : value;
}

/// From this probability on, the upper 24 bits decide a chance.
inline constexpr float min_plain_chance = 0x1p-14F;

inline bool chance_from(uint64 bits, float probability) {
  if (!(unit_float(upper_half(bits)) < probability)) return false;
  return probability >= min_plain_chance || bits < static_cast<uint64>(probability * 0x1p64F);
}

/// In [0, n).
constexpr uint32 pick_from(uint64 bits, uint32 n) {
  if (n <= 1U << 22) return below(upper_half(bits), n);
  return upper_half(uint64{upper_half(bits)} * n + below(static_cast<uint32>(bits), n));
}

/// A normal distribution, by the Box-Muller method.
inline float normal_from(uint64 bits, float mean, float deviation) {
  float tail = 1 - unit_float(upper_half(bits));
  // The last of the 2^24 cases stands for all radii beyond 5.77, so it draws again to choose among those.
  if (tail == 0x1p-24F) [[unlikely]]
    tail *= 1 - unit_float(upper_half(mix(bits)));
  return fma(deviation * sqrt(-2 * stigmo::log(tail)),
             cos_degrees(360 * unit_float(static_cast<uint32>(bits))), mean);
}

/// Element `index` of a random permutation of 0, 1, ..., size − 1 that takes no memory. A Feistel network
/// permutes a power-of-two range, and is applied again until the result is below `size`.
constexpr int64 shuffled(int64 index, int64 size, uint64 key) {
  int32 half = 1;
  while ((size - 1) >> 2 * half > 0) ++half;
  const uint64 mask = (uint64{1} << half) - 1;
  do {
    uint64 left = index >> half;
    uint64 right = index & mask;
    for (uint64 round = 0; round < 4; ++round) {
      const uint64 mixed = left ^ (derive(key, right * 4 + round) & mask);
      left = right;
      right = mixed;
    }
    index = static_cast<int64>(left << half | right);
  } while (index >= size);
  return index;
}

/// 64-bit FNV-1a, which turns a name into a key.
constexpr uint64 hash_name(const char* name) {
  uint64 hash = 0xCBF29CE484222325;
  for (; *name != 0; ++name) hash = (hash ^ static_cast<uint8>(*name)) * 0x100000001B3;
  return hash;
}

}  // namespace stigmo::detail

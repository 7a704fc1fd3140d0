// Counter-based random numbers: each is a pure function of what it is for, so no order of drawing matters.
// The construction is SplitMix64's (Steele, Lea and Flood, 2014), whose n-th output needs no earlier one.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// A bijection in which every bit of the input changes about half of the output's.
constexpr uint64 mix(uint64 x) {
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

/// The n-th number of the stream `key`, which is fit to be the key of another. Distinct for distinct n.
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

/// 64-bit FNV-1a, which turns a name into a key.
constexpr uint64 hash_name(const char* name) {
  uint64 hash = 0xCBF29CE484222325;
  for (; *name != 0; ++name) hash = (hash ^ static_cast<uint8>(*name)) * 0x100000001B3;
  return hash;
}

}  // namespace stigmo::detail

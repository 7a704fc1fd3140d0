// One step's deposits on a field, summed in integers so that their order cannot matter.
//
// A 64-bit sum for every cell would be most of the memory that a step moves. But most rules deposit the same
// amount again and again, so a cell's sum is kept as
//
//   tally × usual amount + remainder
//
// where the tally is one byte, and the 64-bit remainder is touched only by another amount or a tally's carry.
// The usual amount is learned from the step before. It decides the speed, and never the sum.
#pragma once

#include <stigmo/kernels/atomics.hpp>
#include <stigmo/kernels/field_ref.hpp>

namespace stigmo::detail {

/// Sums are counted in units of 2^-24.
inline constexpr float units_in_one = 0x1p24F;

/// What all agents together may deposit in one step. Each has an equal share, so that no sum can wrap.
inline constexpr float deposit_budget = 0x1p38F;

/// The nearest number of units.
inline int64 to_units(float amount) {
#if STIGMO_ON_GPU
  return __float2ll_rn(amount * units_in_one);
#else
  return static_cast<int64>(__builtin_rintf(amount * units_in_one));
#endif
}

inline float from_units(int64 units) { return static_cast<float>(units) / units_in_one; }

struct DepositNote {
  float usual;     ///< as rules give it
  float unit;      ///< the same in whole units, which is what a tally of 1 adds to a cell
  uint32 unusual;  ///< 0 while all remainders are; else the bits of an amount that needed one
};

/// What the tally of `lane`, one of the four cells of a word, holds.
constexpr int32 tally_in(uint32 word, int32 lane) { return static_cast<int32>(word >> 8 * lane & 0xFF); }

/// Makes the remainders of a word's cells up for what an addition to the tally of `cell` really did.
inline void make_up_remainders(const DepositTray& tray, int64 cell, float amount, uint32 before) {
  if (atomic_load(tray.note->unusual) == 0) atomic_max(tray.note->unusual, bits_of(amount));
  const auto usual = static_cast<uint64>(to_units(tray.note->usual));
  const uint32 one = 1U << 8 * (cell & 3);
  for (auto owed = static_cast<uint64>(to_units(amount));; owed = 0) {
    const uint32 after = before + one;
    for (int64 at = cell; at <= (cell | 3); ++at) {
      const auto lane = static_cast<int32>(at & 3);
      const int64 gained = tally_in(after, lane) - tally_in(before, lane);
      if (gained == 0) break;
      atomic_add(tray.remainders[at], static_cast<int64>((at == cell ? owed : 0) - gained * usual));
    }
    // Remainders are looked for only under words that are not 0.
    if (after != 0) return;
    before = atomic_add(tray.tallies[cell >> 2], one);
  }
}

inline void gather_deposit(const DepositTray& tray, int64 cell, float amount) {
  const auto lane = static_cast<int32>(cell & 3);
  const uint32 before = atomic_add(tray.tallies[cell >> 2], 1U << 8 * lane);
  if (amount != tray.note->usual || tally_in(before, lane) == 0xFF) make_up_remainders(tray, cell, amount, before);
}

/// Adds what has gathered under one word to its four cells, and empties it.
inline void empty_word(const DepositTray& tray, int64 word, float* values) {
  const uint32 tallies = tray.tallies[word];
  if (tallies == 0) return;
  tray.tallies[word] = 0;
  const auto usual = static_cast<uint64>(to_units(tray.note->usual));
  const bool has_remainders = tray.note->unusual != 0;
  for (int32 lane = 0; lane < 4; ++lane) {
    const int64 cell = 4 * word + lane;
    const int64 remainder = has_remainders ? tray.remainders[cell] : 0;
    if (remainder != 0) tray.remainders[cell] = 0;
    const auto sum = static_cast<int64>(tally_in(tallies, lane) * usual + remainder);
    if (sum != 0) values[cell] += from_units(sum);
  }
}

}  // namespace stigmo::detail

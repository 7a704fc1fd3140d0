// One step's deposits on a field, summed in integers so that their order cannot matter.
//
// A 64-bit sum for every cell would be most of the memory that a step moves. But most rules deposit the same
// amount again and again, so a cell's sum is kept as
//
//   tally × usual amount + remainder
//
// where the tally is one byte, and the 64-bit remainder is touched only by another amount or a tally's carry.
// The usual amount is learned from the step before. It decides the speed, and never the sum.
// Remainders lie in the order of the tallies, and a byte for each patch marks it as having some.
#pragma once

#include <stigmo/kernels/atomics.hpp>
#include <stigmo/kernels/detail/peers.hpp>
#include <stigmo/kernels/detail/tallies.hpp>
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
  uint32 sampled;  ///< the bits of some amount of this step, which will be usual in the next

  DepositNote next() const { return {float_of(sampled), from_units(to_units(float_of(sampled))), sampled}; }
};

/// For what several threads may write at once. One of them wins.
template <class T>
void store_racing(T& target, T value) {
#if STIGMO_ON_GPU
  *static_cast<volatile T*>(&target) = value;
#else
  __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
}

/// `lane` is one of the word's four cells.
inline void add_to_remainder(const DepositTray& tray, uint64 word, uint32 lane, uint64 units) {
  store_racing(tray.marks[word / patch_side], uint8{1});
  atomic_add(tray.remainders[4 * word + lane], static_cast<int64>(units));
}

/// After a tally has carried into its word: makes each cell's remainder up for what its tally lost or gained
/// by that.
inline void make_up_for_carry(const DepositTray& tray, uint64 word, uint32 lane, uint32 before) {
  const auto usual = static_cast<uint64>(to_units(tray.note->usual));
  for (bool carries = true; carries;) {
    add_to_remainder(tray, word, lane, 256 * usual);
    if (++lane == 4) return;
    add_to_remainder(tray, word, lane, -usual);
    carries = tally_in(before, lane) == 0xFF;
  }
}

/// Agents that follow trails crowd into the same cells, so with `pools` those that run together add to a
/// tally once. In shared memory, finding each other would cost them more than it saves.
inline void gather_deposit(const DepositTray& tray, uint64 word, uint32 x, float amount, bool is_sample,
                           bool pools) {
  if (is_sample) [[unlikely]]
    store_racing(tray.note->sampled, bits_of(amount));
  if (amount != tray.note->usual) return add_to_remainder(tray, word, x % 4, to_units(amount));
  uint32 count = 1;
  if (pools) {
    const Peers peers{reinterpret_cast<uint64>(tray.tallies + word) + x % 4};
    if (peers.earlier() != 0) return;
    count = peers.count();
  }
  const uint32 before = atomic_add(tray.tallies[word], count << 8 * x % 32);
  if (tally_in(before, x) + count > 0xFF) [[unlikely]]
    make_up_for_carry(tray, word, x % 4, before);
}

/// Adds what has gathered under one patch to its cells, the first of which is `corner`, and empties it. Cells
/// without deposits are not touched, so a patch may hang over the last row.
inline void empty_patch(const DepositTray& tray, uint64 patch, float* corner, int64 pitch) {
  const bool is_marked = tray.marks[patch] != 0;
  if (is_marked) tray.marks[patch] = 0;
  const auto usual = static_cast<uint64>(to_units(tray.note->usual));
  for (uint64 word = patch_side * patch; word < patch_side * (patch + 1); ++word, corner += pitch) {
    const uint32 tallies = tray.tallies[word];
    if (tallies == 0 && !is_marked) continue;
    tray.tallies[word] = 0;
    for (uint32 lane = 0; lane < 4; ++lane) {
      const int64 remainder = is_marked ? tray.remainders[4 * word + lane] : 0;
      if (remainder != 0) tray.remainders[4 * word + lane] = 0;
      const auto sum = static_cast<int64>(tally_in(tallies, lane) * usual + remainder);
      if (sum != 0) corner[lane] += from_units(sum);
    }
  }
}

}  // namespace stigmo::detail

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
#include <stigmo/kernels/detail/peers.hpp>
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

/// One byte marks this many cells as having remainders.
inline constexpr int64 cells_in_mark = 16;

/// What the tally of `lane`, one of the four cells of a word, holds.
constexpr int32 tally_in(uint32 word, int32 lane) { return static_cast<int32>(word >> 8 * lane & 0xFF); }

/// For what several threads may write at once. One of them wins.
template <class T>
void store_racing(T& target, T value) {
#if STIGMO_ON_GPU
  *static_cast<volatile T*>(&target) = value;
#else
  __atomic_store_n(&target, value, __ATOMIC_RELAXED);
#endif
}

inline void add_to_remainder(const DepositTray& tray, int64 cell, uint64 units) {
  store_racing(tray.marks[cell / cells_in_mark], uint8{1});
  atomic_add(tray.remainders[cell], static_cast<int64>(units));
}

/// After the tally of `cell` has carried into its word: makes each cell's remainder up for what its tally
/// lost or gained by that.
inline void make_up_for_carry(const DepositTray& tray, int64 cell, uint32 before) {
  const auto usual = static_cast<uint64>(to_units(tray.note->usual));
  for (bool carries = true; carries;) {
    add_to_remainder(tray, cell, 256 * usual);
    if ((++cell & 3) == 0) return;
    add_to_remainder(tray, cell, -usual);
    carries = tally_in(before, static_cast<int32>(cell & 3)) == 0xFF;
  }
}

/// Agents that follow trails crowd into the same cells, so with `pools` those that run together add to a
/// tally once. In shared memory, finding each other would cost them more than it saves.
inline void gather_deposit(const DepositTray& tray, int64 cell, float amount, bool is_sample, bool pools) {
  if (is_sample) [[unlikely]]
    store_racing(tray.note->sampled, bits_of(amount));
  if (amount != tray.note->usual) return add_to_remainder(tray, cell, to_units(amount));
  uint32 count = 1;
  if (pools) {
    const Peers peers{reinterpret_cast<uint64>(tray.tallies) + cell};
    if (peers.earlier() != 0) return;
    count = peers.count();
  }
  const auto lane = static_cast<int32>(cell & 3);
  const uint32 before = atomic_add(tray.tallies[cell >> 2], count << 8 * lane);
  if (tally_in(before, lane) + count > 0xFF) [[unlikely]]
    make_up_for_carry(tray, cell, before);
}

/// Adds what has gathered under one word to its four cells, and empties it.
inline void empty_word(const DepositTray& tray, int64 word, bool is_marked, float* values) {
  const uint32 tallies = tray.tallies[word];
  if (tallies == 0 && !is_marked) return;
  tray.tallies[word] = 0;
  const auto usual = static_cast<uint64>(to_units(tray.note->usual));
  for (int32 lane = 0; lane < 4; ++lane) {
    const int64 cell = 4 * word + lane;
    const int64 remainder = is_marked ? tray.remainders[cell] : 0;
    if (remainder != 0) tray.remainders[cell] = 0;
    const auto sum = static_cast<int64>(tally_in(tallies, lane) * usual + remainder);
    if (sum != 0) values[cell] += from_units(sum);
  }
}

}  // namespace stigmo::detail

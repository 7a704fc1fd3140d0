// One step's deposits on a field, summed in integers so that their order cannot matter.
//
// A 64-bit sum for every cell would be most of the memory that a step moves. But most rules deposit the same
// amount again and again, so a cell's sum is kept as
//
//   tally × usual amount + remainder
//
// where the tally is one byte, and the 64-bit remainder is touched only by another amount or a tally's carry.
// The usual amount is learned from the step before. It affects the speed, and never the sum. Remainders lie
// in the order of the tallies, and a byte for each patch says whether it has remainders.
#pragma once

#include <stigmo/kernels/detail/stages/matching_lanes.hpp>
#include <stigmo/kernels/detail/stages/tallies.hpp>
#include <stigmo/kernels/detail/stages/updater.hpp>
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

/// From this size on, rounding to whole units changes an amount by less than 0.1%.
inline constexpr float min_precise_deposit = 512 / units_in_one;

inline bool is_imprecise_when_rounded(float amount) {
  return 1000 * abs(amount - from_units(to_units(amount))) > abs(amount);
}

struct DepositNote {
  float usual;     ///< the usual amount, as rules give it
  float unit;      ///< that amount rounded to whole units, which is what a tally of 1 adds to a cell
  uint32 sampled;  ///< the bits of some amount of this step, which will be usual in the next

  DepositNote next() const { return {float_of(sampled), from_units(to_units(float_of(sampled))), sampled}; }
};

/// `lane` is one of the word's four cells.
inline void add_to_remainder(const DepositAccumulator& accumulator, uint64 word, uint32 lane, uint64 units,
                             Updater updater) {
  store_racing(accumulator.marks[word / patch_side], uint8{1});
  updater.add(accumulator.remainders[4 * word + lane], static_cast<int64>(units));
}

/// After a tally has carried into the next byte of its word, corrects each cell's remainder for what its
/// tally lost or gained.
inline void make_up_for_carry(const DepositAccumulator& accumulator, uint64 word, uint32 before, uint32 added,
                              Updater updater) {
  const auto usual = static_cast<uint64>(to_units(accumulator.usual));
  STIGMO_ROLLED
  for (uint32 lane = 0; lane < 4; ++lane) {
    const uint64 lost =
        uint64{tally_in(before, lane)} + tally_in(added, lane) - tally_in(before + added, lane);
    if (lost != 0) add_to_remainder(accumulator, word, lane, lost * usual, updater);
  }
}

/// Agents that follow trails deposit on the same words, so the lanes of a warp that share a word combine
/// their deposits into one atomic.
enum class Pooling {
  none,  ///< in shared memory, where matching lanes would cost more than it saves
  by_address,
  by_word,  ///< faster, if there is only one accumulator and its word indices fit 32 bits
};

/// If `is_sample`, the amount may become the usual one of the next step. `on_unusual()` is called for any
/// amount that is neither the usual one nor 0.
template <class OnUnusual>
void gather_deposit(const DepositAccumulator& accumulator, uint64 word, uint32 x, float amount,
                    bool is_sample, Pooling pooling, Updater updater, const OnUnusual& on_unusual) {
  if (is_sample) [[unlikely]]
    store_racing(accumulator.note->sampled, bits_of(amount));
  if (amount != accumulator.usual) {
    if (amount == 0) return;
    add_to_remainder(accumulator, word, x % 4, to_units(amount), updater);
    return on_unusual();
  }
  uint32 added = 1U << 8 * x % 32;
  if (pooling != Pooling::none) {
    const MatchingLanes matching = pooling == Pooling::by_word
                                       ? MatchingLanes{static_cast<uint32>(word)}
                                       : MatchingLanes{reinterpret_cast<uint64>(accumulator.tallies + word)};
    added = matching.count_in_bytes(x % 4);
    if (matching.earlier() != 0) return;
  }
  const uint32 before = updater.add(accumulator.tallies[word], added);
  // No byte gains as much as 128, so only a carry makes its top bit fall.
  if ((before & ~(before + added) & 0x80808080) != 0) [[unlikely]]
    make_up_for_carry(accumulator, word, before, added, updater);
}

/// Adds one patch's deposits to its cells, the first of which is `corner`, and clears them. Cells without
/// deposits are not touched, so a patch may extend past the last row.
inline void flush_patch(const DepositAccumulator& accumulator, uint64 patch, float* corner, int64 pitch) {
  const bool is_marked = accumulator.marks[patch] != 0;
  if (is_marked) accumulator.marks[patch] = 0;
  const auto usual = static_cast<uint64>(to_units(accumulator.note->usual));
  for (uint64 word = patch_side * patch; word < patch_side * (patch + 1); ++word, corner += pitch) {
    const uint32 tallies = accumulator.tallies[word];
    if (tallies == 0 && !is_marked) continue;
    accumulator.tallies[word] = 0;
    int64 remainders[4] = {};  // all loaded before the first is waited for
    for (uint32 lane = 0; lane < 4 && is_marked; ++lane)
      remainders[lane] = accumulator.remainders[4 * word + lane];
    for (uint32 lane = 0; lane < 4; ++lane) {
      if (remainders[lane] != 0) accumulator.remainders[4 * word + lane] = 0;
      const auto sum = static_cast<int64>(tally_in(tallies, lane) * usual + remainders[lane]);
      if (sum != 0) corner[lane] += from_units(sum);
    }
  }
}

}  // namespace stigmo::detail

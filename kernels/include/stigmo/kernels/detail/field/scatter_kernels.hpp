// Writes at a list of positions. Entries may share a cell, so a thread for each entry first merges it into
// the cell's slot in a hash table, and then a thread for each slot writes the cell. The table is small enough
// to stay in a cache, and is mostly in the order of the cells. So the field's own memory is touched once,
// from top to bottom.
#pragma once

#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/detail/field/positions.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// This decides what a slot's tally is: the last entry in its cell, how many entries followed the first, or
/// the largest exponent of their amounts.
enum class ScatterKind : int32 { set, deposit_one_amount, deposit_amounts };

inline uint32 exponent_of(float amount) { return max(bits_of(amount) >> 23 & 0xFF, 1U); }

/// Stores `key` if `place` holds 0. Returns what it held.
inline uint64 claim_if_free(uint64& place, uint64 key) {
#if STIGMO_ON_GPU
  return atomicCAS(reinterpret_cast<unsigned long long*>(&place), 0ULL, static_cast<unsigned long long>(key));
#else
  uint64 held = 0;
  __atomic_compare_exchange_n(&place, &held, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return held;
#endif
}

struct Scatter {
  static constexpr uint32 no_slot = ~0U;

  Lattice lattice;  ///< entries in rows that it does not hold are skipped
  float* cells;
  ScatterKind kind;
  float amount;      ///< for deposit_one_amount
  int32 guard_bits;  ///< how far the unit of a cell's sum lies below the last bit of its largest amount

  // The table, which starts as zeros. It has a slot for every cell, or else more slots than there are
  // entries.
  int64 slot_count;
  double slots_per_cell;
  uint64* keys;  ///< a cell's offset plus 1
  int64* sums;   ///< in fixed point, for deposit_amounts
  uint32* tallies;
  Verdict* verdict;

  // An element for each entry.
  float* values;  ///< not for deposit_one_amount
  uint32* slots;  ///< for deposit_amounts

  struct Claim {
    uint32 slot;
    bool is_first;
  };

  /// Tries two slots in the order of the cells. In a crowded region those are taken, so it goes on at random.
  Claim find_slot(int64 offset) const {
    const uint64 key = offset + 1;
    auto slot = static_cast<uint64>(static_cast<double>(offset) * slots_per_cell);
    for (uint64 probe = 0;; ++probe) {
      slot = min<uint64>(slot, slot_count - 1);
      const uint64 held = claim_if_free(keys[slot], key);
      if (held == 0 || held == key) return {static_cast<uint32>(slot), held == 0};
      slot = probe == 0 ? slot + 1 : (derive(key, probe) >> 32) * slot_count >> 32;
    }
  }

  /// Null for a free slot or a wall.
  float* cell_in(int64 slot) const {
    const uint64 key = keys[slot];
    if (key == 0 || (lattice.passages && lattice.passages[key - 1] == wall_passages)) return nullptr;
    return cells + (key - 1);
  }

  double unit(uint32 exponent) const {
    return static_cast<double>(float_of(exponent << 23)) * float_of((127 - 23 - guard_bits) << 23);
  }

  /// What a deposit adds to a slot's cell. Equal amounts lose nothing in fixed point, so their sum is a
  /// product. As an integer, that sum would never be −0.
  float total(int64 slot) const {
    if (kind == ScatterKind::deposit_one_amount)
      return static_cast<float>(static_cast<double>(amount) * (tallies[slot] + 1) + 0.0);
    return static_cast<float>(static_cast<double>(sums[slot]) * unit(tallies[slot]));
  }
};

/// Reads each entry from the caller's memory, checks it, and merges it into its cell's tally.
inline void tally_entries(int64 i, const Scatter& scatter, const PositionList& positions,
                          const float* values) {
  const float value = values ? values[i] : scatter.amount;
  Cell cell;
  const bool is_right = positions.locate(i, scatter.lattice, cell) && abs(value) <= value_limit;
  if (!is_right) scatter.verdict->refuse(i, positions.count);
  const bool is_own = is_right && scatter.lattice.holds(cell.y);
  const Scatter::Claim claim =
      is_own ? scatter.find_slot(scatter.lattice.offset(cell)) : Scatter::Claim{Scatter::no_slot, false};
  if (values) scatter.values[i] = value;
  if (scatter.kind == ScatterKind::deposit_amounts) scatter.slots[i] = claim.slot;
  if (!is_own) return;
  uint32& tally = scatter.tallies[claim.slot];
  if (values) {
    atomic_max(tally, scatter.kind == ScatterKind::set ? static_cast<uint32>(i) : exponent_of(value));
  } else if (!claim.is_first) {
    atomic_add(tally, 1);
  }
}
STIGMO_KERNEL(tally_entries);

inline void sum_amounts(int64 i, const Scatter& scatter) {
  const uint32 slot = scatter.slots[i];
  if (slot == Scatter::no_slot) return;
  atomic_add(scatter.sums[slot], static_cast<int64>(scatter.values[i] / scatter.unit(scatter.tallies[slot])));
}
STIGMO_KERNEL(sum_amounts);

/// A deposit up to this size cannot take a cell past the limit, because there it is lost in rounding.
inline constexpr float harmless_deposit = value_limit * 0x1p-26F;

inline void count_overflows(int64 slot, const Scatter& scatter) {
  const float* cell = scatter.cell_in(slot);
  if (!cell) return;
  const float total = scatter.total(slot);
  if (abs(total) <= harmless_deposit || abs(*cell + total) <= value_limit) return;
  atomic_add(scatter.verdict->overflows, 1);
}
STIGMO_KERNEL(count_overflows);

inline void write_cells(int64 slot, const Scatter& scatter) {
  const bool is_clean = scatter.verdict->is_clean();
  float* cell = scatter.cell_in(slot);
  if (!cell || !is_clean) return;
  const float value =
      scatter.kind == ScatterKind::set ? scatter.values[scatter.tallies[slot]] : *cell + scatter.total(slot);
  if (abs(value) <= value_limit) *cell = value;
}
STIGMO_KERNEL(write_cells);

}  // namespace stigmo::detail

// Writes at a list of positions, with one thread per entry. Entries may share a cell, so they elect a leader
// in a hash table, and only the leader writes the cell. The table is small enough to stay in a cache, so the
// field's own memory is touched once, by the last kernel.
#pragma once

#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/detail/field/positions.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// This decides what a leader's tally is: the last entry in its cell, how many entries are there, or the
/// largest exponent of their amounts.
enum class ScatterKind : int32 { set, deposit_one_amount, deposit_amounts };

inline constexpr int64 slots_per_entry = 2;

inline uint32 exponent_of(float amount) { return max(bits_of(amount) >> 23 & 0xFF, 1U); }

struct Scatter {
  /// In the tally of an entry that is no leader. The other bits are its leader's index.
  static constexpr uint32 follows = 1U << 31;

  Lattice lattice;
  Rows rows;  ///< the strip's own; entries in other rows are skipped
  float* cells;
  ScatterKind kind;
  float amount;      ///< for deposit_one_amount
  int32 guard_bits;  ///< how far the unit of a cell's sum lies below the last bit of its largest amount
  Verdict* verdict;  ///< null if the host has checked everything

  // Scratch space, with an element for each entry.
  int64* offsets;  ///< into `cells`, or −1 for an entry that is skipped
  int64* sums;     ///< in fixed point, for deposit_amounts
  uint32* tallies;
  float* values;  ///< not for deposit_one_amount
  uint32* slots;  ///< slots_per_entry for each: a leader's index plus 1, or 0
  int64 count;

  bool writes(int64 i) const {
    if (offsets[i] < 0 || (tallies[i] & follows) != 0) return false;
    return !lattice.passages || lattice.passages[offsets[i]] != wall_passages;
  }

  double unit(uint32 exponent) const {
    return static_cast<double>(float_of(exponent << 23)) * float_of((127 - 23 - guard_bits) << 23);
  }

  /// What a leader adds to its cell.
  float total(int64 i) const {
    const bool is_counted = kind == ScatterKind::deposit_one_amount;
    const double scale = unit(is_counted ? exponent_of(amount) : tallies[i]);
    const auto own = static_cast<int64>((is_counted ? amount : values[i]) / scale);
    return static_cast<float>(static_cast<double>(is_counted ? own * tallies[i] : own + sums[i]) * scale);
  }
};

/// Reads each entry from the caller's memory, checks it, and prepares the scratch space.
inline void load_entries(int64 i, const Scatter& scatter, const PositionList& positions,
                         const float* values) {
  const float value = values ? values[i] : scatter.amount;
  Cell cell;
  const bool is_right = positions.locate(i, scatter.lattice, cell) && abs(value) <= value_limit;
  if (!is_right) scatter.verdict->refuse(i, scatter.count);
  const bool is_own = is_right && scatter.rows.contain(cell.y, scatter.lattice.height);
  scatter.offsets[i] = is_own ? scatter.lattice.offset(cell) : -1;
  scatter.tallies[i] = scatter.kind == ScatterKind::set               ? static_cast<uint32>(i)
                       : scatter.kind == ScatterKind::deposit_amounts ? exponent_of(value)
                                                                      : 1;
  if (values) scatter.values[i] = value;
  if (scatter.kind == ScatterKind::deposit_amounts) scatter.sums[i] = 0;
  for (int64 k = 0; k < slots_per_entry; ++k) scatter.slots[k * scatter.count + i] = 0;
}
STIGMO_KERNEL(load_entries);

/// Stores `value` if the slot holds 0. Returns what the slot held.
inline uint32 claim_slot(uint32& slot, uint32 value) {
#if STIGMO_ON_GPU
  return atomicCAS(&slot, 0U, value);
#else
  uint32 held = 0;
  __atomic_compare_exchange_n(&slot, &held, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return held;
#endif
}

/// The first entry of a cell to claim a slot leads. The others merge their tallies into the leader's.
inline void elect_leaders(int64 i, const Scatter& scatter) {
  const int64 offset = scatter.offsets[i];
  if (offset < 0) return;
  const uint64 slot_count = slots_per_entry * scatter.count;
  for (uint64 slot = (mix(offset) >> 32) * slot_count >> 32;; slot = slot + 1 == slot_count ? 0 : slot + 1) {
    const uint32 held = claim_slot(scatter.slots[slot], static_cast<uint32>(i + 1));
    if (held == 0) return;
    const uint32 leader = held - 1;
    if (scatter.offsets[leader] != offset) continue;
    if (scatter.kind == ScatterKind::deposit_one_amount) {
      atomic_add(scatter.tallies[leader], 1);
    } else {
      atomic_max(scatter.tallies[leader], scatter.tallies[i]);
    }
    scatter.tallies[i] = Scatter::follows | leader;
    return;
  }
}
STIGMO_KERNEL(elect_leaders);

inline void sum_followers(int64 i, const Scatter& scatter) {
  if ((scatter.tallies[i] & Scatter::follows) == 0) return;
  const uint32 leader = scatter.tallies[i] & ~Scatter::follows;
  atomic_add(scatter.sums[leader],
             static_cast<int64>(scatter.values[i] / scatter.unit(scatter.tallies[leader])));
}
STIGMO_KERNEL(sum_followers);

/// A deposit up to this size cannot take a cell past the limit, because there it is lost in rounding.
inline constexpr float harmless_deposit = value_limit * 0x1p-26F;

inline void count_overflows(int64 i, const Scatter& scatter) {
  if (!scatter.writes(i)) return;
  const float total = scatter.total(i);
  if (abs(total) <= harmless_deposit || abs(scatter.cells[scatter.offsets[i]] + total) <= value_limit) return;
  atomic_add(scatter.verdict->overflows, 1);
}
STIGMO_KERNEL(count_overflows);

inline void write_cells(int64 i, const Scatter& scatter) {
  if (!scatter.writes(i) || (scatter.verdict && !scatter.verdict->is_clean())) return;
  float& cell = scatter.cells[scatter.offsets[i]];
  const float value =
      scatter.kind == ScatterKind::set ? scatter.values[scatter.tallies[i]] : cell + scatter.total(i);
  if (abs(value) <= value_limit) cell = value;
}
STIGMO_KERNEL(write_cells);

}  // namespace stigmo::detail

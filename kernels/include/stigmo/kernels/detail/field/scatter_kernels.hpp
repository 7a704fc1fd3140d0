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

/// Equal amounts lose nothing in fixed point, so their sum is a product. As an integer, it would never be −0.
inline float sum_of_equals(float amount, uint32 count) {
  return static_cast<float>(static_cast<double>(amount) * count + 0.0);
}

inline void store_if_allowed(float& cell, float value) {
  if (abs(value) <= value_limit) cell = value;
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

  int64 to_fixed(float value, uint32 exponent) const { return static_cast<int64>(value / unit(exponent)); }
  float from_fixed(int64 sum, uint32 exponent) const {
    return static_cast<float>(static_cast<double>(sum) * unit(exponent));
  }

  /// What a deposit adds to a slot's cell.
  float total(int64 slot) const {
    return kind == ScatterKind::deposit_one_amount ? sum_of_equals(amount, tallies[slot] + 1)
                                                   : from_fixed(sums[slot], tallies[slot]);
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
  atomic_add(scatter.sums[slot], scatter.to_fixed(scatter.values[i], scatter.tallies[slot]));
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
  store_if_allowed(*cell, scatter.kind == ScatterKind::set ? scatter.values[scatter.tallies[slot]]
                                                           : *cell + scatter.total(slot));
}
STIGMO_KERNEL(write_cells);

inline constexpr int32 max_short_list = 2048;

/// All of a write in one launch and without a table, for a short list of packed cells that the host has
/// checked. Each thread compares its entry with all others, and the last entry of a cell writes it. Whole
/// blocks must be launched, since each first copies the list to shared memory.
inline void write_short_list(int64 i, const Scatter& scatter, const PositionList& positions,
                             const float* given) {
  const auto count = static_cast<int32>(positions.count);
#if STIGMO_ON_GPU
  __shared__ uint32 words[max_short_list];
  __shared__ float values[max_short_list];
  for (int32 j = threadIdx.x; j < count; j += kernel_block_threads) {
    words[j] = positions.packed_cells()[j];
    if (given) values[j] = given[j];
  }
  __syncthreads();
#else
  const uint32* const words = positions.packed_cells();
  const float* const values = given;
#endif
  if (i >= count) return;
  const uint32 word = words[i];
  uint32 sharers = 0;
  int32 last = 0;
  for (int32 j = 0; j < count; ++j) {
    sharers += words[j] == word ? 1 : 0;
    last = words[j] == word ? j : last;
  }
  const Cell at = positions.unpack(word);
  if (last != i || !scatter.lattice.holds(at.y) || scatter.lattice.is_wall(at)) return;

  float& cell = scatter.cells[scatter.lattice.offset(at)];
  if (scatter.kind == ScatterKind::set) return store_if_allowed(cell, values[i]);
  if (!given || sharers == 1)
    return store_if_allowed(cell, cell + sum_of_equals(given ? values[i] : scatter.amount, sharers));
  uint32 exponent = 0;
  for (int32 j = 0; j < count; ++j) exponent = max(exponent, words[j] == word ? exponent_of(values[j]) : 0);
  int64 sum = 0;
  for (int32 j = 0; j < count; ++j) {
    if (words[j] == word) sum += scatter.to_fixed(values[j], exponent);
  }
  store_if_allowed(cell, cell + scatter.from_fixed(sum, exponent));
}
STIGMO_KERNEL(write_short_list);

}  // namespace stigmo::detail

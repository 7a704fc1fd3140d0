// All of a field's sources, as one table that is sorted by cell.
#pragma once

#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/kernels/detail/stages/clock.hpp>

namespace stigmo::detail {

/// What one source does to one cell in each step.
struct FedCell {
  uint32 y : 30;
  uint32 is_first : 1;  ///< among the entries of its cell
  uint32 is_last : 1;
  uint32 x : 31;
  uint32 holds : 1;  ///< it sets the cell to `value`, rather than adding that
  float value;

  static constexpr uint64 key_of(Cell cell) { return static_cast<uint64>(cell.y) << 32 | cell.x; }
  constexpr Cell cell() const { return {static_cast<int32>(x), static_cast<int32>(y)}; }
  constexpr uint64 key() const { return key_of(cell()); }
};

/// The entries of one cell follow each other in the order in which their sources were added.
struct SourceTable {
  const FedCell* entries;
  int64 count;

  /// The first entry that is not before `cell`.
  int64 first_from(Cell cell) const {
    int64 low = 0;
    for (int64 high = count; low < high;) {
      const int64 middle = (low + high) / 2;
      entries[middle].key() < FedCell::key_of(cell) ? low = middle + 1 : high = middle;
    }
    return low;
  }

  /// A cell's value after all its entries. The first of them is `entry`, which lies at `index`.
  float fed(FedCell entry, int64 index, float value) const {
    STIGMO_ROLLED
    for (;; entry = entries[++index]) {
      value = entry.holds ? entry.value : value + entry.value;
      if (entry.is_last) return value;
    }
  }
};

/// By entry: applies the sources `steps` times.
inline void feed_sources(int64 index, Tick tick, const SourceTable& table, int32 steps,
                         const Lattice& lattice, float* values) {
  const FedCell entry = table.entries[index];
  const Cell cell = entry.cell();
  if (tick.is_halted() || !entry.is_first || lattice.is_wall(cell)) return;
  float value = values[lattice.offset(cell)];
  STIGMO_ROLLED
  for (int32 step = 0; step < steps; ++step) value = table.fed(entry, index, value);
  values[lattice.offset(cell)] = value;
}

}  // namespace stigmo::detail

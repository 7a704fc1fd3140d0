// Writes at a list of cells, with one thread per entry. Entries may share a cell, so they first elect a
// leader by writing their indices to the field's spare plane. Only the leader writes the cell.
#pragma once

#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

struct Entry {
  Cell cell;
  float value;
};

/// The sum of the deposits on a leader's cell, in fixed point.
struct ScatterAccumulator {
  int64 sum;
  uint32 exponent;  ///< the largest exponent among the amounts, biased as in float32
};

struct Scatter {
  Lattice lattice;
  float* values;
  uint32* marks;
  const Entry* entries;

  uint32& mark(int64 i) const { return marks[lattice.offset(entries[i].cell)]; }
  float& value(int64 i) const { return values[lattice.offset(entries[i].cell)]; }
  bool writes(int64 i) const { return mark(i) == i && !lattice.is_wall(entries[i].cell); }
};

inline void choose_any_leader(int64 i, const Scatter& scatter) {
  atomic_exchange(scatter.mark(i), static_cast<uint32>(i));
}
STIGMO_KERNEL(choose_any_leader);

inline void choose_last_leader(int64 i, const Scatter& scatter) {
  atomic_max(scatter.mark(i), static_cast<uint32>(i));
}
STIGMO_KERNEL(choose_last_leader);

inline void set_by_leaders(int64 i, const Scatter& scatter) {
  if (scatter.writes(i)) scatter.value(i) = scatter.entries[i].value;
}
STIGMO_KERNEL(set_by_leaders);

inline uint32 exponent_of(float amount) { return max(bits_of(amount) >> 23 & 0xFF, 1U); }

inline void scale_accumulators(int64 i, const Scatter& scatter, ScatterAccumulator* accumulators) {
  atomic_max(accumulators[scatter.mark(i)].exponent, exponent_of(scatter.entries[i].value));
}
STIGMO_KERNEL(scale_accumulators);

/// An accumulator's unit lies `guard_bits` below the last bit of its largest amount.
inline double accumulator_unit(const ScatterAccumulator& accumulator, int32 guard_bits) {
  return static_cast<double>(float_of(accumulator.exponent << 23)) * float_of((127 - 23 - guard_bits) << 23);
}

inline void accumulate_deposits(int64 i, const Scatter& scatter, ScatterAccumulator* accumulators,
                                int32 guard_bits) {
  ScatterAccumulator& accumulator = accumulators[scatter.mark(i)];
  atomic_add(accumulator.sum,
             static_cast<int64>(scatter.entries[i].value / accumulator_unit(accumulator, guard_bits)));
}
STIGMO_KERNEL(accumulate_deposits);

/// `overflows` counts the cells that would pass the limit, and are left as they were.
inline void flush_accumulators(int64 i, const Scatter& scatter, const ScatterAccumulator* accumulators,
                               int32 guard_bits, int64* overflows) {
  if (!scatter.writes(i)) return;
  const auto amount = static_cast<float>(static_cast<double>(accumulators[i].sum) *
                                         accumulator_unit(accumulators[i], guard_bits));
  const float value = scatter.value(i) + amount;
  if (abs(value) <= value_limit) {
    scatter.value(i) = value;
  } else {
    atomic_add(*overflows, 1);
  }
}
STIGMO_KERNEL(flush_accumulators);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/kernels/detail/field/exact_sum.hpp>
#include <stigmo/kernels/detail/random.hpp>

namespace stigmo::detail {

/// Maps floats to integers of the same order, and back.
inline uint32 order_key(float value) { return bits_of(value) ^ (bits_of(value) >> 31 != 0 ? ~0U : 1U << 31); }
inline float value_of_key(uint32 key) { return float_of(key ^ (key >> 31 != 0 ? 1U << 31 : ~0U)); }

/// The totals of a field, or of a part of it. Each is merged by an integer sum or maximum, so the order of
/// merging does not matter. All zeros is the value for no cells.
struct FieldTotals {
  ExactSum sum;
  uint64 digest;
  uint32 max_key;
  uint32 inverted_min_key;

  void merge(const FieldTotals& other) {
    for (int32 i = 0; i < ExactSum::digit_count; ++i) sum.digits[i] += other.sum.digits[i];
    digest += other.digest;
    max_key = max(max_key, other.max_key);
    inverted_min_key = max(inverted_min_key, other.inverted_min_key);
  }

  /// `index` is y × width + x in the whole field.
  void add(int64 index, float value) {
    sum.add(value);
    digest += derive(bits_of(value), index);
    max_key = max(max_key, order_key(value));
    inverted_min_key = max(inverted_min_key, ~order_key(value));
  }
};

}  // namespace stigmo::detail

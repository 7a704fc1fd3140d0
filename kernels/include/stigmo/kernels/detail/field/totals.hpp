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

/// A group is a warp, or one CPU thread.
inline constexpr int32 group_size = STIGMO_ON_GPU ? 32 : 1;

template <class T, class Merge>
T merge_in_group(T value, [[maybe_unused]] const Merge& merge) {
#if STIGMO_ON_GPU
  for (int32 distance = 16; distance > 0; distance /= 2)
    value = merge(value, __shfl_xor_sync(~0U, value, distance));
#endif
  return value;
}

/// Adds the parts of all the group's threads to `total`, with one atomic per digit by the thread that
/// `leads`.
inline void add_sums_of_group(ExactSum& part, ExactSum& total, bool leads) {
  part.carry();
  STIGMO_ROLLED
  for (int32 i = 0; i < ExactSum::digit_count; ++i) {
    const int32 digit =
        merge_in_group(static_cast<int32>(part.digits[i]), [](int32 a, int32 b) { return a + b; });
    if (leads && digit != 0) atomic_add(total.digits[i], digit);
  }
}

}  // namespace stigmo::detail

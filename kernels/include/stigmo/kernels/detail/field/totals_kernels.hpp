// Sum, minimum, maximum and digest in one pass of 4 bytes per cell. A group takes a range of cells: it is a
// warp with its lanes side by side, or one CPU thread. A group merges its totals with one atomic per word.
#pragma once

#include <stigmo/kernels/detail/field/field_view.hpp>
#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// Enough threads to fill a GPU, in whole warps. No thread gets more cells than an ExactSum can take.
constexpr int64 totals_threads(int64 cells) {
  const int64 for_a_small_field = min<int64>(divide_up(cells, 32), 1024);
  return round_up(max(for_a_small_field, min(divide_up(cells, 256), max<int64>(1 << 16, cells >> 21))), 32);
}

inline void total_field(int64 thread, const FieldView& field, Rows rows, FieldTotals* totals) {
  const float* const values = field.values + field.lattice.offset({0, rows.first});
  const int32 width = field.lattice.width;
  const int64 cells = int64{width} * rows.count;
  const int64 stretch = divide_up(cells, totals_threads(cells)) * group_size;
  const int64 start = thread / group_size * stretch;
  const int64 end = min(start + stretch, cells);

  FieldTotals part{};
  int64 index = start + thread % group_size;
  for (int64 x = index % width, y = index / width; index < end; index += group_size, x += group_size) {
    if (x >= width) {
      y += x / width;
      x %= width;
    }
    part.add(int64{width} * rows.first + index, values[y * field.lattice.pitch + x]);
  }

  const auto plus = [](auto a, auto b) { return a + b; };
  const bool leads = thread % group_size == 0 && start < end;
  add_sums_of_group(part.sum, totals->sum, leads);
  const uint64 digest = merge_in_group(part.digest, plus);
  const uint32 max_key = merge_in_group(part.max_key, max<uint32>);
  const uint32 inverted_min_key = merge_in_group(part.inverted_min_key, max<uint32>);
  if (!leads) return;
  atomic_add(totals->digest, digest);
  atomic_max(totals->max_key, max_key);
  atomic_max(totals->inverted_min_key, inverted_min_key);
}
STIGMO_KERNEL(total_field);

}  // namespace stigmo::detail

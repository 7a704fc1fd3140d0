// One step of a few rows, in SIMD. Highway compiles this file once for each target.
#include <cstring>

#include "diffusion_cpu.hpp"
#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diffusion_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stigmo::detail::HWY_NAMESPACE {

/// A vector of cells, between the vectors that lie one cell to its left and right.
struct Triple {
  Floats at[3];
};

HWY_INLINE Triple load_triple(const float* cells) {
  return {{hn::LoadU(floats, cells - 1), hn::LoadU(floats, cells), hn::LoadU(floats, cells + 1)}};
}

/// The middle row's vector one step later. Only if `obstructed` does `passages` count.
template <int32 neighbors, bool obstructed>
HWY_INLINE Floats step_vector(const Triple (&rows)[3], const uint8* passages, Rates rates) {
  const hn::RebindToSigned<decltype(floats)> integers;
  auto open = hn::Zero(integers);
  if constexpr (obstructed) {
    // With all its passages blocked, a wall stays at 0 by the ordinary rule.
    open = hn::PromoteTo(integers, hn::LoadU(hn::Rebind<uint8, decltype(floats)>{}, passages));
    open = hn::IfThenZeroElse(hn::Eq(open, hn::Set(integers, wall_passages)), open);
  }
  const Floats center = rows[1].at[1];
  Simd::Value around[8] = {center, center, center, center, center, center, center, center};
#pragma GCC unroll 8
  for (int32 k = 0; k < 8; ++k) {
    const Floats neighbor = rows[1 + neighbor_dy(k)].at[1 + neighbor_dx(k)];
    const auto chosen = hn::IfNegativeThenElse(
        hn::ShiftLeftSame(open, 31 - k), hn::BitCast(integers, neighbor), hn::BitCast(integers, center));
    around[k] = obstructed ? hn::BitCast(floats, chosen) : neighbor;
  }
  return step_cell<neighbors, Simd>(Simd::Value{center}, around, rates).cells;
}

/// Steps the vector at `x` of each of `count` rows. `source` also has the rows above and below them.
template <int32 neighbors, bool obstructed, int32 count>
HWY_INLINE void step_column(const float* const* source, const uint8* const* passages, int64 x, Rates rates,
                            Floats (&results)[count]) {
  Triple window[3] = {{}, load_triple(source[0] + x), load_triple(source[1] + x)};
#pragma GCC unroll 4
  for (int32 row = 0; row < count; ++row) {
    window[0] = window[1];
    window[1] = window[2];
    window[2] = load_triple(source[row + 2] + x);
    results[row] =
        step_vector<neighbors, obstructed>(window, obstructed ? passages[row] + x : nullptr, rates);
  }
}

/// As step_column, but twice as fast where nothing is in the way.
template <int32 neighbors, bool has_passages, int32 count>
HWY_INLINE void step_any_column(const float* const* source, const uint8* const* passages, int64 x,
                                Rates rates, Floats (&results)[count]) {
  if constexpr (has_passages) {
    uint64 common = ~0UL;
    for (int32 row = 0; row < count; ++row) {
      uint64 words[2] = {~0UL, ~0UL};
      std::memcpy(words, passages[row] + x, lanes);
      common &= words[0] & words[1];
    }
    if (common != ~0UL) return step_column<neighbors, true>(source, passages, x, rates, results);
  }
  step_column<neighbors, false>(source, passages, x, rates, results);
}

HWY_INLINE void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

template <int32 neighbors, bool has_passages>
HWY_FLATTEN HWY_NOINLINE void sweep_group(const RowGroup& group, Rates rates) {
  const RowGroup rows = group;  // a copy that no store can alias
  const float* source[group_rows + 2] = {rows.leading, rows.leading + cached_row_pitch};
  for (int32 row = 0; row < group_rows; ++row) source[row + 2] = rows.trailing + row * cached_row_pitch;

  for (int64 x = rows.first & -lanes; x < rows.end; x += lanes) {
    Floats results[group_rows];
    step_any_column<neighbors, has_passages>(source, rows.passages, x, rates, results);
    for (int32 row = 0; row < group_rows; ++row)
      hn::Store(results[row], floats, rows.target + row * rows.target_pitch + x);
    if (!rows.upcoming || x % line_cells != 0) continue;
    for (int32 row = 0; row < group_rows; ++row) prefetch(rows.upcoming + row * rows.upcoming_pitch + x);
  }
}

/// Steps row `y` and the next, and prefetches what the pair after them will need.
template <int32 neighbors, bool has_passages, bool streams>
HWY_FLATTEN HWY_NOINLINE void sweep_pair(const DiffusionPass& pass, int32 y, int64 first, int64 end) {
  const Rates rates = pass.rates;
  const int64 pitch = pass.lattice.pitch;
  const float* const row = pass.source + y * pitch;
  const float* const source[] = {row - pitch, row, row + pitch, row + 2 * pitch};
  const float* const upcoming = y + 4 < pass.lattice.height ? row + 3 * pitch : row;
  const uint8* const open = has_passages ? pass.lattice.passages + y * pitch : nullptr;
  const uint8* const passages[] = {open, has_passages ? open + pitch : nullptr};
  float* const target = pass.target + y * pitch;

  for (int64 x = first; x < end; x += line_cells) {
    prefetch(upcoming + x);
    prefetch(upcoming + pitch + x);
    Floats results[line_cells / lanes][2];
#pragma GCC unroll 4
    for (int32 i = 0; i < line_cells / lanes; ++i) {
      step_any_column<neighbors, has_passages>(source, passages, x + i * lanes, rates, results[i]);
    }
#pragma GCC unroll 8
    for (int32 i = 0; i < 2 * line_cells; i += lanes) {
      const Floats cells = results[i % line_cells / lanes][i / line_cells];
      float* const to = target + i / line_cells * pitch + x + i % line_cells;
      streams ? hn::Stream(cells, floats, to) : hn::StoreU(cells, floats, to);
    }
  }
}

/// Streaming stores save fetching the target, if it would have left the cache anyway. But some processors
/// slow down tenfold when a load soon follows one at the same offset of another page.
bool streaming_pays(const DiffusionPass& pass) {
  const int64 pitch = pass.lattice.pitch;
  if (pitch % line_cells != 0 || pitch * pass.lattice.height <= 1 << 22) return false;
  const uint64 apart = reinterpret_cast<uint64>(pass.target) - reinterpret_cast<uint64>(pass.source);
  for (int64 rows = -2; rows <= 2; ++rows) {
    if ((apart + rows * pitch * sizeof(float)) % 4096 < 256) return false;
  }
  return true;
}

template <int32 neighbors, bool has_passages>
void sweep_pairs(const DiffusionPass& pass, Cell first, Cell end) {
  const auto sweep = streaming_pays(pass) ? sweep_pair<neighbors, has_passages, true>
                                          : sweep_pair<neighbors, has_passages, false>;
  for (int32 y = first.y; y < end.y; y += 2) sweep(pass, y, first.x, end.x);
  hwy::FlushStream();
}

void step_row_group(const RowGroup& rows, int32 neighbors, Rates rates) {
  if (rows.passages[0]) return (neighbors == 8 ? sweep_group<8, true> : sweep_group<4, true>)(rows, rates);
  (neighbors == 8 ? sweep_group<8, false> : sweep_group<4, false>)(rows, rates);
}

void step_interior(const DiffusionPass& pass, Cell first, Cell end) {
  const bool eight = pass.lattice.neighbors == 8;
  if (pass.lattice.passages) return (eight ? sweep_pairs<8, true> : sweep_pairs<4, true>)(pass, first, end);
  (eight ? sweep_pairs<8, false> : sweep_pairs<4, false>)(pass, first, end);
}

}  // namespace stigmo::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stigmo::detail {

HWY_EXPORT(step_row_group);
HWY_EXPORT(step_interior);

void step_row_group(const RowGroup& rows, int32 neighbors, Rates rates) {
  HWY_DYNAMIC_DISPATCH(step_row_group)(rows, neighbors, rates);
}

void step_interior(const DiffusionPass& pass, Cell first, Cell end) {
  HWY_DYNAMIC_DISPATCH(step_interior)(pass, first, end);
}

}  // namespace stigmo::detail
#endif

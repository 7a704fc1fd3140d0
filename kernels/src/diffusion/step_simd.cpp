// One step of a few rows, in SIMD. Highway compiles this file once for each target.
#include <bit>
#include <cstring>

#include "diffusion/cpu.hpp"
#include "diffusion/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diffusion/step_simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "diffusion/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stigmo::detail::HWY_NAMESPACE {

/// A vector of cells, between the vectors that lie one cell to its left and right.
struct Triple {
  Floats at[3];
};

HWY_INLINE Triple load_triple(const float* cells) {
  return {{hn::LoadU(floats, cells - 1), hn::LoadU(floats, cells), hn::LoadU(floats, cells + 1)}};
}

/// For values that cannot reach the cutoff. Applying it takes three of a cell's thirteen instructions.
struct WithoutCutoff : Simd {
  static Value flush(const Value& v) { return v; }
};

/// What a kernel knows of the passages that it is given.
enum class Passages { all_open, sealed, as_stored };

using Integers = hn::Vec<hn::RebindToSigned<decltype(floats)>>;

/// `neighbor` where bit k of `open` is set, and otherwise `center`. `open` is sign-extended from bit 7.
HWY_INLINE Floats select_by_bit(Integers open, int32 k, Floats neighbor, Floats center) {
  const hn::RebindToSigned<decltype(floats)> integers;
#if HWY_TARGET == HWY_AVX2
  // AVX2 cannot test a bit, but can select by the sign.
  const Integers signs = k == 7 ? open : hn::ShiftLeftSame(open, 31 - k);
  return hn::BitCast(
      floats, hn::IfNegativeThenElse(signs, hn::BitCast(integers, neighbor), hn::BitCast(integers, center)));
#else
  return hn::IfThenElse(hn::RebindMask(floats, hn::TestBit(open, hn::Set(integers, 1 << k))), neighbor,
                        center);
#endif
}

template <Passages kind>
HWY_INLINE Integers load_passages(const uint8* passages) {
  const hn::RebindToSigned<decltype(floats)> integers;
  if constexpr (kind == Passages::all_open) return hn::Set(integers, -1);
  const Integers open = hn::PromoteTo(
      integers, hn::LoadU(hn::Rebind<int8_t, decltype(floats)>{}, reinterpret_cast<const int8_t*>(passages)));
  if constexpr (kind == Passages::sealed) return open;
  return hn::IfThenZeroElse(hn::Eq(open, hn::Set(integers, static_cast<int8_t>(wall_passages))), open);
}

/// The middle row's vector one step later.
template <int32 neighbors, Passages kind, class Math>
HWY_INLINE Floats step_vector(const Triple (&rows)[3], const uint8* passages, Rates rates) {
  const Integers open = load_passages<kind>(passages);
  const Floats center = rows[1].at[1];
  Simd::Value around[8] = {center, center, center, center, center, center, center, center};
#pragma GCC unroll 8
  for (int32 k = 0; k < 8; ++k) {
    const Floats neighbor = rows[1 + neighbor_dy(k)].at[1 + neighbor_dx(k)];
    around[k] = kind == Passages::all_open ? neighbor : select_by_bit(open, k, neighbor, center);
  }
  return step_cell<neighbors, Math>(Simd::Value{center}, around, rates).cells;
}

/// Steps the vector at `x` of each of `count` rows. `source` also has the rows above and below them.
template <int32 neighbors, Passages kind, class Math = Simd, int32 count>
HWY_INLINE void step_column(const float* const* source, const uint8* const* passages, int64 x, Rates rates,
                            Floats (&results)[count]) {
  Triple window[3] = {{}, load_triple(source[0] + x), load_triple(source[1] + x)};
#pragma GCC unroll 8
  for (int32 row = 0; row < count; ++row) {
    window[0] = window[1];
    window[1] = window[2];
    window[2] = load_triple(source[row + 2] + x);
    results[row] = step_vector<neighbors, kind, Math>(
        window, kind == Passages::all_open ? nullptr : passages[row] + x, rates);
  }
}

HWY_INLINE void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

template <int32 neighbors, Passages kind, class Math>
HWY_INLINE void sweep_columns(const RowGroup& rows, int64 first, int64 end, Rates rates) {
  const float* source[group_rows + 2];
  for (int32 row = 0; row < group_rows + 2; ++row)
    source[row] = rows.source[row / 2] + row % 2 * cached_row_pitch;
  for (int64 x = first; x < end; x += lanes) {
    Floats results[group_rows];
    step_column<neighbors, kind, Math>(source, rows.passages, x, rates, results);
    for (int32 row = 0; row < group_rows; ++row)
      hn::Store(results[row], floats, rows.target[row / 2] + row % 2 * rows.target_pitch + x);
    for (const float* row : rows.upcoming) prefetch(row + x);
  }
}

/// Alternates between open and obstructed ranges of columns.
template <int32 neighbors, class Math>
HWY_FLATTEN HWY_NOINLINE void sweep_group(const RowGroup& group, Rates rates) {
  const RowGroup rows = group;  // a copy that no store can alias
  const auto end_of_stretch = [&](Lines others, int64 x) {
    const int64 line = (x + line_cells) / line_cells;
    return min<int64>(rows.end, (line - 1 + std::countr_zero(others >> line)) * line_cells);
  };
  for (int64 x = rows.first & -lanes; x < rows.end;) {
    const bool is_obstructed = rows.obstructed >> (x + line_cells) / line_cells & 1;
    const int64 end = end_of_stretch(is_obstructed ? ~rows.obstructed : rows.obstructed, x);
    is_obstructed ? sweep_columns<neighbors, Passages::sealed, Math>(rows, x, end, rates)
                  : sweep_columns<neighbors, Passages::all_open, Math>(rows, x, end, rates);
    x = end;
  }
}

/// Whether every passage is open in a line of each of two rows.
HWY_INLINE bool are_open(const uint8* const (&passages)[2], int64 x) {
  uint64 words[2][line_cells / 8];
  std::memcpy(words[0], passages[0] + x, line_cells);
  std::memcpy(words[1], passages[1] + x, line_cells);
  return (words[0][0] & words[0][1] & words[1][0] & words[1][1]) == ~0UL;
}

/// The rows that a step of two rows reads and writes.
struct RowPair {
  const float* source[4];
  const uint8* passages[2];
  float* target[2];
};

/// Steps a whole cache line of each row at once, which streaming stores need.
template <int32 neighbors, Passages kind, bool streams>
HWY_INLINE void step_lines(const RowPair& rows, int64 x, Rates rates) {
  Floats results[line_cells / lanes][2];
#pragma GCC unroll 4
  for (int32 i = 0; i < line_cells / lanes; ++i)
    step_column<neighbors, kind>(rows.source, rows.passages, x + i * lanes, rates, results[i]);
#pragma GCC unroll 8
  for (int32 i = 0; i < 2 * line_cells; i += lanes) {
    const Floats cells = results[i % line_cells / lanes][i / line_cells];
    float* const to = rows.target[i / line_cells] + x + i % line_cells;
    streams ? hn::Stream(cells, floats, to) : hn::StoreU(cells, floats, to);
  }
}

/// Steps row `y` and the next, and prefetches what the pair after them will need.
template <int32 neighbors, bool has_passages, bool streams>
HWY_FLATTEN HWY_NOINLINE void sweep_pair(const DiffusionPass& pass, int32 y, int64 first, int64 end) {
  const Rates rates = pass.rates;
  const int64 pitch = pass.lattice.pitch;
  const int64 ahead = y + 4 < pass.lattice.height ? pitch : 0;
  const float* const row = pass.source + y * pitch;
  const uint8* const open = has_passages ? pass.lattice.passages + y * pitch : nullptr;
  const RowPair rows{{row - pitch, row, row + pitch, row + 2 * pitch},
                     {open, has_passages ? open + pitch : nullptr},
                     {pass.target + y * pitch, pass.target + (y + 1) * pitch}};
  for (int64 x = first; x < end; x += line_cells) {
    prefetch(row + 3 * ahead + x);
    prefetch(row + 4 * ahead + x);
    if constexpr (!streams) {
      for (const float* target : rows.target) prefetch(target + 2 * ahead + x);
    }
    if constexpr (has_passages) {
      prefetch(open + (2 + x / line_cells % 2) * ahead + x);
      if (!are_open(rows.passages, x)) {
        step_lines<neighbors, Passages::as_stored, streams>(rows, x, rates);
        continue;
      }
    }
    step_lines<neighbors, Passages::all_open, streams>(rows, x, rates);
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

/// Grids with passages use no streaming stores. Passages advance at a quarter of the values' pace, so their
/// loads would keep hitting the page offsets of those stores.
template <int32 neighbors>
void sweep_pairs(const DiffusionPass& pass, Cell first, Cell end) {
  const auto sweep = pass.lattice.passages  ? sweep_pair<neighbors, true, false>
                     : streaming_pays(pass) ? sweep_pair<neighbors, false, true>
                                            : sweep_pair<neighbors, false, false>;
  for (int32 y = first.y; y < end.y; y += 2) sweep(pass, y, first.x, end.x);
  hwy::FlushStream();
}

void step_row_group(const RowGroup& rows, int32 neighbors, Rates rates) {
  if (rows.may_fade) return (neighbors == 8 ? sweep_group<8, Simd> : sweep_group<4, Simd>)(rows, rates);
  (neighbors == 8 ? sweep_group<8, WithoutCutoff> : sweep_group<4, WithoutCutoff>)(rows, rates);
}

void step_interior(const DiffusionPass& pass, Cell first, Cell end) {
  (pass.lattice.neighbors == 8 ? sweep_pairs<8> : sweep_pairs<4>)(pass, first, end);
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

// One step of two rows, in SIMD. Highway compiles this file once for each target.
#include <cstring>

#include "diffusion_cpu.hpp"
#include "simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diffusion_simd.cpp"
#include <hwy/foreach_target.h>

#include "simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stigmo::detail::HWY_NAMESPACE {

HWY_INLINE bool all_open(const uint8* upper, const uint8* lower) {
  uint64 words[4];
  std::memcpy(words, upper, line_cells);
  std::memcpy(words + 2, lower, line_cells);
  return (words[0] & words[1] & words[2] & words[3]) == ~0UL;
}

/// The vector of cells at `x` in `rows[1]`, one step later. `passages` counts only if `obstructed`.
template <int32 neighbors, bool obstructed>
HWY_INLINE Floats step_vector(const float* const* rows, const uint8* passages, int64 x, Rates rates) {
  const hn::RebindToSigned<decltype(floats)> integers;
  const Floats center = hn::Load(floats, rows[1] + x);
  auto open = hn::Zero(integers);
  if constexpr (obstructed)
    open = hn::PromoteTo(integers, hn::LoadU(hn::Rebind<uint8, decltype(floats)>{}, passages + x));
  Simd::Value around[8] = {center, center, center, center, center, center, center, center};
#pragma GCC unroll 8
  for (int32 k = 0; k < 8; ++k) {
    const Floats neighbor = hn::LoadU(floats, rows[1 + neighbor_dy(k)] + x + neighbor_dx(k));
    const auto chosen = hn::IfNegativeThenElse(
        hn::ShiftLeftSame(open, 31 - k), hn::BitCast(integers, neighbor), hn::BitCast(integers, center));
    around[k].cells = obstructed ? hn::BitCast(floats, chosen) : neighbor;
  }
  return step_cell<neighbors, Simd>(Simd::Value{center}, around, rates).cells;
}

/// Steps a cache line of either row. Each is stored in one go, because a load that looks as if it overlapped
/// a half-written line sends that to memory early, at four times the cost.
template <int32 neighbors, bool obstructed>
HWY_INLINE void step_lines(const RowPair& rows, int64 x, Rates rates) {
  constexpr int32 vectors = line_cells / lanes;
  Floats lines[2][vectors];
#pragma GCC unroll 8
  for (int32 i = 0; i < 2 * vectors; ++i) {
    const int32 row = i % 2;
    lines[row][i / 2] =
        step_vector<neighbors, obstructed>(rows.source + row, rows.passages[row], x + i / 2 * lanes, rates);
  }
#pragma GCC unroll 8
  for (int32 i = 0; i < 2 * vectors; ++i) {
    const Floats cells = lines[i / vectors][i % vectors];
    float* const target = rows.target[i / vectors] + x + i % vectors * lanes;
    rows.bypass_cache ? hn::Stream(cells, floats, target) : hn::Store(cells, floats, target);
  }
}

template <int32 neighbors, bool has_passages>
HWY_FLATTEN HWY_NOINLINE void sweep(const RowPair& pair, Rates rates) {
  const RowPair rows = pair;  // a copy that no store can alias
  for (int64 x = rows.first & -line_cells; x < rows.end; x += line_cells) {
    __builtin_prefetch(rows.upcoming[0] + x, 0, 2);
    __builtin_prefetch(rows.upcoming[1] + x, 0, 2);
    if (has_passages && !all_open(rows.passages[0] + x, rows.passages[1] + x)) {
      step_lines<neighbors, has_passages>(rows, x, rates);
    } else {
      step_lines<neighbors, false>(rows, x, rates);
    }
  }
}

void step_row_pair(const RowPair& rows, int32 neighbors, Rates rates) {
  if (rows.passages[0]) return neighbors == 8 ? sweep<8, true>(rows, rates) : sweep<4, true>(rows, rates);
  neighbors == 8 ? sweep<8, false>(rows, rates) : sweep<4, false>(rows, rates);
}

}  // namespace stigmo::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stigmo::detail {

HWY_EXPORT(step_row_pair);

void step_row_pair(const RowPair& rows, int32 neighbors, Rates rates) {
  HWY_DYNAMIC_DISPATCH(step_row_pair)(rows, neighbors, rates);
}

}  // namespace stigmo::detail
#endif

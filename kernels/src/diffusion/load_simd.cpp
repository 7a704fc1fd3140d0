// Brings a row into the cache of a CPU's walk, in SIMD. Highway compiles this file once for each target.
#include <cstring>

#include "diffusion/cpu.hpp"
#include "diffusion/simd_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "diffusion/load_simd.cpp"
#include <hwy/foreach_target.h>

#include "diffusion/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stigmo::detail::HWY_NAMESPACE {

Obstructions seal_walls(uint8* passages, int32 count) {
  const hn::CappedTag<uint8, line_cells> bytes;
  Obstructions found{};
  for (int32 i = 0; i < count * line_cells; i += hn::MaxLanes(bytes)) {
    const auto open = hn::LoadU(bytes, passages + i);
    const auto is_wall = hn::Eq(open, hn::Set(bytes, wall_passages));
    const auto is_plain = hn::Or(is_wall, hn::Eq(open, hn::Set(bytes, 0xFF)));
    hn::StoreU(hn::IfThenZeroElse(is_wall, open), bytes, passages + i);
    found.walls |= Lines{!hn::AllFalse(bytes, is_wall)} << i / line_cells;
    found.shores |= Lines{!hn::AllTrue(bytes, is_plain)} << i / line_cells;
  }
  return found;
}

bool copy_values(const float* source, int32 count, float* values, float least) {
  const hn::RebindToUnsigned<decltype(floats)> words;
  // After subtracting 1, the bits of +0 order after those of all positive numbers.
  auto smallest = hn::Set(words, ~0U);
  auto largest = hn::Zero(words);
  int32 i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Floats cells = hn::LoadU(floats, source + i);
    hn::StoreU(cells, floats, values + i);
    smallest = hn::Min(smallest, hn::Sub(hn::BitCast(words, cells), hn::Set(words, 1)));
    largest = hn::Max(largest, hn::BitCast(words, cells));
  }
  bool is_lasting = hn::GetLane(hn::MinOfLanes(words, smallest)) >= bits_of(least) &&
                    hn::GetLane(hn::MaxOfLanes(words, largest)) < bits_of(-0.0F);
  for (; i < count; ++i) {
    values[i] = source[i];
    is_lasting &= bits_of(source[i]) == 0 || source[i] > least;
  }
  return is_lasting;
}

void copy_with_tallies(const DiffusionPass& pass, Cell first, int32 count, float* values) {
  const uint32* const words = pass.tallies + tally_word(pass.lattice.pitch, first.x, first.y);
  const int32 skipped = first.x % patch_side;
  uint8 tallies[cached_row_pitch];
  for (int32 i = 0; i < skipped + count; i += patch_side) std::memcpy(tallies + i, words + i, patch_side);
  const float* const source = pass.source + pass.lattice.offset(first);
  const float unit = *pass.tally_unit;
  for (int32 i = 0; i < count; ++i) values[i] = with_tally(source[i], tallies[skipped + i], unit);
}

}  // namespace stigmo::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stigmo::detail {

HWY_EXPORT(seal_walls);
HWY_EXPORT(copy_values);
HWY_EXPORT(copy_with_tallies);

Obstructions seal_walls(uint8* passages, int32 count) {
  return HWY_DYNAMIC_DISPATCH(seal_walls)(passages, count);
}

bool copy_values(const float* source, int32 count, float* values, float least) {
  return HWY_DYNAMIC_DISPATCH(copy_values)(source, count, values, least);
}

void copy_with_tallies(const DiffusionPass& pass, Cell first, int32 count, float* values) {
  HWY_DYNAMIC_DISPATCH(copy_with_tallies)(pass, first, count, values);
}

}  // namespace stigmo::detail
#endif

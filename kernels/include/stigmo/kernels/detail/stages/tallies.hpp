// The memory layout of a plane of tallies, one byte per cell; see deposits.hpp.
//
// A word holds four cells of a row, and four words make a square patch. Patches follow each other along the
// rows. Agents that are close then share cache lines whichever way their trail runs, and an L2 cache takes
// atomics a line at a time.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

inline constexpr int32 patch_side = 4;
inline constexpr int32 patch_cells = patch_side * patch_side;

/// The word of column `x` in a row of memory. `pitch` is that of the field's values.
template <class Index = uint64>
constexpr Index tally_word(uint32 pitch, uint32 x, uint32 row) {
  return Index{row / patch_side} * pitch + (x / patch_side * patch_side | row % patch_side);
}

/// A cell's place in an array that has an element for each tally.
constexpr uint64 tally_index(uint64 word, uint32 x) { return 4 * word + x % 4; }

/// The tally of column `x`, from its word.
constexpr uint32 tally_in(uint32 word, uint32 x) { return word >> 8 * x % 32 & 0xFF; }

/// Cells in a plane, in whole patches.
constexpr int64 tallied_cells(int64 pitch, int32 rows) { return pitch * round_up(rows, patch_side); }

}  // namespace stigmo::detail

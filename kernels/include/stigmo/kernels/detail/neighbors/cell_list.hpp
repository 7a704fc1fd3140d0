// A cell list is a copy of a population as it was when the step began, sorted by place. Rules see other
// agents only through it.
//
// The world is cut into bands of rows, and the list is in order of band, then x, then ID. That order is the
// same on every layout, and so are the bits of a sum over neighbors. Each band is cut into bins along x. Bins
// only index the list, so their width may depend on the engine and changes no result. A volume is first
// cut into bands of layers, and each of those into bands of rows.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

/// A band is as high as the reach of the rules that see the population, up to this many rows. Higher bands
/// would slow down a rule that has a long reach and looks for neighbors close by.
inline constexpr int32 max_band_rows = 16;

struct alignas(8) Point {
  float x;
  float y;
};

/// An index in the list is called an entry. What a rule reads of one neighbor lies together, so that it needs
/// few addresses.
struct CellList {
  Point* points;
  float* zs;       ///< null in a plane
  uint32* states;  ///< each entry's words in a row; aligned to 16 bytes
  uint32* low_ids;
  uint32* high_ids;  ///< null unless the population has wide IDs

  uint32* starts;     ///< by bin: its first entry. The number of entries follows the last bin.
  float per_bin;      ///< 1 ÷ a bin's width
  float per_band;     ///< 1 ÷ a band's height
  int32 columns;      ///< bins in a band
  int32 inner_bands;  ///< in a volume, the bands of rows in a band of layers; in a plane 1
  int32 all_bands;    ///< along the outermost axis of the whole world
  Rows bands;         ///< those that this list covers

  constexpr int64 bins() const { return int64{columns} * inner_bands * bands.count; }
  constexpr int32 column_of(float x) const { return static_cast<int32>(x * per_bin); }
  /// The center of a row is so far from the ends of its band that rounding cannot change the result.
  constexpr int32 band_of(float y) const {
    return static_cast<int32>((static_cast<float>(static_cast<int32>(y)) + 0.5F) * per_band);
  }
  uint32 bin_of(const AgentColumns& from, uint32 slot) const {
    const float x = float_of(from.at(AgentColumns::x, slot));
    const int32 band = bands.index_of(band_of(float_of(from.at(from.outermost_column(), slot))), all_bands);
    const int32 inner = from.z_column == 0 ? 0 : band_of(float_of(from.at(AgentColumns::y, slot)));
    return (static_cast<uint32>(band) * inner_bands + inner) * columns + column_of(x);
  }
  /// With the alignment known, a GPU loads several words in one instruction.
  template <uint32 words>
  const uint32* state(uint32 entry) const {
    constexpr uint32 alignment = words % 4 == 0 ? 16 : words % 2 == 0 ? 8 : 4;
    return static_cast<const uint32*>(__builtin_assume_aligned(states + uint64{entry} * words, alignment));
  }
  uint64 id(uint32 entry) const { return low_ids[entry] | (high_ids ? uint64{high_ids[entry]} << 32 : 0); }
};

}  // namespace stigmo::detail

// Finds the entries of a cell list that lie in an area.
//
// The bins that an area touches are one range of entries in each band, or two ranges across a joined edge.
// A scan tests up to 32 entries of a range at a time, without a branch, and keeps the outcomes as bits. A
// CPU then mispredicts no branch for an agent, and the lanes of a warp run the rule's loop only for hits.
#pragma once

#include <stigmo/kernels/detail/neighbors/cell_list.hpp>

namespace stigmo::detail {

#if STIGMO_ON_GPU
inline float whole_part(float at) { return floor(at); }
#else
/// Four coordinates, which a CPU tests together.
using Floats = float __attribute__((vector_size(16), may_alias));
using Flags = int32 __attribute__((vector_size(16)));

inline Floats whole_part(Floats at) {
  return __builtin_convertvector(__builtin_convertvector(at, Flags), Floats);
}
#endif

/// The difference of two coordinates of the world, taken the shorter way round.
template <class Number>
Number folded(WorldAxis axis, Number way) {
  const Number lowered = way > axis.length / 2 ? way - axis.period : way;
  return way < axis.length / -2 ? way + axis.period : lowered;
}

/// The points at most `radius` from (x, y).
struct Disc {
  float x;
  float y;
  float radius;

  template <class Number>
  static Number measured(Number at) {
    return at;
  }
  template <class Number>
  auto holds(Number dx, Number dy) const {
    return dx * dx + dy * dy <= radius * radius;
  }
  float extent() const { return radius; }
};

/// The cells at most `radius` from cell (x, y) along either axis.
struct CellWindow {
  float x;
  float y;
  float radius;

  template <class Number>
  static Number measured(Number at) {
    return whole_part(at);
  }
  template <class Number>
  auto holds(Number dx, Number dy) const {
    return (dx * dx <= radius * radius) & (dy * dy <= radius * radius);
  }
  float extent() const { return radius + 1; }
};

/// The bins or bands that an area touches along one axis: from `first` up to `gap`, and from `resume` up to
/// `end`.
struct BinSpan {
  int32 first;
  int32 gap;
  int32 resume;
  int32 end;
  bool crosses_edge;

  template <class IndexOf>
  static BinSpan around(WorldAxis axis, float center, float extent, int32 count, const IndexOf& index_of) {
    const float padded = extent + (extent + axis.length) * 0x1p-22F;  // for the rounding of distances
    const float low = center - padded;
    const float high = center + padded;
    const bool is_below = low < 0;
    const bool is_above = high >= axis.length;
    if (axis.period == 0 || !(is_below || is_above)) {
      const int32 end = min(index_of(min(high, axis.length)) + 1, count);
      return {index_of(max(low, 0.0F)), end, end, end, false};
    }
    const int32 gap = index_of(is_above ? high - axis.length : high) + 1;
    const int32 resume = index_of(is_below ? low + axis.length : low);
    if ((is_below && is_above) || gap >= resume) return {0, count, count, count, true};
    return {0, gap, resume, count, true};
  }
};

/// `Area` is a Disc or a CellWindow.
template <class Area>
class Scan {
 public:
  static constexpr uint32 no_entry = 0xFFFFFF00;

  /// Leaves out the entry `skipped`. With a negative radius it finds nothing.
  Scan(const CellList& list, WorldAxis across, WorldAxis down, Area area, uint32 skipped)
      : list_{list},
        across_{across},
        down_{down},
        area_{area},
        skipped_{skipped},
        columns_{BinSpan::around(across, area.x, area.extent(), list.columns,
                                 [&](float x) { return list.column_of(x); })},
        bands_{BinSpan::around(down, area.y, area.extent(), list.all_bands,
                               [&](float y) { return list.band_of(y); })} {
    if (area.radius < 0) bands_ = {};
  }

  /// Tests entries until some are hits. Returns false at the end.
  bool find_hits() {
    do {
      while (next_ >= end_) {
        if (!enter_range()) return false;
      }
      first_ = next_ & ~3U;
      const uint32 count = min(end_ - first_, 32U);
      hits =
          (crosses_edge() ? test<true>(count) : test<false>(count)) & ~0U << next_ % 4 & ~0U >> (32 - count);
      if (skipped_ - first_ < 32) hits &= ~(1U << (skipped_ - first_));
      next_ = first_ + 32;
    } while (hits == 0);
    return true;
  }

  /// The entry of the lowest bit of `hits`.
  uint32 entry() const { return first_ + lowest_bit(hits); }
  const AgentColumns& agents() const { return list_.agents; }
  bool crosses_edge() const { return columns_.crosses_edge || bands_.crosses_edge; }
  WorldAxis across() const { return across_; }
  WorldAxis down() const { return down_; }

  uint32 hits = 0;

 private:
  bool enter_range() {
    if (pending_band_) {
      next_ = pending_band_[columns_.resume];
      end_ = pending_band_[columns_.end];
      pending_band_ = nullptr;
      return true;
    }
    if (bands_.first == bands_.gap) bands_.first = bands_.resume;
    if (bands_.first >= bands_.end) return false;
    const int32 band = list_.bands.index_of(bands_.first++, list_.all_bands);
    if (band >= list_.bands.count) return true;
    const uint32* const starts = list_.starts + static_cast<uint32>(band) * list_.columns;
    next_ = starts[columns_.first];
    end_ = starts[columns_.gap];
    if (columns_.resume < columns_.end) pending_band_ = starts;
    return true;
  }

  template <bool folds, class Number>
  auto is_hit(Number x, Number y) const {
    const Number dx = Area::measured(x) - area_.x;
    const Number dy = Area::measured(y) - area_.y;
    return folds ? area_.holds(folded(across_, dx), folded(down_, dy)) : area_.holds(dx, dy);
  }

  /// Tests at least `count` entries from `first_` on, four at a time. Columns are padded for that.
  template <bool folds>
  uint32 test(uint32 count) const {
#if STIGMO_ON_GPU
    const auto* xs = reinterpret_cast<const float4*>(&list_.agents.at(AgentColumns::x, first_));
    const auto* ys = reinterpret_cast<const float4*>(&list_.agents.at(AgentColumns::y, first_));
    uint32 found = 0;
    STIGMO_ROLLED
    for (uint32 done = 0; done < count; done += 4) {
      const float4 x = *xs++;
      const float4 y = *ys++;
      found |= ((is_hit<folds>(x.x, y.x) ? 1U : 0) | (is_hit<folds>(x.y, y.y) ? 2U : 0) |
                (is_hit<folds>(x.z, y.z) ? 4U : 0) | (is_hit<folds>(x.w, y.w) ? 8U : 0))
               << done;
    }
    return found;
#else
    const auto* xs = reinterpret_cast<const Floats*>(&list_.agents.at(AgentColumns::x, first_));
    const auto* ys = reinterpret_cast<const Floats*>(&list_.agents.at(AgentColumns::y, first_));
    using Bits = uint32 __attribute__((vector_size(16)));
    Bits found{};
    Bits bits{1, 2, 4, 8};
    for (uint32 done = 0; done < count; done += 4, bits <<= 4)
      found |= __builtin_convertvector(is_hit<folds>(*xs++, *ys++), Bits) & bits;
    return found[0] | found[1] | found[2] | found[3];
#endif
  }

  CellList list_;
  WorldAxis across_;
  WorldAxis down_;
  Area area_;
  uint32 skipped_;
  BinSpan columns_;
  BinSpan bands_;                         ///< `first` is the next band to enter
  const uint32* pending_band_ = nullptr;  ///< the starts of a band whose second range comes next
  uint32 first_ = 0;                      ///< the entry of bit 0 of `hits`
  uint32 next_ = 0;
  uint32 end_ = 0;
};

}  // namespace stigmo::detail

// Finds the entries of a cell list that lie in an area.
//
// The bins that an area touches are one range of entries in each band, or two ranges across a joined edge.
// A scan tests a batch of up to 32 entries of a range at a time, without a branch, and keeps the outcomes as
// bits. A CPU then mispredicts no branch for an entry, and the lanes of a warp run a rule's loop only for
// hits.
#pragma once

#include <stigmo/kernels/detail/neighbors/areas.hpp>
#include <stigmo/kernels/detail/neighbors/cell_list.hpp>

namespace stigmo::detail {

/// The bins or bands that an area touches along one axis: from `first` up to `gap`, and from `resume` up to
/// `end`.
struct BinSpan {
  int32 first;
  int32 gap;
  int32 resume;
  int32 end;
  bool crosses_edge;

  template <class IndexOf>
  static BinSpan of(Interval interval, WorldAxis axis, int32 count, const IndexOf& index_of) {
    const auto [low, high] = interval;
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

struct alignas(8) Batch {
  uint32 first;  ///< an entry
  uint32 hits;   ///< bit k: the entry `first` + k lies in the area
};

/// `Area` is a Ball or a CellWindow.
template <class Area>
class Scan {
 public:
  static constexpr uint32 no_entry = 0xFFFFFF00;

  /// Leaves out the entry `skipped`. With a negative radius it finds nothing.
  Scan(const CellList& list, const WorldAxes& axes, Area area, uint32 skipped)
      : list_{list},
        axes_{axes},
        area_{area},
        skipped_{skipped},
        columns_{BinSpan::of(area.columns(axes.across), axes.across, list.columns,
                             [&](float x) { return list.column_of(x); })},
        bands_{axes.is_volume ? bands_along(area.center.z, axes.inward, list.all_bands)
                              : bands_along(area.center.y, axes.down, list.all_bands)},
        inner_bands_{axes.is_volume ? bands_along(area.center.y, axes.down, list.inner_bands) : BinSpan{}},
        crosses_edge_{columns_.crosses_edge || bands_.crosses_edge || inner_bands_.crosses_edge},
        inner_band_{inner_bands_.end} {
    if (area.radius < 0) bands_ = {};
  }

  /// Whether any entries are left to test.
  bool has_more() {
    while (next_ >= end_) {
      if (!enter_range()) return false;
    }
    return true;
  }

  /// Tests the next batch, after has_more(). It may have no hits.
  Batch test_batch() {
    const uint32 first = next_ & ~3U;
    const uint32 count = min(end_ - first, 32U);
    uint32 hits = ~(crosses_edge_ ? misses<true>(first, count) : misses<false>(first, count));
    hits &= ~0U << next_ % 4 & ~0U >> (32 - count);
    if (skipped_ - first < 32) hits &= ~(1U << (skipped_ - first));
    next_ = first + 32;
    return {first, hits};
  }

  /// The next batch that has hits, or an empty one once the scan is done. A loop over all batches should not
  /// call this, since the lanes of a warp would wait in each call for the one that meets most empty batches.
  Batch next_with_hits() {
    while (has_more()) {
      if (const Batch batch = test_batch(); batch.hits != 0) return batch;
    }
    return {};
  }

  const CellList& list() const { return list_; }
  const Area& area() const { return area_; }
  bool crosses_edge() const { return crosses_edge_; }
  const WorldAxes& axes() const { return axes_; }
  Vector<float> position_of(uint32 entry) const {
    const Point point = list_.points[entry];
    return {point.x, point.y, axes_.is_volume ? list_.zs[entry] : 0};
  }

 private:
  BinSpan bands_along(float middle, WorldAxis axis, int32 count) const {
    return BinSpan::of(area_.around(middle, axis), axis, count, [&](float at) { return list_.band_of(at); });
  }

  /// False once there are no more ranges. The range may be empty.
  bool enter_range() {
    int32 from = columns_.resume;
    int32 to = columns_.end;
    if (!has_second_range_) {
      if (!axes_.is_volume || inner_band_ == inner_bands_.end) {
        if (bands_.first == bands_.gap) bands_.first = bands_.resume;
        if (bands_.first >= bands_.end) return false;
        band_ = list_.bands.index_of(bands_.first++, list_.all_bands);
        if (band_ >= list_.bands.count) return true;
        inner_band_ = inner_bands_.first;
      }
      first_bin_ = (axes_.is_volume ? band_ * list_.inner_bands + inner_band_ : band_) * list_.columns;
      if (++inner_band_ == inner_bands_.gap) inner_band_ = inner_bands_.resume;
      from = columns_.first;
      to = columns_.gap;
    }
    has_second_range_ = !has_second_range_ && columns_.resume < columns_.end;
    next_ = list_.starts[first_bin_ + from];
    end_ = list_.starts[first_bin_ + to];
    return true;
  }

  template <bool folds, class Number>
  Number slack(Number x, Number y, Number z) const {
    const Vector<float>& center = area_.center;
    const Vector<Number> way{Area::measured(x) - center.x, Area::measured(y) - center.y,
                             Area::measured(z) - center.z};
    return area_.slack(folds ? axes_.shorter(way) : way, axes_.is_volume);
  }

  /// A bit for each of `count` entries from `first` on. They are tested in fours, for which the list is
  /// padded.
  template <bool folds>
  uint32 misses(uint32 first, uint32 count) const {
#if STIGMO_ON_GPU
    const auto* pairs = reinterpret_cast<const float4*>(list_.points + first);
    uint32 signs = 0;
    const auto shift_in = [&](float x, float y, float z) {
      signs = __funnelshift_l(bits_of(slack<folds>(x, y, z)), signs, 1);
    };
    // From the last entry to the first, whose sign then ends up in bit 0.
    STIGMO_ROLLED
    for (auto group = static_cast<int32>((count - 1) / 4); group >= 0; --group) {
      const float4 low = pairs[2 * group];
      const float4 high = pairs[2 * group + 1];
      const float4 z = axes_.is_volume ? reinterpret_cast<const float4*>(list_.zs + first)[group] : float4{};
      shift_in(high.z, high.w, z.w);
      shift_in(high.x, high.y, z.z);
      shift_in(low.z, low.w, z.y);
      shift_in(low.x, low.y, z.x);
    }
    return signs;
#else
    const auto* pairs = reinterpret_cast<const Floats*>(list_.points + first);
    using Bits = uint32 __attribute__((vector_size(16)));
    Bits signs{};
    Bits bits{1, 2, 4, 8};
    for (uint32 done = 0; done < count; done += 4, bits <<= 4, pairs += 2) {
      const Floats x = __builtin_shufflevector(pairs[0], pairs[1], 0, 2, 4, 6);
      const Floats y = __builtin_shufflevector(pairs[0], pairs[1], 1, 3, 5, 7);
      const Floats z = axes_.is_volume ? *reinterpret_cast<const Floats*>(list_.zs + first + done) : Floats{};
      signs |= __builtin_convertvector(slack<folds>(x, y, z) < 0, Bits) & bits;
    }
    signs |= __builtin_shufflevector(signs, signs, 2, 3, 0, 1);
    return signs[0] | signs[1];
#endif
  }

  CellList list_;
  WorldAxes axes_;
  Area area_;
  uint32 skipped_;
  BinSpan columns_;
  BinSpan bands_;  ///< `first` is the next band to enter
  BinSpan inner_bands_;
  bool crosses_edge_;
  int32 inner_band_;               ///< the next one to enter
  int32 band_ = 0;                 ///< in the list
  int32 first_bin_ = 0;            ///< of the present band
  bool has_second_range_ = false;  ///< which comes next
  uint32 next_ = 0;
  uint32 end_ = 0;
};

}  // namespace stigmo::detail

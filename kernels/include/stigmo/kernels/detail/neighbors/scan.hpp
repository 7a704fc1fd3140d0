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

struct Batch {
  uint32 first;  ///< an entry
  uint32 hits;   ///< bit k: the entry `first` + k lies in the area
};

/// `Area` is a Disc or a CellWindow.
template <class Area>
class Scan {
 public:
  static constexpr uint32 no_entry = 0xFFFFFF00;

  /// Leaves out the entry `skipped`. With a negative radius it finds nothing.
  Scan(const CellList& list, FoldedAxis across, FoldedAxis down, Area area, uint32 skipped)
      : list_{list},
        across_{across},
        down_{down},
        area_{area},
        skipped_{skipped},
        columns_{BinSpan::of(area.columns(across), across, list.columns,
                             [&](float x) { return list.column_of(x); })},
        bands_{BinSpan::of(area.rows(down), down, list.all_bands, [&](float y) { return list.band_of(y); })},
        crosses_edge_{columns_.crosses_edge || bands_.crosses_edge} {
    if (area.radius >= 0) find_entries();
  }

  bool is_done() const { return next_ >= end_; }
  /// The scan must not be done. The batch may have no hits.
  Batch next_batch() {
    const uint32 first = next_ & ~3U;
    const uint32 count = min(end_ - first, 32U);
    uint32 hits = ~(crosses_edge_ ? misses<true>(first, count) : misses<false>(first, count));
    hits &= ~0U << next_ % 4 & ~0U >> (32 - count);
    if (skipped_ - first < 32) hits &= ~(1U << (skipped_ - first));
    next_ = first + 32;
    find_entries();
    return {first, hits};
  }

  const CellList& list() const { return list_; }
  bool crosses_edge() const { return crosses_edge_; }
  FoldedAxis across() const { return across_; }
  FoldedAxis down() const { return down_; }

 private:
  void find_entries() {
    while (next_ >= end_ && enter_range()) {
    }
  }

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
  Number slack(Number x, Number y) const {
    const Number dx = Area::measured(x) - area_.x;
    const Number dy = Area::measured(y) - area_.y;
    return folds ? area_.slack(across_.shorter(dx), down_.shorter(dy)) : area_.slack(dx, dy);
  }

  /// A bit for each of `count` entries from `first` on. They are tested in fours, for which columns are
  /// padded.
  template <bool folds>
  uint32 misses(uint32 first, uint32 count) const {
#if STIGMO_ON_GPU
    const auto* xs = reinterpret_cast<const float4*>(list_.xs + first);
    const auto* ys = reinterpret_cast<const float4*>(list_.ys + first);
    uint32 signs = 0;
    const auto shift_in = [&](float x, float y) {
      signs = __funnelshift_l(bits_of(slack<folds>(x, y)), signs, 1);
    };
    // From the last entry to the first, whose sign then ends up in bit 0.
    STIGMO_ROLLED
    for (auto group = static_cast<int32>((count - 1) / 4); group >= 0; --group) {
      const float4 x = xs[group];
      const float4 y = ys[group];
      shift_in(x.w, y.w);
      shift_in(x.z, y.z);
      shift_in(x.y, y.y);
      shift_in(x.x, y.x);
    }
    return signs;
#else
    const auto* xs = reinterpret_cast<const Floats*>(list_.xs + first);
    const auto* ys = reinterpret_cast<const Floats*>(list_.ys + first);
    using Bits = uint32 __attribute__((vector_size(16)));
    Bits signs{};
    Bits bits{1, 2, 4, 8};
    for (uint32 done = 0; done < count; done += 4, bits <<= 4)
      signs |= __builtin_convertvector(slack<folds>(*xs++, *ys++) < 0, Bits) & bits;
    signs |= __builtin_shufflevector(signs, signs, 2, 3, 0, 1);
    return signs[0] | signs[1];
#endif
  }

  CellList list_;
  FoldedAxis across_;
  FoldedAxis down_;
  Area area_;
  uint32 skipped_;
  BinSpan columns_;
  BinSpan bands_;  ///< `first` is the next band to enter
  bool crosses_edge_;
  const uint32* pending_band_ = nullptr;  ///< the starts of a band whose second range comes next
  uint32 next_ = 0;
  uint32 end_ = 0;
};

/// Goes through the hits of a scan one by one.
///
/// The lanes of a warp use up their batches at different times. If each scanned only when it had run out, the
/// others would wait for one of them at nearly every hit. So lanes keep a few batches in hand, and when one
/// runs out, all of them scan together.
template <class Area>
class Hits {
 public:
  explicit Hits(const Scan<Area>& scan) : scan_{scan} { top_up(); }

  bool is_done() const { return queue_[0].hits == 0; }
  uint32 entry() const { return queue_[0].first + lowest_bit(queue_[0].hits); }
  const Scan<Area>& scan() const { return scan_; }

  void advance() {
    queue_[0].hits &= queue_[0].hits - 1;
    // Without the hint, a CPU's compiler gives the scan the registers that the rule's loop needs.
    if (!STIGMO_ON_GPU && queue_[0].hits != 0) [[likely]]
      return;
    if (queue_[0].hits == 0) {
      for (int32 k = 0; k + 1 < depth; ++k) queue_[k] = queue_[k + 1];
      queue_[depth - 1].hits = 0;
    }
    if (in_any_lane(is_done() && !scan_.is_done())) top_up();
  }

 private:
  /// A disc touches three bands, so this many batches usually hold all its hits.
  static constexpr int32 depth = STIGMO_ON_GPU ? 3 : 1;

  static bool in_any_lane(bool condition) {
#if STIGMO_ON_GPU
    return __any_sync(__activemask(), condition);
#else
    return condition;
#endif
  }

  void top_up() {
    while (queue_[depth - 1].hits == 0 && !scan_.is_done()) {
      const Batch batch = scan_.next_batch();
      // A loop, since an index would move the queue out of a GPU's registers.
      for (int32 k = depth - 1; k >= 0; --k) {
        if (queue_[k].hits == 0 && (k == 0 || queue_[k - 1].hits != 0)) queue_[k] = batch;
      }
    }
  }

  Scan<Area> scan_;
  Batch queue_[depth] = {};  ///< those with hits come first
};

}  // namespace stigmo::detail

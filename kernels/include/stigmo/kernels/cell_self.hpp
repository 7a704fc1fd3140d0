#pragma once

#include <stigmo/kernels/observer.hpp>

namespace stigmo {

/// A cell, as a cell rule sees it. Walls are left out.
class CellSelf : public Observer {
 public:
  /// The cell's new value. No rule sees it in this step, and a cell that is not set keeps its old one.
  void set(const FieldRef& field, float value) {
    if (variant_.is_tile) {
      // A fused pass is discarded at any fault, so it needs no branch to tell which.
      *field.next_values_ = value;
      largest_set_ = detail::larger_size(largest_set_, value);
    } else if (abs(value) <= detail::value_limit) [[likely]] {
      field.next_values_[offset_of(place())] = value;
    } else if (require_finite(value, detail::Violation::value_not_finite, field.place_)) {
      require(false, detail::Violation::value_overflow);
    }
  }

  void count(Counter counter, int64 by = 1) {
    if (counting_.totals) counting_.totals->add(counter.index_, by, counting_.counters);
  }

 private:
  template <class>
  friend struct detail::CellRunner;
  template <class>
  friend class detail::TileRule;

  struct Counting {
    detail::ThreadCounters* totals;
    int32 counters;
  };

  CellSelf(const detail::KernelParams& params, int64 tick, Cell cell, Counting counting)
      : Observer{params, tick, static_cast<float>(cell.x) + 0.5F, static_cast<float>(cell.y) + 0.5F},
        counting_{counting} {}

  Counting counting_;
  float largest_set_ = 0;  ///< in a fused pass; NaN once a NaN is set
};

}  // namespace stigmo

// How a fused pass is checked.
//
// A fused pass neither describes faults nor tests stop conditions. It only reports whether a rule did
// anything wrong, and estimates each step's sums. If the run might have ended in one of its steps, the clock
// halts before the pass, whose inputs are still intact, and the host takes those steps again stage by stage.
#pragma once

#include <stigmo/kernels/detail/diffusion/diffusion.hpp>
#include <stigmo/kernels/detail/field/exact_sum.hpp>
#include <stigmo/kernels/detail/stages/clock.hpp>

namespace stigmo::detail {

inline constexpr int32 max_estimated_sums = 4;

/// A run goes on while the sum is above `at_most` and below `at_least`.
struct SumBounds {
  double at_most;
  double at_least;
};

/// Each tile adds its cells in float32, so that no value goes through more than 200 additions.
struct SumEstimate {
  /// As a share of the magnitude, this exceeds 200 rounding errors of 2^-24.
  static constexpr double max_error = 0x1p-16;

  ExactSum sum;
  ExactSum magnitude;  ///< the sum of the absolute values

  void add_tile(float tile_sum, float tile_magnitude) {
    sum.add_atomically(ExactSum::term_of(tile_sum));
    magnitude.add_atomically(ExactSum::term_of(tile_magnitude));
  }
  bool is_surely_within(SumBounds bounds) const {
    const double middle = sum.approximate();
    const double error = max_error * magnitude.approximate();
    return middle - error > bounds.at_most && middle + error < bounds.at_least;
  }
};

/// It is all zeros between passes.
struct PassReport {
  uint64 faults;
  SumEstimate sums[max_estimated_sums][max_steps_in_pass];
};

struct PassChecks {
  int32 steps;
  int32 sums;
  SumBounds bounds[max_estimated_sums];
};

/// Once: halts the clock for a replay if need be, and clears this strip's `own` report. `all` is the sum of
/// all strips' reports.
inline void check_pass(int64 /*once*/, Tick tick, const PassChecks& checks, const PassReport* all,
                       PassReport* own) {
  bool is_sure = all->faults == 0;
  for (int32 sum = 0; sum < checks.sums; ++sum) {
    for (int32 step = 0; step < checks.steps; ++step)
      is_sure &= all->sums[sum][step].is_surely_within(checks.bounds[sum]);
    for (int32 step = 0; step < checks.steps; ++step) own->sums[sum][step] = {};
  }
  own->faults = 0;
  if (is_sure || tick.is_halted()) return;
  tick.clock->last_offset = tick.offset;
  tick.clock->halt(halted_for_replay);
}

}  // namespace stigmo::detail

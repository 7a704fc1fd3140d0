// Tells the host what a call's kernels have found wrong with its arguments.
#pragma once

#include <stigmo/kernels/detail/field/positions.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// A verdict with a copy of the first wrong entry, which later work may overwrite before the host looks.
struct VerdictReport {
  Verdict verdict;
  float value;
  Coordinates position;
};

/// For one thread. `values` may be null.
inline void report_verdict(int64 /*thread*/, const Verdict* verdict, const PositionList& positions,
                           const float* values, VerdictReport* report) {
  report->verdict = *verdict;
  if (verdict->entries_to_end == 0) return;
  const int64 i = positions.count - verdict->entries_to_end;
  report->position = positions.coordinates(i);
  report->value = values ? values[i] : 0;
}
STIGMO_KERNEL(report_verdict);

}  // namespace stigmo::detail

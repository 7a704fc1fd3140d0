// Distances from one vector to many, summed in an order that no engine may change.
//
// A vector is cut into segments. Within one, element i goes to running sum i mod 32, and the 32 are then
// folded in halves. That is a warp's natural order, and SIMD on a CPU follows it at no cost. The segments of
// a long vector are added in order, in double precision, which keeps the sum accurate and a whole GPU busy.
#pragma once

#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/kernels/metric.hpp>

namespace stigmo::detail {

inline constexpr int32 running_sums = 32;
inline constexpr int32 segment_length = 8192;

template <Metric metric>
float add_difference(float sum, float difference) {
  return metric == Metric::euclidean ? fma(difference, difference, sum) : sum + abs(difference);
}

/// Processors produce different NaNs, so this maps all to one, whose bits order after every distance.
inline float canonical(float x) { return (bits_of(x) & 0x7FFFFFFF) > 0x7F800000 ? float_of(0x7FC00000) : x; }

inline float distance_of(float sum, Metric metric) {
  return canonical(metric == Metric::euclidean ? sqrt(sum) : sum);
}

/// Writes a result for each segment of each vector: the distance if there is one segment, and else its sum.
struct DistancePass {
  const float* query;
  const float* const* vectors;
  float* results;
  int64 count;
  int64 length;
  Metric metric;

  constexpr int64 segments() const { return divide_up(length, segment_length); }
  float result_of(float sum) const { return length <= segment_length ? distance_of(sum, metric) : sum; }

  /// Log2 of how many lanes share a segment. With fewer than 32, the other running sums are 0.
  constexpr int32 log_lanes() const {
    int32 log = 0;
    while (1 << log < min<int64>(length, running_sums)) ++log;
    return log;
  }
};

inline constexpr uint32 distance_block_threads = 256;

extern const Program<DistancePass> measure_distances;

}  // namespace stigmo::detail

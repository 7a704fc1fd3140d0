// Distances from one vector to many, summed in an order that no engine may change.
//
// A vector is cut into segments. Within one, element i goes to running sum i mod 32, and the 32 are then
// folded in halves. That is a warp's natural order, and a CPU's vectors follow it at no cost. The segments of
// a long vector are added in order, in double precision, so it keeps both its accuracy and a whole GPU busy.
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

/// Processors disagree on which NaN comes of what. This one orders after every distance when read as bits.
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

  /// How many of a warp's lanes share a segment, as a power of two. The running sums that it lacks are all 0.
  constexpr int32 log_lanes() const {
    int32 log = 0;
    while (1 << log < min<int64>(length, running_sums)) ++log;
    return log;
  }
};

inline constexpr uint32 distance_block_threads = 256;

extern const Program<DistancePass> measure_distances;

}  // namespace stigmo::detail

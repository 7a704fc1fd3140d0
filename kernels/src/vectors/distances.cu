#include <stigmo/kernels/detail/vectors/distances.hpp>

namespace stigmo::detail {

/// A warp takes a segment, or several short vectors, with a lane for each running sum. Every vector is read
/// once, four bytes a lane so that any alignment will do, with enough loads in flight to fill the bus.
template <Metric metric>
__forceinline__ void measure(const DistancePass& pass) {
  constexpr int32 loads_ahead = 8;
  const int32 lanes = 1 << pass.log_lanes();
  const int64 piece = (int64{blockIdx.x} * distance_block_threads + threadIdx.x) >> pass.log_lanes();
  const int32 lane = threadIdx.x & (lanes - 1);
  const bool has_work = piece < pass.count * pass.segments();

  float sum = 0;
  if (has_work) {
    const int64 index = pass.segments() == 1 ? piece : piece / pass.segments();
    const int64 first = (piece - index * pass.segments()) * segment_length;
    const float* const vector = pass.vectors[index] + first;
    const float* const query = pass.query + first;
    const auto length = static_cast<int32>(min<int64>(segment_length, pass.length - first));
    for (int32 at = lane; at < length; at += loads_ahead * running_sums) {
      float differences[loads_ahead];
#pragma unroll
      for (int32 i = 0; i < loads_ahead; ++i) {
        const int32 k = at + i * running_sums;
        differences[i] = (k < length ? __ldg(vector + k) : 0) - (k < length ? __ldg(query + k) : 0);
      }
#pragma unroll
      for (const float difference : differences) sum = add_difference<metric>(sum, difference);
    }
  }
  for (int32 half = lanes / 2; half > 0; half /= 2) sum += __shfl_xor_sync(~0U, sum, half);
  if (has_work && lane == 0) pass.results[piece] = pass.result_of(sum);
}

extern "C" __global__ void __launch_bounds__(distance_block_threads) distances(const DistancePass pass) {
  pass.metric == Metric::euclidean ? measure<Metric::euclidean>(pass) : measure<Metric::manhattan>(pass);
}

}  // namespace stigmo::detail

#include <stigmo/kernels/detail/vectors/distances.hpp>

namespace stigmo::detail {

extern const GpuCode distances_code;

namespace {

GpuLaunch plan_distances_on_gpu(const DistancePass& pass, const GpuLimits& /*limits*/) {
  const int64 threads = pass.count * pass.segments() << pass.log_lanes();
  return {"distances", static_cast<uint32>(divide_up(threads, distance_block_threads)),
          distance_block_threads};
}

int64 plan_distances_on_cpu(const DistancePass& pass, int32 threads) {
  const int64 worthwhile = divide_up(pass.count * round_up(pass.length, running_sums), 1 << 16);
  return min(pass.count * pass.segments(), min<int64>(worthwhile, 8 * threads));
}

/// Also prefetches `length` values of `upcoming`, an address that the processor cannot predict.
template <Metric metric>
float sum_segment(const float* vector, const float* query, int64 length, const float* upcoming) {
  float sums[running_sums]{};
  const int64 whole = length - length % running_sums;
  for (int64 at = 0; at < whole; at += running_sums) {
    __builtin_prefetch(upcoming + at, 0, 2);
    __builtin_prefetch(upcoming + at + running_sums / 2, 0, 2);
#pragma GCC unroll 4
    for (int32 i = 0; i < running_sums; ++i)
      sums[i] = add_difference<metric>(sums[i], vector[at + i] - query[at + i]);
  }
  __builtin_prefetch(upcoming + whole, 0, 2);
  for (int64 at = whole; at < length; ++at)
    sums[at - whole] = add_difference<metric>(sums[at - whole], vector[at] - query[at]);
#pragma GCC unroll 5
  for (int32 half = running_sums / 2; half > 0; half /= 2) {
    for (int32 i = 0; i < half; ++i) sums[i] += sums[i + half];
  }
  return sums[0];
}

template <Metric metric>
void measure_pieces(const DistancePass& pass, int64 first_piece, int64 end_piece) {
  const int64 segments = pass.segments();
  const int64 ahead = divide_up(1024, round_up(pass.length, 64));
  for (int64 piece = first_piece; piece < end_piece; ++piece) {
    const int64 index = segments == 1 ? piece : piece / segments;
    const int64 first = (piece - index * segments) * segment_length;
    const float* const vector = pass.vectors[index] + first;
    const float* const upcoming = segments == 1 ? pass.vectors[min(index + ahead, pass.count - 1)] : vector;
    const int64 length = min<int64>(segment_length, pass.length - first);
    pass.results[piece] = pass.result_of(sum_segment<metric>(vector, pass.query + first, length, upcoming));
  }
}

void measure_distances_on_cpu(const DistancePass& pass, int64 part, int64 parts) {
  const int64 first = pass.count * pass.segments() * part / parts;
  const int64 end = pass.count * pass.segments() * (part + 1) / parts;
  run_natively([&] {
    pass.metric == Metric::euclidean ? measure_pieces<Metric::euclidean>(pass, first, end)
                                     : measure_pieces<Metric::manhattan>(pass, first, end);
  });
}

}  // namespace

constinit const Program<DistancePass> measure_distances =
    make_program<DistancePass, plan_distances_on_gpu, plan_distances_on_cpu, measure_distances_on_cpu>(
        "distances", distances_code);

}  // namespace stigmo::detail

// The heat map of pattern matches.
//
// A thread takes eight consecutive starts and up to 256 centers of one template. It holds the starts' samples
// in registers, so a center costs a load for every eight tests, and it tallies matches before it touches a
// count. On a CPU the eight starts are one vector.
#pragma once

#include <stigmo/kernels/kernel.hpp>

// A GPU keeps an array in registers only if its loops are unrolled. GCC vectorizes a loop only if it is not.
#if STIGMO_ON_GPU
#define STIGMO_VECTOR_LOOP _Pragma("unroll")
#else
#define STIGMO_VECTOR_LOOP _Pragma("GCC unroll 4")
#endif

namespace stigmo::detail {

inline constexpr int32 heat_starts = 8;
inline constexpr int32 heat_centers = 256;

/// Some centers of one template.
struct HeatJob {
  int32 first_offset;
  int32 first_value;
  int32 length;  ///< offsets of the template, and values of each center
  int32 centers;
};

struct HeatInputs {
  const HeatJob* jobs;
  const int64* offsets;
  const float* centers;
  const float* series;
  int64 samples;
  float max_square;  ///< the largest sum of squares that is a match
};

/// Adds to `matches[i]` the centers that match at start i, whose k-th sample is `sample(k, i)`.
template <class Sample>
void count_matches(const float* centers, int32 count, int32 length, float max_square, const Sample& sample,
                   float (&matches)[heat_starts]) {
  for (int32 c = 0; c < count; ++c, centers += length) {
    float sums[heat_starts]{};
    for (int32 k = 0; k < length; ++k) {
      STIGMO_VECTOR_LOOP
      for (int32 i = 0; i < heat_starts; ++i) {
        const float difference = sample(k, i) - centers[k];
        sums[i] = fma(difference, difference, sums[i]);
      }
    }
    STIGMO_VECTOR_LOOP
    for (int32 i = 0; i < heat_starts; ++i) matches[i] += sums[i] <= max_square ? 1.0F : 0.0F;
  }
}

/// The same, from registers if the template has at most `held` offsets.
template <int32 held, class Sample>
void count_matches_quickly(const float* centers, const HeatJob& job, float max_square, const Sample& sample,
                           float (&matches)[heat_starts]) {
  if constexpr (held == 0) {
    count_matches(centers, job.centers, job.length, max_square, sample, matches);
  } else if (job.length != held) {
    count_matches_quickly<held - 1>(centers, job, max_square, sample, matches);
  } else {
    float samples[held][heat_starts];
    for (int32 k = 0; k < held; ++k) {
      for (int32 i = 0; i < heat_starts; ++i) samples[k][i] = sample(k, i);
    }
    count_matches(
        centers, job.centers, held, max_square, [&](int32 k, int32 i) { return samples[k][i]; }, matches);
  }
}

inline void add_heat(Index2 at, const HeatInputs& inputs, uint32* counts) {
  const HeatJob job = inputs.jobs[at.y];
  const int64* const offsets = inputs.offsets + job.first_offset;
  const int64 first = at.x * heat_starts;
  const auto starts = static_cast<int32>(
      max<int64>(0, min<int64>(heat_starts, inputs.samples - offsets[job.length - 1] - first)));
  if (starts == 0) return;

  float matches[heat_starts]{};  // exact, and cheaper for a GPU to count in than integers
  const auto sample = [&](int32 k, int32 i) {
    return inputs.series[first + offsets[k] + min(i, starts - 1)];
  };
  count_matches_quickly<8>(inputs.centers + job.first_value, job, inputs.max_square, sample, matches);
  STIGMO_VECTOR_LOOP
  for (int32 i = 0; i < heat_starts; ++i) {
    if (i >= starts || matches[i] == 0) continue;
    for (int32 k = 0; k < job.length; ++k)
      atomic_add(counts[first + i + offsets[k]], static_cast<uint32>(matches[i]));
  }
}
STIGMO_KERNEL(add_heat);

}  // namespace stigmo::detail

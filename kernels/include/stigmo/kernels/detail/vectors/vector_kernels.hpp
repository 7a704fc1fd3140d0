// What a VectorSet runs besides the distances themselves.
#pragma once

#include <stigmo/kernels/detail/vectors/distances.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

/// One thread per vector.
inline void join_segments(int64 i, const float* sums, int64 segments, Metric metric, float* distances) {
  double sum = 0;
  for (int64 segment = 0; segment < segments; ++segment) sum += sums[i * segments + segment];
  distances[i] = distance_of(static_cast<float>(sum), metric);
}
STIGMO_KERNEL(join_segments);

/// One thread per element, which moves 8 bytes.
inline void subtract_query(Index2 at, const float* const* vectors, const float* query,
                           Span<float, 2> differences) {
  differences[at] = canonical(vectors[at.y][at.x] - query[at.x]);
}
STIGMO_KERNEL(subtract_query);

/// Orders vectors by distance, and then by index.
inline uint64 rank_key(const float* distances, int64 i) { return uint64{bits_of(distances[i])} << 32 | i; }

/// One thread per group of consecutive vectors.
inline void least_key_of_group(int64 group, int64 groups, const float* distances, int64 count, uint64* keys) {
  uint64 least = ~0UL;
  const int64 end = count * (group + 1) / groups;
  for (int64 i = count * group / groups; i < end; ++i) least = min(least, rank_key(distances, i));
  keys[group] = least;
}
STIGMO_KERNEL(least_key_of_group);

/// One thread per vector. The keys come in no particular order.
inline void collect_keys(int64 i, const float* distances, uint64 max_key, uint64* collected, uint64* keys) {
  const uint64 key = rank_key(distances, i);
  if (key <= max_key) keys[atomic_add(*collected, 1)] = key;
}
STIGMO_KERNEL(collect_keys);

}  // namespace stigmo::detail

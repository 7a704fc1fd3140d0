// The straightforward kernels that the benchmarks race against.
#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::bench {

/// As near to nothing as a kernel can do and still show that it ran.
inline void count_launch(int64 /*i*/, int64* count) { ++*count; }
STIGMO_KERNEL(count_launch);

struct CellLinks {
  const float* neighbors[8];
};

/// Points each cell of a torus at its neighbors.
inline void link_cells(Index2 at, int32 side, Span<const float> values, Span<CellLinks> links) {
  for (int32 k = 0; k < 8; ++k) {
    const int64 x = (at.x + side + detail::neighbor_dx(k)) % side;
    const int64 y = (at.y + side + detail::neighbor_dy(k)) % side;
    links[at.y * side + at.x].neighbors[k] = &values[y * side + x];
  }
}
STIGMO_KERNEL(link_cells);

/// The first of two passes, a thread a cell. It moves 72 bytes a cell, and the second 8.
inline void step_through_links(int64 i, detail::Rates rates, Span<const float> values,
                               Span<const CellLinks> links, Span<float> next) {
  float around[8];
  for (int32 k = 0; k < 8; ++k) around[k] = *links[i].neighbors[k];
  next[i] = detail::step_cell<8>(values[i], around, rates);
}
STIGMO_KERNEL(step_through_links);

inline void copy_back(int64 i, Span<const float> next, Span<float> values) { values[i] = next[i]; }
STIGMO_KERNEL(copy_back);

/// Where one cluster's offsets and center lie in the lists of all of them.
struct PlainCluster {
  int32 first_offset;
  int32 first_value;
  int32 length;
};

/// A thread for each template and cluster, which walks the whole series.
inline void heat_of_cluster(int64 i, Span<const PlainCluster> clusters, Span<const int32> all_offsets,
                            Span<const float> centers, Span<const float> series, float error,
                            Span<uint32> counts) {
  const PlainCluster cluster = clusters[i];
  const int32* const offsets = &all_offsets[cluster.first_offset];
  const int64 starts = series.size() - offsets[cluster.length - 1];
  for (int64 start = 0; start < starts; ++start) {
    float sum = 0;
    for (int32 k = 0; k < cluster.length; ++k) {
      const float difference = series[start + offsets[k]] - centers[cluster.first_value + k];
      sum = fma(difference, difference, sum);
    }
    if (sqrt(sum) > error) continue;
    for (int32 k = 0; k < cluster.length; ++k) atomic_add(counts[start + offsets[k]], 1);
  }
}
STIGMO_KERNEL(heat_of_cluster);

}  // namespace stigmo::bench

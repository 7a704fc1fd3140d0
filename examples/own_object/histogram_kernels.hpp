#pragma once

#include <stigmo/kernels/kernel.hpp>

// Counts samples from [0, 1) into equal bins.
inline void count_samples(stigmo::int64 i, stigmo::Span<const float> samples, stigmo::Span<int> counts) {
  const auto bin = static_cast<stigmo::int64>(samples[i] * static_cast<float>(counts.size()));
  if (bin >= 0 && bin < counts.size()) stigmo::atomic_add(counts[bin], 1);
}
STIGMO_KERNEL(count_samples);

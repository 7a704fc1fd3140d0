// Distances and heat maps, written as plainly as can be and sharing no code with the kernels.
#pragma once

#include <stigmo/objects/heat_map.hpp>
#include <stigmo/objects/vector_set.hpp>

namespace stigmo::detail {

/// From `query` to each of `vectors`, which lie end to end.
std::vector<float> reference_distances(const std::vector<float>& query, const std::vector<float>& vectors,
                                       Metric metric);

std::vector<Nearby> reference_nearest(const std::vector<float>& distances, int64 k);

std::vector<uint32> reference_heat_map(const std::vector<float>& series,
                                       const std::vector<PatternTemplate>& templates, float error);

}  // namespace stigmo::detail

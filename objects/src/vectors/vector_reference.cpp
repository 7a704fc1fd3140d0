#include <algorithm>
#include <cmath>
#include <stigmo/objects/detail/vector_reference.hpp>

namespace stigmo::detail {

std::vector<float> reference_distances(const std::vector<float>& query, const std::vector<float>& vectors,
                                       Metric metric) {
  std::vector<float> distances;
  for (std::size_t start = 0; start < vectors.size(); start += query.size()) {
    double total = 0;
    for (std::size_t first = 0; first < query.size(); first += 8192) {
      float sums[32] = {};
      for (std::size_t i = first; i < min(first + 8192, query.size()); ++i) {
        const float difference = vectors[start + i] - query[i];
        float& sum = sums[i % 32];
        sum =
            metric == Metric::euclidean ? std::fma(difference, difference, sum) : sum + std::abs(difference);
      }
      for (int half = 16; half > 0; half /= 2) {
        for (int i = 0; i < half; ++i) sums[i] += sums[i + half];
      }
      total += sums[0];
    }
    const auto sum = static_cast<float>(total);
    distances.push_back(metric == Metric::euclidean ? std::sqrt(sum) : sum);
  }
  return distances;
}

std::vector<Nearby> reference_nearest(const std::vector<float>& distances, int64 k) {
  std::vector<Nearby> all(distances.size());
  for (int64 i = 0; i < std::ssize(all); ++i) all[i] = {i, distances[i]};
  std::stable_sort(all.begin(), all.end(), [](Nearby a, Nearby b) { return a.distance < b.distance; });
  all.resize(min(k, std::ssize(all)));
  return all;
}

std::vector<uint32> reference_heat_map(const std::vector<float>& series,
                                       const std::vector<PatternTemplate>& templates, float error) {
  std::vector<uint32> counts(series.size());
  for (const auto& [gaps, centers] : templates) {
    std::vector<std::size_t> offsets{0};
    for (const int64 gap : gaps) offsets.push_back(offsets.back() + gap);
    for (std::size_t start = 0; start + offsets.back() < series.size(); ++start) {
      for (std::size_t center = 0; center < centers.size(); center += offsets.size()) {
        float sum = 0;
        for (std::size_t k = 0; k < offsets.size(); ++k) {
          const float difference = series[start + offsets[k]] - centers[center + k];
          sum = std::fma(difference, difference, sum);
        }
        if (!(std::sqrt(sum) <= error)) continue;
        for (const std::size_t offset : offsets) ++counts[start + offset];
      }
    }
  }
  return counts;
}

}  // namespace stigmo::detail

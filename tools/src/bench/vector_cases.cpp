#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <stigmo/engine/launch.hpp>
#include <stigmo/objects/heat_map.hpp>
#include <stigmo/objects/vector_set.hpp>

#include "bench/bare_device.hpp"
#include "bench/baseline_kernels.hpp"
#include "bench/cases.hpp"

namespace stigmo::bench {
namespace {

bool agrees_with_doubles(float distance, const float* vector, const std::vector<float>& query,
                         Metric metric) {
  double sum = 0;
  for (std::size_t i = 0; i < query.size(); ++i) {
    const double difference = double{vector[i]} - query[i];
    sum += metric == Metric::euclidean ? difference * difference : std::abs(difference);
  }
  return std::abs(distance / (metric == Metric::euclidean ? std::sqrt(sum) : sum) - 1) < 1e-5;
}

/// Templates with every choice of four gaps up to `widest_gap`, and `centers` centers on average.
std::vector<PatternTemplate> random_templates(int64 widest_gap, int64 centers) {
  std::vector<PatternTemplate> templates(widest_gap * widest_gap * widest_gap * widest_gap);
  for (int64 i = 0; i < std::ssize(templates); ++i) {
    for (int64 rest = i; templates[i].gaps.size() < 4; rest /= widest_gap)
      templates[i].gaps.push_back(1 + rest % widest_gap);
    templates[i].centers = random_floats(5 * (centers / 2 + i % (centers + 1)), 100 + i);
  }
  return templates;
}

template <class T>
Buffer<T> uploaded(Engine& engine, const std::vector<T>& values) {
  Buffer<T> buffer{engine, values.size()};
  buffer.upload(values);
  return buffer;
}

}  // namespace

Rows distances_case(const Bench& bench) {
  Engine& engine = bench.engine();
  const int64 count = bench.count(262'144, 65'536, 40);
  const int64 length = bench.size(1024, 1024, 50);
  const int64 repeats = bench.size(20, 3, 1);
  const std::vector<float> values = random_floats(count * length, 1);
  const Buffer<float> packed = uploaded(engine, values);

  std::vector<Buffer<float>> vectors;
  vectors.reserve(count);
  for (int64 i = 0; i < count; ++i) vectors.emplace_back(engine, length);
  std::shuffle(vectors.begin(), vectors.end(), std::mt19937{1});
  VectorSet set{engine, length};
  for (int64 i = 0; i < count; ++i) {
    copy(packed.part(i * length, length), vectors[i]);
    set.add(vectors[i]);
  }

  const std::vector<float> query = random_floats(length, 2);
  const Buffer<float> query_buffer = uploaded(engine, query);
  const Buffer<float> distances{engine, count};
  const Buffer<float> half{engine, count * length / 2};
  engine.synchronize();
  const auto bare = open_bare(engine.info());
  const auto copy_as_much = [&] {
    for (int64 i = 0; i < repeats; ++i)
      bare->copy(half.pointer(), packed.pointer(), half.size() * int64{sizeof(float)});
    bare->synchronize();
  };

  Rows rows;
  const auto add = [&](const char* name, const std::function<void()>& once) -> Row& {
    const auto repeatedly = [&] {
      for (int64 i = 0; i < repeats; ++i) once();
      engine.synchronize();
    };
    const Times times = bench.race(repeatedly, copy_as_much).per(repeats);
    return rows.emplace_back(Row{fmt::format("{}, {} vectors of {}", name, count, length),
                                 bench.on_gpu() ? "device copy" : threaded("memcpy"),
                                 times,
                                 true,
                                 {{"gb_per_s", giga_rate(count * length * int64{sizeof(float)}, times.ms)}}});
  };
  std::vector<float> found;
  for (const Metric metric : {Metric::euclidean, Metric::manhattan}) {
    Row& row = add(metric == Metric::euclidean ? "Euclidean" : "Manhattan",
                   [&] { set.distances(query_buffer, distances, metric); });
    found = distances.download().get();
    for (int64 i = 0; i < count; ++i)
      row.checked &= agrees_with_doubles(found[i], &values[i * length], query, metric);
  }
  std::vector<Nearby> nearest;
  Row& row = add("nearest 10", [&] { nearest = set.nearest(query_buffer, 10, Metric::manhattan).get(); });
  std::vector<float> sorted = found;
  std::sort(sorted.begin(), sorted.end());
  for (int64 i = 0; i < 10; ++i) row.checked &= found.at(nearest.at(i).index) == sorted[i];
  return rows;
}

Rows heat_map_case(const Bench& bench) {
  Engine& engine = bench.engine();
  const std::vector<PatternTemplate> templates =
      random_templates(bench.size(7, 4, 2), bench.size(100, 50, 2));
  const Buffer<float> series = uploaded(engine, random_floats(bench.count(50'000, 5000, 60), 1));
  const float error = bench.is_small ? 0.6F : 0.15F;

  std::vector<PlainCluster> clusters;
  std::vector<int32> offsets;
  std::vector<float> centers;
  for (const auto& [gaps, values] : templates) {
    const auto length = static_cast<int32>(gaps.size() + 1);
    for (int32 at = 0; at < std::ssize(values); at += length) {
      clusters.push_back(
          {static_cast<int32>(offsets.size()), static_cast<int32>(centers.size()) + at, length});
    }
    offsets.push_back(0);
    std::partial_sum(gaps.begin(), gaps.end(), std::back_inserter(offsets));
    centers.insert(centers.end(), values.begin(), values.end());
  }

  std::vector<uint32> counts;
  std::vector<uint32> plain_counts;
  const auto plainly = [&] {
    const Buffer<uint32> result{engine, series.size()};
    launch(engine, heat_of_cluster_kernel, {std::ssize(clusters)}, uploaded(engine, clusters),
           uploaded(engine, offsets), uploaded(engine, centers), series, error, result);
    plain_counts = result.download().get();
  };
  const Times times =
      bench.race([&] { counts = heat_map(engine, series, templates, error).get(); }, plainly, 3);
  return {
      {fmt::format("{} samples, {} templates, {} centers", series.size(), templates.size(), clusters.size()),
       "a thread a cluster",
       times,
       counts == plain_counts && std::ranges::max(counts) > 0,
       {{"gtests_per_s", giga_rate(series.size() * std::ssize(clusters), times.ms)}}}};
}

}  // namespace stigmo::bench

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/kernels/detail/vectors/heat_kernels.hpp>
#include <stigmo/objects/heat_map.hpp>

#include "vectors/bind_floats.hpp"

namespace stigmo {
namespace detail {
namespace {

/// With at most this many values, no position's count can overflow.
constexpr int64 max_center_values = (int64{1} << 31) - 1;

/// The largest float whose rounded root is at most `error`, so that no root need be taken.
float largest_square_within(float error) {
  float square = min(error * error, std::numeric_limits<float>::max());
  while (sqrt(square) > error) square = std::nextafter(square, 0.0F);
  while (sqrt(std::nextafter(square, INFINITY)) <= error) square = std::nextafter(square, INFINITY);
  return square;
}

void check_template(const PatternTemplate& pattern, std::size_t index) {
  for (const int64 gap : pattern.gaps) {
    if (gap < 1)
      throw InputError{fmt::format("template {} has the gap {}, but gaps are at least 1", index, gap)};
  }
  if (pattern.centers.size() % (pattern.gaps.size() + 1) != 0) {
    throw InputError{fmt::format(
        "template {} samples {} values, but its centers have {} in all, which is no multiple of that", index,
        pattern.gaps.size() + 1, pattern.centers.size())};
  }
  refuse_non_finite(pattern.centers, fmt::format("the centers of template {}", index));
}

/// The templates that can match in a series, in flat lists.
struct HeatWork {
  HeatWork(Items<PatternTemplate> templates, int64 samples) {
    int64 values = 0;
    for (const PatternTemplate& pattern : templates) values += std::ssize(pattern.centers);
    if (values > max_center_values) {
      throw InputError{fmt::format("the centers have {} values in all, and the limit is 2^31 − 1", values)};
    }
    centers.reserve(values);
    for (std::size_t i = 0; i < templates.size(); ++i) {
      check_template(templates[i], i);
      if (!templates[i].centers.empty()) add(templates[i], samples);
    }
  }

  void add(const PatternTemplate& pattern, int64 samples) {
    const auto first_offset = static_cast<int32>(offsets.size());
    offsets.push_back(0);
    for (const int64 gap : pattern.gaps) offsets.push_back(min(offsets.back() + min(gap, samples), samples));
    if (offsets.back() >= samples) return offsets.resize(first_offset);

    const auto length = static_cast<int32>(pattern.gaps.size() + 1);
    const int64 count = std::ssize(pattern.centers) / length;
    for (int64 first = 0; first < count; first += heat_centers) {
      jobs.push_back({first_offset, static_cast<int32>(std::ssize(centers) + first * length), length,
                      static_cast<int32>(min<int64>(heat_centers, count - first))});
    }
    centers.insert(centers.end(), pattern.centers.begin(), pattern.centers.end());
  }

  std::vector<HeatJob> jobs;
  std::vector<int64> offsets;
  std::vector<float> centers;
};

/// A host list, with the device memory to which a task will upload it.
template <class T>
class SentList {
 public:
  SentList(Executor& executor, std::vector<T> items)
      : items_{std::move(items)},
        allocation_{executor, items_.size() * sizeof(T), "a heat map's templates"} {}

  int64 size() const { return std::ssize(items_); }

  const T* send(Device& device) const {
    device.write(allocation_.as<T>(), items_.data(), size());
    return allocation_.as<T>();
  }

 private:
  std::vector<T> items_;
  Allocation allocation_;
};

}  // namespace
}  // namespace detail

Future<std::vector<uint32>> heat_map(Engine& engine, const Floats& series, Items<PatternTemplate> templates,
                                     float error) {
  using namespace detail;
  if (!(error >= 0 && std::isfinite(error)))
    throw InputError{fmt::format("the error is {}, but must be finite and at least 0", error)};
  const int64 samples = series.size();
  HeatWork flat{templates, samples};
  Executor& executor = executor_of(engine);
  TaskPlan plan{.staged_bytes = flat.centers.size() * sizeof(float)};
  auto work = [samples, max_square = largest_square_within(error),
               series = bind_floats(executor, series, "the series", plan.uses),
               jobs = SentList{executor, std::move(flat.jobs)},
               offsets = SentList{executor, std::move(flat.offsets)},
               centers = SentList{executor, std::move(flat.centers)},
               heat = Allocation{executor, samples * sizeof(uint32), "a heat map"}](Device& device) {
    auto counts = result_vector<uint32>(samples);
    if (jobs.size() == 0) return counts;
    device.clear(heat.as<void>(), samples * sizeof(uint32));
    HeatInputs inputs{jobs.send(device),
                      offsets.send(device),
                      centers.send(device),
                      static_cast<const float*>(series.data()),
                      samples,
                      max_square};
    const int64 threads = divide_up(samples, heat_starts);
    const int64 jobs_at_once = max<int64>(1, (int64{1} << 32) / threads);
    for (int64 first = 0; first < jobs.size(); first += jobs_at_once) {
      const int64 count = min(jobs_at_once, jobs.size() - first);
      device.launch(add_heat_kernel, {threads, count}, inputs, heat.as<uint32>());
      inputs.jobs += count;
    }
    device.read(counts.data(), heat.as<uint32>(), samples);
    return counts;
  };
  return executor.submit(std::move(plan), std::move(work));
}

}  // namespace stigmo

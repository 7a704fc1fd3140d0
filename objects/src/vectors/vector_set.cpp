#include <fmt/format.h>

#include <algorithm>
#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/launch.hpp>
#include <stigmo/kernels/detail/vectors/vector_kernels.hpp>
#include <stigmo/objects/vector_set.hpp>

#include "vectors/bind_floats.hpp"
#include "vectors/vector_table.hpp"

namespace stigmo {
namespace detail {
namespace {

/// A query vector and a snapshot of the set's vectors, to be captured by a task.
class VectorQuery {
 public:
  VectorQuery(VectorTable& table, const Floats& query, TaskPlan& plan)
      : length_{table.length()},
        vectors_{table.snapshot(plan)},
        query_{bind_floats(table.executor(), of_length(query, length_), "the query", plan.uses)} {}

  int64 count() const { return vectors_.count; }

  template <class T>
  Allocation scratch(int64 items) const {
    return {query_.storage->executor(), items * sizeof(T), "a query of a set of vectors"};
  }

  void check_result(Extent given, Extent needed, int rank) const {
    if (given == needed) return;
    throw InputError{fmt::format("{} vectors of length {} give {} results, but the view has {}", count(),
                                 length_, describe(needed, rank), describe(given, rank))};
  }

  /// Returns a function of a device and a `float*`, which writes the distances to that address.
  auto measurement(Metric metric) const {
    if (metric != Metric::euclidean && metric != Metric::manhattan)
      throw InputError{"the metric is neither euclidean nor manhattan"};
    const int64 segments = divide_up(length_, segment_length);
    return [*this, metric, segments, sums = scratch<float>(segments > 1 ? count() * segments : 0)](
               Device& device, float* distances) {
      device.launch(measure_distances, {query(), pointers(), segments > 1 ? sums.as<float>() : distances,
                                        count(), length_, metric});
      if (segments > 1)
        device.launch(join_segments_kernel, {count()}, sums.as<float>(), segments, metric, distances);
    };
  }

  const float* query() const { return static_cast<const float*>(query_.data()); }
  const float* const* pointers() const { return vectors_.pointers.as<const float*>(); }

 private:
  static Floats of_length(const Floats& query, int64 length) {
    if (query.size() == length) return query;
    throw InputError{
        fmt::format("the query has {} values, but the set's vectors have {}", query.size(), length)};
  }

  int64 length_;
  VectorTable::Snapshot vectors_;
  BoundView query_;
};

/// Finds the k least distances, for k ≤ count, without downloading them all. They are split into groups. The
/// k-th least of the groups' minima bounds the answer, and only k groups hold anything within that bound.
class NearestSelection {
 public:
  NearestSelection(const VectorQuery& query, int64 k)
      : k_{k},
        count_{query.count()},
        groups_{min(count_, max<int64>(4 * k, 4096))},
        keys_{query.scratch<uint64>(1 + max(groups_, k * divide_up(count_, max<int64>(groups_, 1))))} {}

  std::vector<Nearby> operator()(Device& device, const float* distances) const {
    if (k_ == 0) return {};
    auto* const collected = keys_.as<uint64>();
    uint64* const keys = collected + 1;
    device.launch(least_key_of_group_kernel, {groups_}, groups_, distances, count_, keys);
    std::vector<uint64> least = least_keys(device, keys, groups_);
    if (groups_ < count_) {
      device.clear(collected, sizeof *collected);
      device.launch(collect_keys_kernel, {count_}, distances, least.back(), collected, keys);
      uint64 candidates = 0;
      device.read(&candidates, collected);
      least = least_keys(device, keys, static_cast<int64>(candidates));
    }
    std::vector<Nearby> nearest;
    nearest.reserve(k_);
    for (const uint64 key : least) nearest.push_back({static_cast<uint32>(key), float_of(key >> 32)});
    return nearest;
  }

 private:
  std::vector<uint64> least_keys(Device& device, const uint64* on_device, int64 count) const {
    std::vector<uint64> keys(count);
    device.read(keys.data(), on_device, count);
    std::nth_element(keys.begin(), keys.begin() + k_ - 1, keys.end());
    keys.resize(k_);
    std::sort(keys.begin(), keys.end());
    return keys;
  }

  int64 k_;
  int64 count_;
  int64 groups_;
  Allocation keys_;
};

VectorTable& table_in(const std::shared_ptr<VectorTable>& table) {
  if (!table) throw StateError{"this set of vectors has been moved from"};
  return *table;
}

}  // namespace
}  // namespace detail

VectorSet::VectorSet(Engine& engine, int64 length)
    : table_{std::make_shared<detail::VectorTable>(executor_of(engine), length)} {}

int64 VectorSet::length() const { return detail::table_in(table_).length(); }
int64 VectorSet::size() const { return detail::table_in(table_).size(); }
void VectorSet::clear() const { detail::table_in(table_).clear(); }

int64 VectorSet::add(const Floats& vectors) const {
  if (vectors.size() % length() != 0) {
    throw InputError{
        fmt::format("{} values are no whole number of vectors of length {}", vectors.size(), length())};
  }
  std::vector<detail::Use> uses;
  return table_->add(detail::bind_floats(table_->executor(), vectors, "the vectors", uses));
}

Future<std::vector<float>> VectorSet::distances(const Floats& query, Metric metric) const {
  detail::TaskPlan plan;
  const detail::VectorQuery bound{detail::table_in(table_), query, plan};
  auto work = [count = bound.count(), measure = bound.measurement(metric),
               results = bound.scratch<float>(bound.count())](detail::Device& device) {
    auto distances = detail::result_vector<float>(count);
    measure(device, results.as<float>());
    device.read(distances.data(), results.as<float>(), count);
    return distances;
  };
  return table_->executor().submit(std::move(plan), std::move(work));
}

Future<void> VectorSet::distances(const Floats& query, const View<float>& into, Metric metric) const {
  detail::TaskPlan plan;
  const detail::VectorQuery bound{detail::table_in(table_), query, plan};
  const detail::BoundView results{raw_view_of(into), table_->executor(), true, plan.uses};
  bound.check_result(into.extent(), {bound.count()}, 1);
  return table_->executor().submit(std::move(plan),
                                   [results, measure = bound.measurement(metric)](detail::Device& device) {
                                     measure(device, static_cast<float*>(results.data()));
                                   });
}

Future<void> VectorSet::differences(const Floats& query, const View<float, 2>& into) const {
  detail::TaskPlan plan;
  const detail::VectorQuery bound{detail::table_in(table_), query, plan};
  const detail::Binding<Span<float, 2>> results{into, table_->executor(), plan.uses};
  bound.check_result(into.extent(), {length(), bound.count()}, 2);
  return table_->executor().submit(std::move(plan), [bound, results,
                                                     extent = into.extent()](detail::Device& device) {
    device.launch(detail::subtract_query_kernel, extent, bound.pointers(), bound.query(), results.resolve());
  });
}

Future<std::vector<Nearby>> VectorSet::nearest(const Floats& query, int64 k, Metric metric) const {
  if (k < 0) throw InputError{fmt::format("cannot find the nearest {} vectors: k is at least 0", k)};
  detail::TaskPlan plan;
  const detail::VectorQuery bound{detail::table_in(table_), query, plan};
  auto work = [measure = bound.measurement(metric), results = bound.scratch<float>(bound.count()),
               select = detail::NearestSelection{bound, min(k, bound.count())}](detail::Device& device) {
    measure(device, results.as<float>());
    return select(device, results.as<float>());
  };
  return table_->executor().submit(std::move(plan), std::move(work));
}

}  // namespace stigmo

#pragma once

#include <stigmo/kernels/metric.hpp>
#include <stigmo/objects/floats.hpp>

namespace stigmo {
namespace detail {
class VectorTable;
}

struct Nearby {
  int64 index = 0;
  float distance = 0;
  bool operator==(const Nearby&) const = default;
};

/// Vectors of one length that lie anywhere in an engine's memory, with a table of pointers to them on that
/// engine. Distances have the same bits on every engine.
///
/// Copies share one set, from any thread. Calls queue their work in order, and see each vector as the work
/// queued before has left it. A wrong argument throws InputError at once and changes nothing.
///
///   stigmo::VectorSet set{engine, 128};   // or registry.create<stigmo::VectorSet>("vectors", 128)
///   for (const auto& buffer : buffers) set.add(buffer);
///   const auto best = set.nearest(query, 5).get();
class VectorSet {
 public:
  /// `length` is at least 1. A set holds up to 2^31 vectors, and 2^38 values in all.
  VectorSet(Engine& engine, int64 length);

  int64 length() const;
  int64 size() const;

  /// Adds one or more vectors that lie end to end, and returns the first one's index. A view is not copied:
  /// the set keeps its buffer's memory alive.
  int64 add(const Floats& vectors) const;
  /// Forgets every vector.
  void clear() const;

  /// The distance from `query` to each vector, in the order of adding. No result may overlap an input.
  Future<std::vector<float>> distances(const Floats& query, Metric metric = Metric::euclidean) const;
  Future<void> distances(const Floats& query, const View<float>& into,
                         Metric metric = Metric::euclidean) const;
  /// Row i of `into`, which is length() × size(), becomes vector i minus `query`.
  Future<void> differences(const Floats& query, const View<float, 2>& into) const;
  /// The `k` nearest vectors, or all if there are fewer: by distance, then by index.
  Future<std::vector<Nearby>> nearest(const Floats& query, int64 k, Metric metric = Metric::euclidean) const;

 private:
  std::shared_ptr<detail::VectorTable> table_;
};

}  // namespace stigmo

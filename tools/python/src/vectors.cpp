// Distances and heat maps.
#include "dlpack.hpp"

namespace stigmo::python {
namespace {

using MetricName = Typed<"typing.Literal['euclidean', 'manhattan']">;
using Vectors = Held<Handle<VectorSet>>;

Metric metric_of(const MetricName& name) {
  return static_cast<Metric>(keyword(name, "metric", {"euclidean", "manhattan"}));
}

int64 add_vectors(const Vectors& set, const ArrayLike& vectors) {
  const auto array = packed<float>(vectors, "vectors", {{-1, set->length()}});
  return queue_on(set.engine(), [&] { return set->add(items_of<float>(array)); });
}

Numpy<float> distances_to(const Vectors& set, const ArrayLike& query, const MetricName& name) {
  const auto array = packed<float>(query, "the query", {{set->length()}});
  const Metric metric = metric_of(name);
  return numpy_of<float>(
      ask_of(set.engine(), [&] { return set->distances(items_of<float>(array), metric); }));
}

std::pair<Numpy<int64>, Numpy<float>> nearest_to(const Vectors& set, const ArrayLike& query, int64 k,
                                                 const MetricName& name) {
  const auto array = packed<float>(query, "the query", {{set->length()}});
  const Metric metric = metric_of(name);
  std::vector<int64> indices;
  std::vector<float> distances;
  for (const Nearby& nearby :
       ask_of(set.engine(), [&] { return set->nearest(items_of<float>(array), k, metric); })) {
    indices.push_back(nearby.index);
    distances.push_back(nearby.distance);
  }
  return {numpy_of<int64>(std::move(indices)), numpy_of<float>(std::move(distances))};
}

Numpy<uint32> heat_map_of(const Session& session, const ArrayLike& series,
                          const std::vector<std::pair<ArrayLike, ArrayLike>>& templates, float error,
                          std::size_t index) {
  std::vector<PatternTemplate> patterns;
  for (const auto& [given_gaps, given_centers] : templates) {
    const auto gaps = packed<int64>(given_gaps, "a template's gaps", {{-1}});
    const auto centers = packed<float>(given_centers, "a template's centers", {{-1, std::ssize(gaps) + 1}});
    patterns.push_back(
        {{gaps.data(), gaps.data() + gaps.size()}, {centers.data(), centers.data() + centers.size()}});
  }
  const auto values = packed<float>(series, "the series", {{-1}});
  Engine& engine = session.registry.engine(index);
  return numpy_of<uint32>(
      ask_of(engine, [&] { return heat_map(engine, items_of<float>(values), patterns, error); }));
}

}  // namespace

void bind_vectors(nb::module_& module) {
  nb::class_<Vectors>(module, "VectorSet", "Vectors of one length on an engine.")
      .def(
          "__init__",
          [](Vectors* self, const SharedSession& session, int64 length, std::optional<std::size_t> engine) {
            new (self) Vectors{without_gil([&] {
                                 return session->registry.create<VectorSet>(session->placement(engine),
                                                                            "vectors", length);
                               }),
                               session};
          },
          "registry"_a, "length"_a, nb::kw_only(), "engine"_a = nb::none())
      .def_prop_ro("length", [](const Vectors& self) { return self->length(); })
      .def("__len__", [](const Vectors& self) { return self->size(); })
      .def("add", add_vectors, "vectors"_a,
           "Adds a vector or rows of them, and returns the first one's index.")
      .def("clear", [](const Vectors& self) { queue_on(self.engine(), [&] { self->clear(); }); })
      .def("distances", distances_to, "query"_a, "metric"_a = "euclidean",
           "To each vector, in the order of adding.")
      .def("nearest", nearest_to, "query"_a, "k"_a, "metric"_a = "euclidean",
           "The indices and distances of the nearest `k`.");
  module.def(
      "heat_map", heat_map_of, "registry"_a, "series"_a, "templates"_a, "error"_a, nb::kw_only(),
      "engine"_a = 0,
      "Counts the matches that sample each position. A template is a pair of gaps and rows of centers.");
}

}  // namespace stigmo::python

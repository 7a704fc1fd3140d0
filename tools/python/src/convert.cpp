#include "convert.hpp"
#include <stigmo/objects/detail/wording.hpp>

#include "waiting.hpp"

namespace stigmo::python {
namespace {

nb::str digest_text(uint64 digest) { return nb::str{"{:016x}"}.format(digest); }

nb::dict dict_of(const std::vector<CounterValue>& counters) {
  nb::dict values;
  for (const CounterValue& counter : counters) values[counter.name.c_str()] = counter.value;
  return values;
}

}  // namespace

nb::object support(const char* name) { return nb::module_::import_("stigmo._support").attr(name); }
nb::object result_type(const char* name) { return nb::module_::import_("stigmo.results").attr(name); }

Walls walls_of(const std::optional<ArrayLike>& walls, int64 depth) {
  if (!walls) return {};
  if (Path file; nb::try_cast(*walls, file))
    return without_gil([&] {
      return read_walls(file, {.depth = static_cast<int32>(std::clamp<int64>(depth, 0, INT32_MAX))});
    });
  return raster_of<uint8, bool>(*walls, "walls");
}

NeighborTable table_of(const std::optional<ArrayLike>& walls, const std::optional<NeighborTable>& table,
                       Edges edges, int64 depth) {
  if (walls && table) throw InputError{"give walls or a table, not both: a table brings its own walls"};
  return walls ? NeighborTable::walled(walls_of(walls, depth), edges) : table.value_or(NeighborTable{});
}

Rectangle rectangle_of(const Area& area) {
  if (area.size() != 4) throw nb::type_error("a part of a plane is (x, y, width, height)");
  return {area[0], area[1], area[2], area[3]};
}

Box box_of(const Area& area) {
  if (area.size() != 6) throw nb::type_error("a part of a volume is (x, y, z, width, height, depth)");
  return {area[0], area[1], area[2], area[3], area[4], area[5]};
}

std::vector<std::string> settings_of(const std::optional<nb::object>& settings) {
  return nb::cast<std::vector<std::string>>(support("settings")(settings));
}

std::size_t keyword(nb::handle given, const char* what, const std::vector<std::string>& names) {
  const std::string word = nb::bytes{nb::str{given}.attr("encode")("utf-8", "backslashreplace")}.c_str();
  const auto found = std::find(names.begin(), names.end(), word);
  if (found != names.end()) return found - names.begin();
  throw InputError{what + (": " + detail::excerpt(word)) + " is unknown" + detail::suggest(word, names)};
}

Edges edges_of(const EdgesName& name) {
  return static_cast<Edges>(keyword(name, "edges", detail::edge_names()));
}

Typed<"stigmo.results.FieldSummary"> to_python(const FieldSummary& summary) {
  return result_type("FieldSummary")(summary.sum, summary.min, summary.max, digest_text(summary.digest));
}

Typed<"stigmo.results.PopulationSummary"> to_python(const PopulationSummary& summary) {
  return result_type("PopulationSummary")(summary.count, dict_of(summary.counters),
                                          digest_text(summary.digest));
}

Typed<"stigmo.results.WorldSummary"> to_python(const WorldSummary& summary) {
  nb::dict fields;
  nb::dict populations;
  for (const auto& field : summary.fields) fields[field.name.c_str()] = to_python(field);
  for (const auto& population : summary.populations)
    populations[population.name.c_str()] = to_python(population);
  nb::dict cells;
  for (const auto& [name, counters] : summary.cell_rules) cells[name.c_str()] = dict_of(counters);
  nb::dict measures;
  for (const auto& [name, value] : summary.measures) measures[name.c_str()] = value;
  return result_type("WorldSummary")(summary.steps, summary.stopped, digest_text(summary.digest), fields,
                                     populations, cells, measures);
}

}  // namespace stigmo::python

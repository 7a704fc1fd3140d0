#include "world.hpp"

#include <stigmo/objects/detail/faces.hpp>

namespace stigmo::python {
namespace {

void make_world(HeldWorld* self, const SharedSession& session, int64 width, int64 height,
                const EdgesName& edges, uint64 seed, const std::optional<ArrayLike>& walls,
                const std::optional<NeighborTable>& table, const std::string& name,
                std::optional<std::size_t> engine, bool split, bool fine_positions, bool check, int64 depth,
                double cell_size, double dt) {
  const WorldOptions options{.width = width,
                             .height = height,
                             .edges = edges_of(edges),
                             .seed = seed,
                             .table = table_of(walls, table, edges_of(edges), depth),
                             .name = name,
                             .placement = session->placement(engine),
                             .split = split,
                             .fine_positions = fine_positions,
                             .check = check,
                             .depth = depth,
                             .cell_size = cell_size,
                             .dt = dt};
  new (self) HeldWorld{without_gil([&] { return World{session->registry, options}; }), session};
}

void stop_when(const HeldWorld& world, const std::optional<std::map<std::string, double>>& at_most,
               const std::optional<std::map<std::string, double>>& at_least) {
  const std::map<std::string, double> none;
  std::vector<StopCondition> conditions;
  for (const auto& [name, bound] : at_most.value_or(none))
    conditions.push_back({.quantity = name, .at_most = bound});
  for (const auto& [name, bound] : at_least.value_or(none))
    conditions.push_back({.quantity = name, .at_least = bound});
  queue_on(world, [&] { world.stop_when(conditions); });
}

using Diffusivity = std::optional<Typed<"numpy.typing.ArrayLike | os.PathLike[str]">>;
using BoundaryValues = std::optional<std::variant<float, std::map<std::string, float>>>;
using Wind = std::optional<std::vector<std::variant<double, std::string, Grid>>>;

std::optional<Physics> physics_of(const World& world, const Diffusivity& diffusivity,
                                  std::optional<double> decay, const BoundaryValues& boundary,
                                  const Wind& wind) {
  if (!diffusivity && !decay && !boundary && !wind) return {};
  Physics physics{.decay = decay.value_or(0)};
  if (Path file; diffusivity && nb::try_cast(*diffusivity, file)) {
    physics.diffusivity =
        without_gil([&] { return read_map(file, {world.width(), world.height(), world.depth()}); });
  } else if (diffusivity &&
             nb::cast<int>(support("numbers")(*diffusivity, "diffusivity").attr("ndim")) == 0) {
    physics.diffusivity = *packed<double>(*diffusivity, "diffusivity").data();
  } else if (diffusivity) {
    physics.diffusivity = raster_of<float>(*diffusivity, "diffusivity");
  }
  if (boundary && std::holds_alternative<float>(*boundary)) {
    physics.boundary.all = std::get<float>(*boundary);
  } else if (boundary) {
    for (const auto& [face, value] : std::get<1>(*boundary))
      detail::face_of(physics.boundary, keyword(nb::cast(face), "boundary", detail::face_names())) = value;
  }
  for (const auto& part : wind.value_or(Wind::value_type{})) {
    if (const auto* const field = std::get_if<Grid>(&part)) {
      physics.wind.emplace_back(name_in(world, *field, "the wind"));
    } else {
      part.index() == 0 ? physics.wind.emplace_back(std::get<double>(part))
                        : physics.wind.emplace_back(std::get<std::string>(part));
    }
  }
  return physics;
}

void add_source(const HeldWorld& world, const std::string& field, const ArrayLike& where, float value,
                bool holds) {
  const auto array = packed<int32>(where, "cells", {{-1, world.depth() == 0 ? 2 : 3}});
  Source source{.value = value, .holds = holds};
  if (world.depth() == 0) {
    std::ranges::copy(items_of<Cell>(array), std::back_inserter(source.cells));
  } else {
    std::ranges::copy(items_of<Cell3>(array), std::back_inserter(source.cells_3d));
  }
  queue_on(world, [&] { world.add_source(field, source); });
}

void bind_setting_up(nb::class_<HeldWorld>& type) {
  type.def(
      "add_field",
      [](const HeldWorld& self, const std::string& name, float diffusion, float evaporation, int32 neighbors,
         bool transient, const Diffusivity& diffusivity, std::optional<double> decay,
         const BoundaryValues& boundary, const Wind& wind) {
        const FieldOptions options{diffusion, evaporation, neighbors, transient,
                                   physics_of(self, diffusivity, decay, boundary, wind)};
        return Grid{{queue_on(self, [&] { return self.add_field(name, options); }), self.session}, name};
      },
      "name"_a, nb::kw_only(), "diffusion"_a = 0.0, "evaporation"_a = 0.0, "neighbors"_a = 8,
      "transient"_a = false, "diffusivity"_a = nb::none(), "decay"_a = nb::none(), "boundary"_a = nb::none(),
      "wind"_a = nb::none(),
      "Any of the last four makes the field physical, in the units of the world's cell_size and dt.");
  type.def("add_source", add_source, "field"_a, "cells"_a, "value"_a, nb::kw_only(), "holds"_a = false,
           "Adds a value to rows of (x, y) or (x, y, z) at every step, or holds them at it.");
  type.def(
      "add_cell_rule",
      [](const HeldWorld& self, const std::string& name, const RuleOrName& rule, const nb::kwargs& given) {
        const Rule code = rule_of(rule);
        Parameters parameters = parameters_of(self, given);
        const CellRuleOptions options{take_every(code, parameters)};
        queue_on(self, [&] { self.add_cell_rule(name, code, parameters, options); });
      },
      "name"_a, "rule"_a, "parameters"_a);
  type.def(
      "stop_when", stop_when, nb::kw_only(), "at_most"_a = nb::none(), "at_least"_a = nb::none(),
      "Ends runs once a quantity such as 'fields.food.sum' meets its bound, until this is called again.");
}

void bind_changes(nb::class_<HeldWorld>& type) {
  type.def(
      "set_parameters",
      [](const HeldWorld& self, const std::string& name, const nb::kwargs& given) {
        const Parameters parameters = parameters_of(self, given);
        when_idle(self, [&] { self.set_parameters(name, parameters); });
      },
      "name"_a, "parameters"_a,
      "Changes parameters of the cell rule or population of that name, for the steps from now on.");
  type.def(
      "set_walls",
      [](const HeldWorld& self, const std::optional<ArrayLike>& walls) {
        const Walls given = walls_of(walls, self.depth());
        when_idle(self, [&] { self.set_walls(given); });
      },
      "walls"_a.none(),
      "Replaces the walls, and None removes them. The values and agents in a new wall are lost.");
  type.def(
      "set_measures",
      [](const HeldWorld& self, const std::vector<std::string>& names) {
        when_idle(self, [&] { self.set_measures(names); });
      },
      "measures"_a, "Makes later summaries hold measures such as 'agents.sheep.energy.mean'.");
}

std::map<std::string, Grid> fields_of(const HeldWorld& world) {
  std::map<std::string, Grid> fields;
  for (const WorldField& field : without_gil([&] { return world.fields(); })) {
    fields.emplace(field.name(), Grid{{field, world.session}, field.name()});
  }
  return fields;
}

std::map<std::string, Agents> populations_of(const HeldWorld& world) {
  std::map<std::string, Agents> populations;
  for (const Population& population : without_gil([&] { return world.populations(); })) {
    populations.emplace(population.name(), Agents{population, world});
  }
  return populations;
}

}  // namespace

void bind_world(nb::module_& module) {
  bind_rules(module);
  bind_population(module);
  nb::class_<HeldWorld> type{module, "World", "Fields and populations that meet, and that step together."};
  type.def("__init__", make_world, "registry"_a, "width"_a = 0, "height"_a = 0, nb::kw_only(),
           "edges"_a = "torus", "seed"_a = 0, "walls"_a = nb::none(), "table"_a = nb::none(), "name"_a = "",
           "engine"_a = nb::none(), "split"_a = false, "fine_positions"_a = false, "check"_a = false,
           "depth"_a = 0, "cell_size"_a = 1.0, "dt"_a = 1.0)
      .def_prop_ro("fields", fields_of)
      .def_prop_ro("populations", populations_of)
      .def("summary", [](const HeldWorld& self) { return summary_of(self, self.session, self); });
  bind_nowait(module, type, "NowaitWorld").def("summary", [](const Nowait<HeldWorld>& self) {
    return summary_of(self, self.session, self);
  });
  type.def(
      "save_checkpoint",
      [](const HeldWorld& self, const Path& file) { when_idle(self, [&] { save_checkpoint(self, file); }); },
      "file"_a, "Whatever happens meanwhile, the file is either what it was or the whole new checkpoint.");
  type.def(
      "load_checkpoint",
      [](const HeldWorld& self, const Path& file) { when_idle(self, [&] { load_checkpoint(self, file); }); },
      "file"_a, "Takes over the state of a world that was set up like this one, on any device.");
  bind_setting_up(type);
  bind_spawn(type);
  bind_changes(type);
  bind_output(module, type);
  bind_common(type);
}

}  // namespace stigmo::python

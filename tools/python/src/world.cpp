#include <stigmo/objects/detail/faces.hpp>
#include <stigmo/objects/detail/positions.hpp>

#include "pending.hpp"

namespace stigmo::python {
namespace {

using HeldWorld = Held<World>;
/// A rule or, as in a model file, a bundled rule's name or the path of a header.
using RuleOrName = std::variant<Rule, std::string, Path>;
using Columns = Typed<"dict[str, numpy.typing.NDArray[typing.Any]]">;

/// A Population does not expose its engine, so this also holds its world.
struct Agents : Population {
  HeldWorld world;
};

Rule rule_of(const RuleOrName& rule) {
  if (const auto* given = std::get_if<Rule>(&rule)) return *given;
  const auto* text = std::get_if<std::string>(&rule);
  if (!text || text->find_first_of("./") != text->npos)
    return without_gil([&] { return Rule::from_file(text ? Path{*text} : std::get<Path>(rule)); });
  std::vector<std::string> names;
  for (const auto& [name, bundled] : bundled_rules()) names.push_back(name);
  return bundled_rules().at(names[keyword(nb::cast(*text), "rule", names)]);
}

template <class T>
std::vector<T> column_of(nb::handle values, const std::string& name) {
  const auto array = packed<T>(values, name, {{-1}});
  return {array.data(), array.data() + array.size()};
}

/// The name of a field, which must belong to `world`. `what` is the argument that gave it.
std::string name_in(const World& world, const Grid& field, const std::string& what) {
  if (field.id() != world.id() || &field.engine() != &world.engine())
    throw InputError{what + " must be a field of this world, from its add_field"};
  return field.field_name;
}

Parameters parameters_of(const World& world, const nb::kwargs& given) {
  Parameters parameters;
  for (const auto [key, item] : given) {
    const nb::object value = support("plain")(item);
    const auto name = nb::cast<std::string>(key);
    if (nb::isinstance<nb::str>(value)) {
      parameters.emplace(name, nb::cast<std::string>(value));
    } else if (nb::isinstance<Grid>(value)) {
      const Grid& field = nb::cast<const Grid&>(value);
      parameters.emplace(name, name_in(world, field, name));
    } else if (nb::isinstance<Agents>(value)) {
      const Agents& agents = nb::cast<const Agents&>(value);
      if (agents.world.id() != world.id() || &agents.world.engine() != &world.engine())
        throw InputError{name + " must be a population of this world, from its spawn"};
      parameters.emplace(name, agents.name());
    } else if (nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value)) {
      const auto elements = column_of<double>(value, name);
      for (std::size_t k = 0; k < elements.size(); ++k)
        parameters.emplace(name + '[' + std::to_string(k) + ']', elements[k]);
    } else if (nb::isinstance<nb::bool_>(value)) {
      parameters.emplace(name, nb::cast<bool>(value));
    } else if (double number = 0; nb::try_cast(value, number)) {
      parameters.emplace(name, number);
    } else {
      throw InputError{
          name +
          " must be a number, a flag, a field or its name, a population or its name, or a list for an array"};
    }
  }
  return parameters;
}

/// Takes the keyword `every` out of a rule's parameters, unless the rule has a parameter of that name.
int64 take_every(const Rule& rule, Parameters& parameters) {
  if (std::ranges::count(rule.parameters(), "every", &RuleMember::name) != 0) return 1;
  const auto given = parameters.extract("every");
  if (!given) return 1;
  const double* const steps = std::get_if<double>(&given.mapped().value);
  if (!steps || *steps != std::floor(*steps) || std::abs(*steps) > 0x1p62)
    throw InputError{"every must be a whole number of steps"};
  return static_cast<int64>(*steps);
}

Typed<"dict[str, float | str]"> defaults_of(const std::vector<RuleMember>& members) {
  nb::dict defaults;
  for (const RuleMember& member : members) {
    const nb::object number = nb::cast(member.initial);
    defaults[member.name.c_str()] = member.takes_name()                  ? nb::cast(member.initial_name)
                                    : member.type == MemberType::flag    ? nb::object{nb::bool_{number}}
                                    : member.type == MemberType::integer ? nb::object{nb::int_{number}}
                                                                         : number;
  }
  return {defaults};
}

Agents spawn(const HeldWorld& world, const std::string& name, const RuleOrName& rule, int64 count,
             const std::optional<Area>& region, const std::optional<ArrayLike>& positions,
             const std::optional<ArrayLike>& ids,
             const std::optional<std::map<std::string, ArrayLike>>& state, int64 room,
             const nb::kwargs& given) {
  SpawnOptions options{.count = count, .room = room};
  if (region && world.depth() == 0) options.region = rectangle_of(*region);
  if (region && world.depth() != 0) options.box = box_of(*region);
  if (ids) options.agents.ids = column_of<uint64>(*ids, "ids");
  if (positions) {
    const auto array = packed<double>(*positions, "positions", {{-1, world.depth() == 0 ? 2 : 3}});
    without_gil([&] { detail::set_positions(world, items_of<double>(array), options.agents); });
  }
  if (state) {
    for (const auto& [member, values] : *state)
      options.agents.state.push_back({member, column_of<double>(values, member)});
  }
  const Rule code = rule_of(rule);
  Parameters parameters = parameters_of(world, given);
  options.every = take_every(code, parameters);
  return {when_idle(world, [&] { return world.spawn(name, code, options, parameters); }), world};
}

Columns columns_of(AgentTable table, bool is_volume) {
  nb::dict columns;
  columns["id"] = numpy_of<uint64>(std::move(table.ids));
  columns["x"] = numpy_of<float>(std::move(table.x));
  columns["y"] = numpy_of<float>(std::move(table.y));
  if (is_volume) columns["z"] = numpy_of<float>(std::move(table.z));
  for (AgentColumn& column : table.state) {
    const char* type = column.type == MemberType::flag      ? "bool"
                       : column.type == MemberType::integer ? "int32"
                                                            : "float32";
    columns[column.name.c_str()] = nb::cast(numpy_of<double>(std::move(column.values))).attr("astype")(type);
  }
  return {columns};
}

void bind_rules(nb::module_& module) {
  nb::class_<Rule>(module, "Rule", "What agents or cells do, compiled from C++. It runs as native code.")
      .def_static(
          "from_file",
          [](const Path& header, const std::string& name) {
            return without_gil([&] { return Rule::from_file(header, name); });
          },
          "header"_a, "name"_a = "",
          "Compiles a header, or finds it in the cache. `name` picks among several rules.")
      .def_static(
          "from_text",
          [](const std::string& text, const std::string& name) {
            return without_gil([&] { return Rule::from_text(text, name); });
          },
          "text"_a, "name"_a = "")
      .def_prop_ro("name", &Rule::name)
      .def_prop_ro("is_cell_rule", &Rule::is_cell_rule)
      .def_prop_ro(
          "state", [](const Rule& self) { return defaults_of(self.state()); }, "With their defaults.")
      .def_prop_ro(
          "parameters", [](const Rule& self) { return defaults_of(self.parameters()); },
          "With their defaults.")
      .def_prop_ro("counters", &Rule::counters);
  module.def("bundled_rules", [] { return bundled_rules(); }, "The rules that come with Stigmo, by name.");
}

template <class Self>
void bind_population_reads(nb::class_<Self>& type) {
  type.def(
      "download",
      [](const Self& self) {
        return deliver<Columns>(self, queued(
                                          self.world.session, self.world, [&] { return self.download(); },
                                          [is_volume = self.world.depth() != 0](AgentTable table) {
                                            return columns_of(std::move(table), is_volume);
                                          }));
      },
      "The living agents in order of ID, as columns that pandas.DataFrame takes.");
  type.def("summary", [](const Self& self) { return summary_of(self, self.world.session, self.world); });
}

void bind_population(nb::module_& module) {
  nb::class_<Agents> type{module, "Population", "The agents of one rule in a world."};
  auto nowait = bind_nowait(module, type, "NowaitPopulation");
  bind_population_reads(type);
  bind_population_reads(nowait);
  type.def_prop_ro("name", [](const Agents& self) { return self.name(); })
      .def_prop_ro("rule", [](const Agents& self) { return self.rule(); })
      .def(
          "set",
          [](const Agents& self, const nb::kwargs& given) {
            const Parameters parameters = parameters_of(self.world, given);
            queue_on(self.world, [&] { self.set(parameters); });
          },
          "parameters"_a, "Changes parameters for the steps from now on.");
}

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
  type.def("spawn", spawn, "name"_a, "rule"_a, "count"_a = 0, nb::kw_only(), "region"_a = nb::none(),
           "positions"_a = nb::none(), "ids"_a = nb::none(), "state"_a = nb::none(), "room"_a = 0,
           "parameters"_a,
           "Adds `count` agents at random, or agents at `positions`. Further keywords are the rule's "
           "parameters, and `every`, with which it acts only every so many steps.");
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
  bind_common(type);
}

}  // namespace stigmo::python

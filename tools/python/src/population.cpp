// Populations: making, reading and changing their agents.
#include <stigmo/objects/detail/positions.hpp>
#include <stigmo/objects/detail/world_share.hpp>

#include "world.hpp"

namespace stigmo::python {
namespace {

using Columns = Typed<"dict[str, numpy.typing.NDArray[typing.Any]]">;
/// Rows of coordinates, or the path of a table of agents.
using Positions = std::optional<Typed<"numpy.typing.ArrayLike | os.PathLike[str]">>;
using StateColumns = std::optional<std::map<std::string, ArrayLike>>;

AgentTable agents_of(const World& world, const Rule& rule, const Positions& positions,
                     const StateColumns& state) {
  AgentTable agents;
  Path file;
  const bool is_from_file = positions && nb::try_cast(*positions, file);
  if (is_from_file) {
    agents = without_gil([&] { return world.read_agents(file, rule); });
  } else if (positions) {
    const auto array = packed<double>(*positions, "positions", {{-1, world.depth() == 0 ? 2 : 3}});
    without_gil([&] { detail::set_positions(detail::options_of(world), items_of<double>(array), agents); });
  }
  // As in a model file, these columns hold only where a table of agents has no value.
  for (const auto& [member, values] : state.value_or(StateColumns::value_type{}))
    agents.state.insert(is_from_file ? agents.state.begin() : agents.state.end(),
                        {member, column_of<double>(values, member)});
  return agents;
}

SpawnOptions spawn_options(const World& world, int64 count, const std::optional<Area>& region,
                           AgentTable agents) {
  SpawnOptions options{.count = count, .agents = std::move(agents)};
  if (region && world.depth() == 0) options.region = rectangle_of(*region);
  if (region && world.depth() != 0) options.box = box_of(*region);
  return options;
}

Agents spawn(const HeldWorld& world, const std::string& name, const RuleOrName& rule, int64 count,
             const std::optional<Area>& region, const Positions& positions,
             const std::optional<ArrayLike>& ids, const StateColumns& state, int64 room,
             const nb::kwargs& given) {
  const Rule code = rule_of(rule);
  SpawnOptions options = spawn_options(world, count, region, agents_of(world, code, positions, state));
  options.room = room;
  if (ids) options.agents.ids = column_of<uint64>(*ids, "ids");
  Parameters parameters = parameters_of(world, given);
  options.every = take_every(code, parameters);
  const double centered = take_keyword(code, parameters, "centered").value_or(0);
  if (centered != 0 && centered != 1) throw InputError{"centered must be true or false"};
  options.centered = centered != 0;
  return {when_idle(world, [&] { return world.spawn(name, code, options, parameters); }), world};
}

Numpy<uint64> add_agents(const Agents& self, int64 count, const std::optional<Area>& region,
                         const Positions& positions, const StateColumns& state, bool centered) {
  SpawnOptions options =
      spawn_options(self.world, count, region, agents_of(self.world, self.rule(), positions, state));
  options.agents.ids.clear();
  options.centered = centered;
  return numpy_of<uint64>(when_idle(self.world, [&] { return self.add(options); }));
}

void edit_agents(const Agents& self, const ArrayLike& ids, const std::optional<ArrayLike>& positions,
                 const StateColumns& state) {
  AgentTable agents =
      agents_of(self.world, self.rule(),
                positions ? Positions{support("numbers")(*positions, "positions")} : Positions{}, state);
  agents.ids = column_of<uint64>(ids, "ids");
  when_idle(self.world, [&] { self.edit(agents); });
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

}  // namespace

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
  type.def("add", add_agents, "count"_a = 0, nb::kw_only(), "region"_a = nb::none(),
           "positions"_a = nb::none(), "state"_a = nb::none(), "centered"_a = false,
           "Adds agents as `spawn` does, and returns their new IDs.");
  type.def("edit", edit_agents, "ids"_a, nb::kw_only(), "positions"_a = nb::none(), "state"_a = nb::none(),
           "Moves the agents with these IDs, or overwrites members of their state.");
  type.def(
      "remove",
      [](const Agents& self, const ArrayLike& ids) {
        const std::vector<uint64> listed = column_of<uint64>(ids, "ids");
        when_idle(self.world, [&] { self.remove(listed); });
      },
      "ids"_a);
}

void bind_spawn(nb::class_<HeldWorld>& type) {
  type.def(
      "spawn", spawn, "name"_a, "rule"_a, "count"_a = 0, nb::kw_only(), "region"_a = nb::none(),
      "positions"_a = nb::none(), "ids"_a = nb::none(), "state"_a = nb::none(), "room"_a = 0, "parameters"_a,
      "Adds `count` agents at random, or agents at `positions`, which may be the path of a CSV file. Further "
      "keywords are the rule's parameters; `every`, with which it acts only every so many steps; and "
      "`centered`, which puts agents in the centers of their cells.");
}

}  // namespace stigmo::python

// Model files, and sweeps over them.
#include <stigmo/engine/detail/log.hpp>

#include "session.hpp"

namespace stigmo::python {
namespace {

using MaybeSettings = std::optional<Settings>;
using Vary = Typed<"collections.abc.Mapping[str, collections.abc.Iterable[object]]">;
using Table = Typed<"typing.Any">;

/// Says at once what Ctrl-C waits for, since a step cannot be cut short and may be long.
template <class KeepGoing>
std::function<bool(int64)> announcing_the_wait(const KeepGoing& keep_going) {
  return [&, has_said = false](int64 progress) mutable {
    const bool goes_on = keep_going(progress);
    if (!goes_on && !std::exchange(has_said, true))
      detail::log(detail::LogLevel::warning, "interrupted; waiting for the step under way to end");
    return goes_on;
  };
}

auto run_to_end(const Model& model, const Held<World>& world, const std::optional<Path>& out,
                const std::optional<Path>& checkpoint, int64 checkpoint_every,
                const std::optional<Path>& resume) {
  return to_python(interruptibly([&](const auto& keep_going) {
    return run_model(model, world,
                     {.out = out.value_or(""),
                      .keep_going = announcing_the_wait(keep_going),
                      .checkpoint = checkpoint.value_or(""),
                      .checkpoint_every = checkpoint_every,
                      .resume = resume.value_or("")})
        .summary;
  }));
}

/// Only rank 0 has a sweep's rows, and every rank gets the table that it makes of them.
nb::object from_first_rank(detail::Network& network, const std::function<nb::object()>& make) {
  const nb::module_ json = nb::module_::import_("json");
  const auto own = detail::is_first_rank(&network) ? nb::cast<std::string>(json.attr("dumps")(make())) : "";
  return json.attr("loads")(without_gil([&] { return detail::all_gather(network, own)[0]; }));
}

Typed<"dict[str, list[typing.Any]]"> sweep_table(Session& session, const std::variant<Model, Path>& model,
                                                 const std::optional<Vary>& vary,
                                                 const std::optional<Table>& table, int64 replicates,
                                                 const std::optional<Path>& out, bool resume, bool series,
                                                 const MaybeSettings& settings) {
  using Values = std::vector<std::pair<std::string, std::vector<std::string>>>;
  std::vector<Variation> variations;
  if (Path file; table && nb::try_cast(*table, file)) {
    variations = without_gil([&] { return Variation::read_table(file); });
  } else if (table) {
    for (const auto& [key, values] : nb::cast<Values>(support("table_columns")(*table)))
      variations.push_back({key, values, true});
  }
  for (const auto& [key, values] : nb::cast<Values>(support("variations")(vary)))
    variations.push_back({key, values});
  const auto texts = settings_of(settings);
  const Sweep sweep = without_gil([&] {
    if (const Path* file = std::get_if<Path>(&model))
      return Sweep::load(*file, variations, replicates, texts);
    return Sweep{std::get<Model>(model).with_settings(texts), variations, replicates};
  });

  std::map<int64, std::vector<SweepCell>> rows;
  interruptibly([&](const auto& keep_going) {
    return run_sweep(session.registry, sweep,
                     {.out = out.value_or(""),
                      .resume = resume,
                      .series = series,
                      .on_row = [&](const SweepRow& row) { rows[row.run] = sweep.cells(row); },
                      .keep_going = announcing_the_wait(keep_going)});
  });
  const auto make_table = [&] {
    return support("sweep_table")(sweep.columns(), rows, resume ? out : std::nullopt);
  };
  detail::Network* const network = network_of(session.registry).get();
  return {network != nullptr ? from_first_rank(*network, make_table) : make_table()};
}

}  // namespace

void bind_models(nb::module_& module) {
  nb::class_<Model>(module, "Model", "A model file that has been read and checked. An immutable value.")
      .def_static(
          "load",
          [](const Path& file, const MaybeSettings& settings) {
            const auto texts = settings_of(settings);
            return without_gil([&] { return Model::load(file, texts); });
          },
          "file"_a, "settings"_a = nb::none(),
          "Settings override the file by dotted key. A model that names a rule's file runs it as code.")
      .def(
          "with_settings",
          [](const Model& self, const Settings& settings) {
            const auto texts = settings_of(settings);
            return without_gil([&] { return self.with_settings(texts); });
          },
          "settings"_a)
      .def_prop_ro("steps", &Model::steps)
      .def_prop_ro("seed", &Model::seed)
      .def(
          "instantiate",
          [](const Model& self, const SharedSession& session, std::optional<std::size_t> engine, bool split,
             bool check) {
            const InstanceOptions where{session->placement(engine), split, check};
            return Held<World>{without_gil([&] { return self.instantiate(session->registry, where); }),
                               session, self};
          },
          "registry"_a, nb::kw_only(), "engine"_a = nb::none(), "split"_a = false, "check"_a = false,
          "Makes a new world in the model's first state.")
      .def("run", run_to_end, "world"_a, nb::kw_only(), "out"_a = nb::none(), "checkpoint"_a = nb::none(),
           "checkpoint_every"_a = 0, "resume"_a = nb::none(),
           "Takes one of this model's worlds to its last step. The keywords are the command's options.");

  module.def(
      "sweep", sweep_table, "registry"_a, "model"_a, "vary"_a = nb::none(), nb::kw_only(),
      "table"_a = nb::none(), "replicates"_a = 1, "out"_a = nb::none(), "resume"_a = false,
      "series"_a = false, "settings"_a = nb::none(),
      "Runs every combination of the values on all engines. Returns the columns of runs.csv, which "
      "pandas.DataFrame takes. The model may be a file's path, and that file may leave out the varied keys. "
      "`table` has a run in each row: it is a DataFrame, a dict of columns or the path of a CSV file.");
}

}  // namespace stigmo::python

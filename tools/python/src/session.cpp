#include "session.hpp"

#include "dlpack.hpp"
#include "ranks.hpp"

namespace stigmo::python {
namespace {

Typed<"list[stigmo.results.Device]"> devices_of(const Session& session) {
  nb::list devices;
  for (std::size_t i = 0; i < session.registry.engine_count(); ++i) {
    const DeviceInfo& info = session.registry.engine(i).info();
    devices.append(result_type("Device")(info.name, info.kind == EngineKind::cuda ? "cuda" : "cpu",
                                         info.model, info.memory_bytes));
  }
  return {devices};
}

Typed<"list[stigmo.results.ObjectInfo]"> objects_of(const Session& session) {
  nb::list objects;
  for (const ObjectInfo& object : session.registry.objects()) {
    objects.append(result_type("ObjectInfo")(object.id, object.kind, object.name,
                                             session.index_of(*object.engine), object.bytes,
                                             object.busy_seconds, object.priority));
  }
  return {objects};
}

void retire(Session& session, std::size_t index) {
  Engine& engine = session.registry.engine(index);
  if (!engine.has_failed()) result_of(executor_of(engine).drain());
  without_gil([&] { session.registry.retire(engine); });
}

void make_session(Session* self, const std::optional<std::string>& devices, uint64 memory_limit,
                  const Typed<"typing.Literal['round-robin', 'least-loaded']">& placement,
                  const std::optional<Typed<"typing.Any">>& communicator) {
  const bool by_load = keyword(placement, "placement", {"round-robin", "least-loaded"}) == 1;
  const Ranks ranks = communicator ? ranks_of(*communicator) : Ranks{};
  without_gil([&] { new (self) Session{ranks, devices.value_or(""), {.memory_limit = memory_limit}}; });
  if (by_load) self->registry.set_placement(Placement::least_loaded());
}

template <auto blocking_call>
auto after_draining(Session& session) {
  session.drain();
  session.end_finished_loans();
  return without_gil([&] { return (session.registry.*blocking_call)(); });
}

}  // namespace

Session::Session(Ranks ranks, const std::string& devices, const EngineOptions& options)
    : registry{std::move(ranks), devices, options} {
  for (std::size_t i = 0; i < registry.engine_count(); ++i)
    streams_.push_back(registry.engine(i).submit([](CudaStream own) { return own; }).get());
}

void Session::lend(std::vector<nb::ndarray<nb::ro>> arrays, const Future<void>& work) {
  lent_.push_back({std::move(arrays), work});
  end_finished_loans();
}

void Session::end_finished_loans() {
  // Releasing an array may run Python code, and so other threads. It comes after the list has been changed.
  const auto finished = std::ranges::partition(lent_, [](const Lent& lent) { return !lent.work.ready(); });
  const std::vector<Lent> ended{std::move_iterator{finished.begin()}, std::move_iterator{finished.end()}};
  lent_.erase(finished.begin(), finished.end());
}

void Session::drain() const {
  for (std::size_t i = 0; i < registry.engine_count(); ++i) {
    if (registry.engine(i).has_failed()) continue;
    const Future<void> end = executor_of(registry.engine(i)).drain();
    wait_until([&](auto limit) { return end.wait_for(limit); });
  }
}

void Session::stop() {
  registry.cancel_all();
  exchanges_.clear();
  without_gil([&] { registry.stop(); });
  end_finished_loans();
}

int64 finish(const Run& run) try { return result_of(run); } catch (const nb::python_error&) {
  run.cancel();
  throw;
}

void bind_registry(nb::module_& module) {
  module.def("call_on_gpu", call_on_gpu, "ordinal"_a, "function"_a, "For the package's own use.");
  nb::class_<Session>(module, "Registry", "Owns the engines, and deals grids and worlds across them.")
      .def("__init__", make_session, "devices"_a = nb::none(), nb::kw_only(), "memory_limit"_a = 0,
           "placement"_a = "round-robin", "ranks"_a = nb::none(),
           "`devices` is a list such as 'cuda:0,cpu'; by default STIGMO_DEVICES, or else every GPU, or else "
           "the CPU. `memory_limit` is in bytes an engine. With `ranks`, a communicator of mpi4py, split "
           "objects and sweeps span the engines of all its ranks.")
      .def_prop_ro("rank", [](const Session& self) { return self.registry.rank(); })
      .def_prop_ro("rank_count", [](const Session& self) { return self.registry.rank_count(); })
      .def("__enter__", [](const SharedSession& self) { return self; })
      .def("__exit__", [](Session& self, const nb::args& /*exception*/) { self.stop(); })
      .def_prop_ro("devices", devices_of, "One for each engine.")
      .def_prop_ro(
          "fallback_reason", [](const Session& self) { return self.registry.fallback_reason(); },
          "Why 'auto' chose the CPU, if it did.")
      .def_prop_ro("object_count", [](const Session& self) { return self.registry.object_count(); })
      .def("objects", objects_of, "The live objects, with their engines, bytes and busy time.")
      .def("rebalance", after_draining<&Registry::rebalance>,
           "Waits for all queued work, then moves objects by their measured cost. Returns how many moved.")
      .def("retire", retire, "engine"_a,
           "Moves the objects of the engine with that index away, and gives it no more.")
      .def(
          "cancel_all", [](Session& self) { self.registry.cancel_all(); }, "Cancels every run so far.")
      .def("synchronize_all", after_draining<&Registry::synchronize_all>,
           "Waits for all queued work, and raises errors that nothing else has.")
      .def("free_all", after_draining<&Registry::free_all>,
           "Synchronizes, then frees every object. Using one raises StateError from then on.")
      .def("stop", &Session::stop, "Cancels the runs, frees everything and ends the engines.");

  nb::class_<Run>(module, "Run", "Steps that are queued or under way. Dropping it does not cancel them.")
      .def_prop_ro("ready", &Run::ready)
      .def_prop_ro("steps_done", &Run::steps_done)
      .def("cancel", &Run::cancel, "Ends it soon, between two steps.")
      .def("wait", finish, "Returns the steps taken. Ctrl-C cancels it.")
      .def(
          "__await__",
          [](const nb::pointer_and_handle<Run>& self) {
            return Typed<"collections.abc.Generator[typing.Any, None, int]">{
                nb::module_::import_("stigmo.futures").attr("_steps_of")(self.h).attr("__await__")()};
          },
          "Gives the steps taken. Cancelling the task that awaits a run cancels the run.");
}

}  // namespace stigmo::python

#pragma once

#include "waiting.hpp"

namespace stigmo::python {

/// Python's Registry. It cancels its runs when it stops. Their results could no longer be
/// read, and otherwise Ctrl-C could not leave a `with` block until they ended. The GIL guards this class.
class Session {
  struct Lent {
    std::vector<nb::ndarray<nb::ro>> arrays;
    Future<void> work;
  };
  std::vector<Lent> lent_;  // before the registry, so that the arrays outlive its work

 public:
  Session(Ranks ranks, const std::string& devices, const EngineOptions& options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { registry.cancel_all(); }

  /// On the engine with that index, or else as the registry places objects.
  Placement placement(std::optional<std::size_t> engine) const {
    return engine ? Placement::on(registry.engine(*engine)) : Placement{};
  }
  std::size_t index_of(const Engine& engine) const { return directory_of(registry).index_of(engine); }

  /// Waits for all that is queued, and leaves its errors unread.
  void drain() const;
  void stop();

  /// Keeps a GPU's exchange engine from being started anew for every array.
  void retain(const std::shared_ptr<Engine>& exchange) { exchanges_[exchange->info().ordinal] = exchange; }

  /// The stream on which a CUDA engine of this registry launches kernels.
  CudaStream stream_of(const Engine& engine) const { return streams_[index_of(engine)]; }
  /// Keeps other libraries' arrays until `work` has finished. Releasing an array takes the GIL, so an
  /// engine's threads cannot do it.
  void lend(std::vector<nb::ndarray<nb::ro>> arrays, const Future<void>& work);
  void end_finished_loans();

  Registry registry;

 private:
  std::vector<CudaStream> streams_;
  std::map<int32, std::shared_ptr<Engine>> exchanges_;
};

using SharedSession = std::shared_ptr<Session>;

/// One of the library's handles, which in Python keeps its registry alive.
template <class Handle>
struct Held : Handle {
  SharedSession session;
};

template <>
struct Held<World> : World {
  SharedSession session;
  std::optional<Model> model{};  ///< that made the world, if any did
};

struct Grid : Held<PheromoneGrid> {
  std::string field_name{};  ///< in its world, if it has one
};

/// Waits for a run's steps. An interruption cancels it.
int64 finish(const Run& run);

/// Queues steps of a grid or a world.
template <class Stepped>
Run start(const Stepped& stepped, int64 steps) {
  return queue_on(stepped, [&] { return stepped.run(steps); });
}

/// Binds the members that grids and worlds have in common.
template <class Stepped>
void bind_common(nb::class_<Stepped>& type) {
  type.def_prop_ro("id", [](const Stepped& self) { return self.id(); });
  type.def_prop_ro("width", [](const Stepped& self) { return self.width(); });
  type.def_prop_ro("height", [](const Stepped& self) { return self.height(); });
  type.def_prop_ro("depth", [](const Stepped& self) { return self.depth(); }, "0 for a plane.");
  type.def_prop_ro("is_split", [](const Stepped& self) { return self.is_split(); });
  type.def_prop_ro("device", [](const Stepped& self) { return self.engine().name(); });
  type.def_prop_ro(
      "engine", [](const Stepped& self) { return self.session->index_of(self.engine()); },
      "Its index among the registry's devices.");
  type.def(
      "move_to",
      [](const Stepped& self, std::size_t engine) {
        when_idle(self, [&] { self.move_to(self.session->registry.engine(engine)); });
      },
      "engine"_a, "Takes it to the engine with that index.");
  type.def(
      "set_priority", [](const Stepped& self, int32 priority) { self.set_priority(priority); }, "priority"_a,
      "From -4 to 4, and 0 at first. Each level doubles its share of an engine that others use too.");
  type.def("step", [](const Stepped& self) { start(self, 1); }, "Queues one step.");
  type.def(
      "run", [](const Stepped& self, int64 steps) { return finish(start(self, steps)); }, "steps"_a,
      "Takes steps, and returns how many. Ctrl-C ends it between two of them.");
  type.def(
      "start", [](const Stepped& self, int64 steps) { return start(self, steps); }, "steps"_a,
      "Queues steps, and returns at once.");
}

void bind_registry(nb::module_& module);
void bind_pending(nb::module_& module);
void bind_maps(nb::module_& module);
void bind_grid(nb::module_& module);
void bind_world(nb::module_& module);
void bind_models(nb::module_& module);
void bind_live_view(nb::module_& module);
void bind_vectors(nb::module_& module);

}  // namespace stigmo::python

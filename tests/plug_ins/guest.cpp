// The plug-in that uses the other one's registry.
#include "guest_kernels.hpp"
#include "plug_in.hpp"

PLUG_IN_FUNCTION void visit(void* owners_registry) {
  auto& registry = *static_cast<stigmo::Registry*>(owners_registry);
  const stigmo::PheromoneGrid grid{registry, {.width = 4, .height = 4, .name = "guests_grid"}};
  stigmo::Engine& engine = grid.engine();
  require(grid.id() == 2 && &engine == &registry.engine(1), "the guest's grid is next in turn");

  const stigmo::Buffer<int, 3> box{engine, {5, 3, 2}};
  const stigmo::Buffer<stigmo::int64> strides{engine, 2};
  stigmo::launch(engine, note_strides_kernel, {1}, box.part({1, 1, 0}, {2, 2, 2}), strides);
  require(strides.download().get() == std::vector<stigmo::int64>{5, 15}, "the guest's own kernel ran");

  // A second copy of Stigmo would not know that this is an engine's thread.
  const auto waits = engine.submit([&] {
    try {
      registry.engine(0).synchronize();
      return true;
    } catch (const stigmo::StateError&) {
      return false;
    }
  });
  require(!waits.get(), "a task is refused a wait, with an error that the guest can catch by its type");
}

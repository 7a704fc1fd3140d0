// The conformance suite runs on the engines that STIGMO_DEVICES names: the CPU, real GPUs or simulated ones.
#pragma once

#include <future>
#include <numeric>
#include <stigmo/objects/detail/reference.hpp>
#include <stigmo/objects/pheromone_grid.hpp>

#include "support/scratch.hpp"

namespace stigmo::test {

inline constexpr Edges all_edges[] = {Edges::torus, Edges::box, Edges::wrap_x, Edges::wrap_y};

/// 1, 2, 3...
inline std::vector<float> ramp(int count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 1.0F);
  return values;
}

class Conformance : public testing::Test {
 protected:
  bool is_on_gpu() const { return engine.info().kind == EngineKind::cuda; }
  /// The simulated driver interprets every instruction, so it gets smaller sizes.
  bool is_simulated() const { return engine.info().model.find("imulated") != std::string::npos; }

  /// A grid in the state of `reference`.
  PheromoneGrid grid_like(const detail::ReferenceGrid& reference) {
    const bool has_walls = !reference.walls.cells.empty();
    PheromoneGrid grid{
        registry,
        {reference.values.width, reference.values.height, reference.diffusion, reference.evaporation,
         reference.edges, reference.neighbors,
         has_walls ? NeighborTable::walled(reference.walls, reference.edges) : NeighborTable{}}};
    grid.upload(reference.values.cells);
    return grid;
  }

  Registry registry;
  Engine& engine = registry.engine();
};

/// Holds an engine's thread until it is opened or destroyed, so that what is queued meanwhile stays queued.
class Gate {
 public:
  explicit Gate(Engine& engine) {
    engine.submit([opened = promise_.get_future()] { opened.wait(); });
  }
  void open() { promise_.set_value(); }

 private:
  std::promise<void> promise_;
};

/// Matches a callable that throws an `E` whose message holds every part.
template <class E, class... Parts>
auto Fails(const Parts&... parts) {
  return testing::ThrowsMessage<E>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace stigmo::test

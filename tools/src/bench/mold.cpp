#include "bench/mold.hpp"

#include <fmt/format.h>

#include <stigmo/config/rules/physarum.hpp>
#include <stigmo/objects/detail/reference.hpp>

namespace stigmo::bench {

std::vector<Mold> Mold::harder_kinds() const {
  const auto side = static_cast<int32>(options.width);
  const NeighborTable walled = NeighborTable::walled(detail::random_walls(side, side, 0.1F, 2), Edges::torus);
  return {{"box", {.width = side, .height = side, .edges = Edges::box}},
          on_torus(side - 1),
          {"10% walls", {.width = side, .height = side, .table = walled}},
          {"exclusive", options, true}};
}

std::string Mold::describe() const { return fmt::format("{}x{} {}", options.width, options.height, name); }

World Mold::make(Registry& registry, uint64 seed) const {
  WorldOptions seeded = options;
  seeded.seed = seed;
  const World world{registry, seeded};
  world.spawn<rules::Physarum>("mold", agents(),
                               {.trail = world.add_field("trail", mold_trail), .exclusive = is_exclusive});
  return world;
}

}  // namespace stigmo::bench

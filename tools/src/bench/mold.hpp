// The world that the Physarum cases run, and its harder variants.
#pragma once

#include <stigmo/objects/world.hpp>

namespace stigmo::bench {

inline constexpr FieldOptions mold_trail{.diffusion = 8 / 9.0F, .evaporation = 0.1F};

/// A square with an agent of the bundled rule for every fourth cell.
struct Mold {
  std::string name;
  WorldOptions options;
  bool is_exclusive = false;

  static Mold on_torus(int64 side) { return {"torus", {.width = side, .height = side}}; }
  /// The same as a box, with an odd width, among walls, and with one agent a cell.
  std::vector<Mold> harder_kinds() const;

  int64 agents() const { return options.width * options.height / 4; }
  std::string describe() const;
  World make(Registry& registry, uint64 seed) const;
};

}  // namespace stigmo::bench

#include "world/positions.hpp"

#include <cmath>
#include <stigmo/objects/detail/positions.hpp>

#include "field/arguments.hpp"
#include "step/world_state.hpp"

namespace stigmo::detail {
namespace {

struct Coordinate {
  float value;
  double remainder;
};

/// A coordinate beyond a closed edge stays beyond it, and is refused when the agents are checked.
Coordinate coordinate_of(double at, int32 length, bool wraps) {
  const std::optional<int32> cell = locate_on_axis(at, length, wraps);
  if (!cell) return {static_cast<float>(at < 0 ? std::min(at, -0x1p-149) : at), 0};
  const double fraction = at - std::floor(at);
  const float value = coordinate_in(*cell, fraction);
  return {value, *cell + fraction - value};
}

}  // namespace

float coordinate_in(int32 cell, double fraction) {
  return std::min(static_cast<float>(cell + fraction), float_of(bits_of(static_cast<float>(cell + 1)) - 1));
}

void wrap_positions(const WorldPlan& plan, AgentTable& agents) {
  const CellSpace space = plan.domain.shape.space();
  for (int32 axis = 0; std::vector<float> * column : {&agents.x, &agents.y, &agents.z}) {
    for (float& at : *column) at = coordinate_of(at, space.length(axis), space.wraps(axis)).value;
    ++axis;
  }
}

void set_positions(const WorldOptions& world, std::span<const double> coordinates, AgentTable& agents) {
  const CellSpace space = checked_shape(world).space();
  const int32 axes = space.layers.is_volume() ? 3 : 2;
  std::vector<float>* const columns[] = {&agents.x, &agents.y, &agents.z};
  AgentColumn remainders[] = {{remainder_names[0]}, {remainder_names[1]}, {remainder_names[2]}};
  for (int32 axis = 0; const double at : coordinates) {
    const Coordinate coordinate = coordinate_of(at, space.length(axis), space.wraps(axis));
    columns[axis]->push_back(coordinate.value);
    if (world.fine_positions) remainders[axis].values.push_back(coordinate.remainder);
    axis = (axis + 1) % axes;
  }
  // The remainder columns come first, so that any which the caller gives overwrite them.
  if (!remainders[0].values.empty()) agents.state.insert(agents.state.begin(), remainders, remainders + axes);
}

}  // namespace stigmo::detail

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
  const Lattice lattice = plan.domain.lattice();
  for (float& x : agents.x) x = coordinate_of(x, lattice.width, lattice.wraps_x()).value;
  for (float& y : agents.y) y = coordinate_of(y, lattice.height, lattice.wraps_y()).value;
}

void set_positions(const World& world, Items<Position> positions, AgentTable& agents) {
  const auto plan = state_of(world)->plan();
  const Lattice lattice = plan->domain.lattice();
  AgentColumn remainders[] = {{remainder_names[0]}, {remainder_names[1]}};
  for (const Position position : positions) {
    const Coordinate x = coordinate_of(position.x, lattice.width, lattice.wraps_x());
    const Coordinate y = coordinate_of(position.y, lattice.height, lattice.wraps_y());
    agents.x.push_back(x.value);
    agents.y.push_back(y.value);
    if (!plan->options.fine_positions) continue;
    remainders[0].values.push_back(x.remainder);
    remainders[1].values.push_back(y.remainder);
  }
  // The remainder columns come first, so that any which the caller gives overwrite them.
  if (!remainders[0].values.empty())
    agents.state.insert(agents.state.begin(), std::begin(remainders), std::end(remainders));
}

}  // namespace stigmo::detail

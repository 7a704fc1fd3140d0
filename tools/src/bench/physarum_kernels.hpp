// Physarum without exclusion on a torus, as one would first write it: agents in the order of their IDs, an
// atomic for each deposit, and a pass each to add the deposits and to diffuse. It shares only arithmetic with
// a World, and gives the same bits.
#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/kernel.hpp>
#include <stigmo/kernels/math.hpp>

namespace stigmo::bench {

struct PlainAgents {
  float* x;
  float* y;
  float* heading;
};

struct PlainMold {
  int32 side;
  PlainAgents agents;
  float* trail;
  float* next_trail;
  int32* deposits;

  float wrapped(float at) const {
    const auto length = static_cast<float>(side);
    const float raised = at < 0 ? at + length : at;
    return raised >= length ? raised - length : raised;
  }
  int64 cell(float x, float y) const { return int64{static_cast<int32>(y)} * side + static_cast<int32>(x); }
};

/// `coins` is the step's stream of random numbers.
inline void move_plain_agent(int64 i, const PlainMold& mold, uint64 coins) {
  const float x = mold.agents.x[i];
  const float y = mold.agents.y[i];
  float heading = mold.agents.heading[i];
  const auto sense = [&](float angle) {
    const Direction way = direction_of(angle);
    return mold.trail[mold.cell(mold.wrapped(x + 9 * way.x), mold.wrapped(y + 9 * way.y))];
  };
  const float ahead = sense(heading);
  const bool left = sense(heading - 45) > ahead;
  const bool right = sense(heading + 45) > ahead;
  if (left || right) heading += right && (!left || detail::derive(coins, i) >> 63 == 0) ? 45 : -45;
  mold.agents.heading[i] = heading = wrap_degrees(heading);
  const Direction way = direction_of(heading);
  mold.agents.x[i] = mold.wrapped(x + way.x);
  mold.agents.y[i] = mold.wrapped(y + way.y);
  atomic_add(mold.deposits[mold.cell(mold.agents.x[i], mold.agents.y[i])], 5);
}
STIGMO_KERNEL(move_plain_agent);

inline void add_plain_deposit(int64 cell, const PlainMold& mold) {
  mold.trail[cell] += static_cast<float>(mold.deposits[cell]);
  mold.deposits[cell] = 0;
}
STIGMO_KERNEL(add_plain_deposit);

inline void diffuse_plain_trail(Index2 at, const PlainMold& mold, detail::Rates rates) {
  const detail::Lattice lattice{mold.side, mold.side, mold.side, Edges::torus, 8, nullptr};
  const Cell cell{static_cast<int32>(at.x), static_cast<int32>(at.y)};
  float around[8];
  for (int32 k = 0; k < 8; ++k) around[k] = mold.trail[lattice.offset(lattice.neighbor(cell, k))];
  mold.next_trail[lattice.offset(cell)] =
      detail::step_cell<8>(mold.trail[lattice.offset(cell)], around, rates);
}
STIGMO_KERNEL(diffuse_plain_trail);

}  // namespace stigmo::bench

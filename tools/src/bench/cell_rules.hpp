// Cell rules as a user would write them, to be timed beside the bundled one.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::bench {

/// Conway's Game of Life, which reads its neighbors.
struct Life {
  struct Env {
    FieldRef alive;
  };

  void step(CellSelf& here, const Env& env) const {
    float count = 0;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx)
        count += here.sense_at(env.alive, static_cast<float>(dx), static_cast<float>(dy));
    }
    here.set(env.alive, count == 3 || (count == 4 && here.sense(env.alive) == 1) ? 1 : 0);
  }
};
STIGMO_CELL_RULE(Life, env(alive), reach(1));

/// Ricker's growth with noise, which takes far more arithmetic than memory.
struct NoisyGrowth {
  struct Env {
    FieldRef density;
  };

  void step(CellSelf& here, const Env& env) const {
    const float density = here.sense(env.density);
    here.set(env.density, density * exp(here.uniform("rate", 0, 2) * (1 - density)));
  }
};
STIGMO_CELL_RULE(NoisyGrowth, env(density));

}  // namespace stigmo::bench

#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// The reaction u + 2v → 3v in a fed tank (Gray and Scott, 1984). The fields' own diffusion does the rest.
struct GrayScott {
  struct Env {
    FieldRef u;
    FieldRef v;
    float feed = 0.037F;
    float kill = 0.06F;
  };

  void step(CellSelf& here, const Env& env) const {
    const float u = here.sense(env.u);
    const float v = here.sense(env.v);
    const float reacted = u * v * v;
    here.set(env.u, u - reacted + env.feed * (1 - u));
    here.set(env.v, v + reacted - (env.feed + env.kill) * v);
  }
};
STIGMO_CELL_RULE(GrayScott, env(u, v, feed, kill));

}  // namespace stigmo::rules

#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A male moth that seeks a calling female. While it smells her, it surges upwind, and a little toward the
/// side that smells stronger. Once it has lost the odor, it casts across the wind, in sweeps that grow longer
/// until it finds the plume again. It lands where the odor is as strong as at the source. Speeds and times
/// are in the world's units.
struct Moth {
  float lost_for;  ///< the time since it last smelled the odor
  float side;      ///< 1 or −1: to which side it casts first
  bool has_landed;

  struct Env {
    ConstFieldRef odor;
    FieldRef tracks;
    float upwind = 180;  ///< a heading
    float speed = 0.5F;
    float threshold = 0.5F;
    float landing = 95;
    float first_cast = 0.3F;  ///< how long it lasts; the n-th lasts 2n − 1 times as long
    float steer = 5;          ///< by how much it turns from upwind in a surge
    int reach = 1;            ///< the cells that it flies in a step, rounded up
    Counter landings;
  };

  void start(const Self& me, const Env& /*env*/) { side = me.chance("side", 0.5F) ? 1 : -1; }

  void step(Self& me, const Env& env) {
    if (has_landed) return;
    const float odor = me.sense(env.odor);
    has_landed = odor >= env.landing;
    if (has_landed) return me.count(env.landings);

    lost_for = odor >= env.threshold ? 0 : lost_for + me.interval();
    float heading = env.upwind + me.normal("wobble", 0, 20);
    if (lost_for > 0) {
      heading += static_cast<int>(sqrt(lost_for / env.first_cast)) % 2 == 0 ? 90 * side : -90 * side;
    } else {
      const bool is_left = me.sense(env.odor, env.upwind - 90, 1) > me.sense(env.odor, env.upwind + 90, 1);
      heading += is_left ? -env.steer : env.steer;
    }
    me.move(heading, env.speed * me.interval() / me.cell_size());
    me.deposit(env.tracks, 1);
  }
};
STIGMO_AGENT(Moth, state(lost_for, side, has_landed),
             env(odor, tracks, upwind, speed, threshold, landing, first_cast, steer, reach, landings),
             reach(reach));

}  // namespace stigmo::rules

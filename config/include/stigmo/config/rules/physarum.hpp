#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A particle of slime mold, after Jones (2010), "Characteristics of pattern formation and evolution in
/// approximations of Physarum transport networks". It turns toward the trail that it and the others lay.
struct Physarum {
  float heading;

  struct Env {
    FieldRef trail;
    float sensor_angle = 45;
    float sensor_distance = 9;
    float turn_angle = 45;
    float deposit = 5;
    bool exclusive = false;  ///< one agent a cell
  };

  void start(const Self& me, const Env& /*env*/) { heading = me.uniform("heading", 0, 360); }

  void step(Self& me, const Env& env) {
    const float left = me.sense(env.trail, heading - env.sensor_angle, env.sensor_distance);
    const float ahead = me.sense(env.trail, heading, env.sensor_distance);
    const float right = me.sense(env.trail, heading + env.sensor_angle, env.sensor_distance);
    int turn = int{right > ahead} - int{left > ahead};
    if (min(left, right) > ahead) turn = me.chance("side", 0.5F) ? 1 : -1;
    heading = wrap_degrees(heading + static_cast<float>(turn) * env.turn_angle);
    if (env.exclusive) {
      me.claim(heading, 1);
    } else {
      advance(me, env, true);
    }
  }

  void settle(Self& me, const Env& env) { advance(me, env, me.won_claim()); }

  void advance(Self& me, const Env& env, bool is_free) {
    if (is_free && me.move(heading, 1)) {
      me.deposit(env.trail, env.deposit);
    } else {
      heading = me.uniform("heading", 0, 360);
    }
  }
};
STIGMO_AGENT(Physarum, state(heading),
             env(trail, sensor_angle, sensor_distance, turn_angle, deposit, exclusive),
             reach(max(abs(sensor_distance), 1.0F)), max_move(1), claims(exclusive));

}  // namespace stigmo::rules

#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// An ant that carries food to the cell in which it started, and marks the way for the others.
struct Ant {
  float heading;
  bool has_food;
  float nest_x;
  float nest_y;

  struct Env {
    StockRef food;
    FieldRef trail;
    float deposit = 60;
    float faintest = 0.05F;  ///< it follows a trail from this strength
    float strongest = 2;     ///< up to this one
    float wiggle = 40;
    float nest_radius = 5;
    int departures = 1;  ///< ants that leave the nest each step
    Counter picked_up;
    Counter delivered;
  };

  void start(const Self& me, const Env& /*env*/) {
    heading = me.uniform("heading", 0, 360);
    nest_x = floor(me.x()) + 0.5F;
    nest_y = floor(me.y()) + 0.5F;
  }

  void step(Self& me, const Env& env) {
    if (!has_left_nest(me, env)) return;
    if (has_food) {
      head_home(me, env);
    } else if (me.sense(env.food) >= 1) {
      me.take(env.food, 1);
    } else if (const float trail = me.sense(env.trail); trail >= env.faintest && trail < env.strongest) {
      follow_trail(me, env);
    }
  }

  void settle(Self& me, const Env& env) {
    if (!has_left_nest(me, env)) return;
    if (me.taken(env.food) > 0) {
      has_food = true;
      heading += 180;
      me.count(env.picked_up);
    }
    heading = wrap_degrees(heading + me.uniform("right", 0, env.wiggle) - me.uniform("left", 0, env.wiggle));
    if (!me.move(heading, 1)) heading = wrap_degrees(heading + 180);
  }

  static bool has_left_nest(const Self& me, const Env& env) {
    return static_cast<int64>(me.id()) < (me.tick() + 1) * env.departures;
  }

  void head_home(Self& me, const Env& env) {
    if (me.distance_to(nest_x, nest_y) < env.nest_radius) {
      has_food = false;
      heading += 180;
      me.count(env.delivered);
    } else {
      me.deposit(env.trail, env.deposit);
      heading = me.heading_to(nest_x, nest_y);
    }
  }

  void follow_trail(const Self& me, const Env& env) {
    const float left = me.sense(env.trail, heading - 45, 1);
    const float right = me.sense(env.trail, heading + 45, 1);
    if (max(left, right) > me.sense(env.trail, heading, 1)) heading += right > left ? 45 : -45;
  }
};
STIGMO_AGENT(Ant, state(heading, has_food, nest_x, nest_y),
             env(food, trail, deposit, faintest, strongest, wiggle, nest_radius, departures, picked_up,
                 delivered),
             reach(1));

}  // namespace stigmo::rules

// Rules that move, look and breed along all three axes, and that exchange with their cells. The random models
// compile this header at run time.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace probes {

/// Moves by a fixed offset, and writes down what it finds there.
struct Sounder {
  bool has_moved;
  float ahead;
  float slopes[3];
  float mean;
  float uphill;
  float units[3];

  struct Env {
    stigmo::ConstFieldRef ground;
    float by[3] = {};
    bool climbs = false;
  };

  void step(stigmo::Self& me, const Env& env) {
    ahead = me.sense_at(env.ground, env.by[0], env.by[1], env.by[2]);
    has_moved = env.climbs ? me.climb(env.ground, "ties") : me.move_by(env.by[0], env.by[1], env.by[2]);
    const stigmo::Gradient3 gradient = me.gradient_3d(env.ground);
    slopes[0] = gradient.x;
    slopes[1] = gradient.y;
    slopes[2] = gradient.z;
    mean = me.window_mean(env.ground, 1);
    uphill = me.uphill(env.ground);
    units[0] = me.cell_size();
    units[1] = me.dt();
    units[2] = me.interval();
  }
};
STIGMO_AGENT(Sounder, state(has_moved, ahead, slopes, mean, uphill, units), env(ground, by, climbs),
             reach(4));

/// Uses every contest across layers: it drifts, claims a cell and moves there, takes, secretes, and buds.
struct Diver {
  float fed;
  float seen;

  struct Env {
    stigmo::PopulationRef<Diver> divers;
    stigmo::StockRef food;
    stigmo::ExchangeRef signal;
    float budding = 0.05F;
    stigmo::Counter acts;
  };

  static float offset(const stigmo::Self& me, int axis) {
    return static_cast<float>(me.pick("offset", 3, axis) - 1);
  }

  void step(stigmo::Self& me, const Env& env) const {
    me.count(env.acts);
    me.move_by(0, 0, me.uniform("drift", -0.7F, 0.7F));
    me.claim_at(offset(me, 0), offset(me, 1), offset(me, 2));
    me.take(env.food, 0.1F);
    me.secrete(env.signal, me.uniform("rate"), 3);
  }

  void settle(stigmo::Self& me, const Env& env) {
    fed += me.taken(env.food);
    for (const auto& other : me.neighbors(env.divers, 1.7F)) seen += other.dz() + other.z() / 7 + other->fed;
    if (!me.won_claim()) return me.take_up(env.signal, 2);
    me.move_by(offset(me, 0), offset(me, 1), offset(me, 2));
    if (me.chance("bud", env.budding)) me.give_birth_at(Diver{}, 0, 0.2F, -0.25F);
    if (me.chance("death", env.budding)) me.die();
  }
};
STIGMO_AGENT(Diver, state(fed, seen), env(divers, food, signal, budding, acts), reach(2), claims(), births());

/// Exchanges at the rates of its state, in its first `acts` acts.
struct Gland {
  float secretion;
  float target;
  float uptake;
  int acts = 1000;

  struct Env {
    stigmo::ExchangeRef medium;
  };

  void step(stigmo::Self& me, const Env& env) {
    if (--acts < 0) return;
    me.secrete(env.medium, secretion, target);
    me.take_up(env.medium, uptake);
  }
};
STIGMO_AGENT(Gland, state(secretion, target, uptake, acts), env(medium));

/// Sets a wind that differs from cell to cell, and turns with time.
struct Gusts {
  struct Env {
    stigmo::FieldRef gust;
    float strength = 1;
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    const float phase = 40 * here.x() + 25 * here.y() + 70 * here.z() + 10 * static_cast<float>(here.tick());
    here.set(env.gust, env.strength * stigmo::sin_degrees(phase) *
                           stigmo::cos_degrees(7 * static_cast<float>(here.tick())));
  }
};
STIGMO_CELL_RULE(Gusts, env(gust, strength));

}  // namespace probes

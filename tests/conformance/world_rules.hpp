// Rules that do one thing each, as their state tells them, and note in it what came of that.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace probes {

using stigmo::Self;

struct Walker {
  float dx;
  float dy;
  bool moved;
  bool saw_open;
  float sensed;
  float uphill;
  float slope;
  float mean;

  struct Env {
    stigmo::ConstFieldRef map;
  };

  void step(Self& me, const Env& env) {
    sensed = me.sense_at(env.map, dx, dy);
    saw_open = me.is_open_at(dx, dy);
    uphill = me.uphill(env.map);
    slope = me.gradient(env.map).y;
    mean = me.window_mean(env.map, 2);
    moved = me.move_by(dx, dy);
  }
};
STIGMO_AGENT(Walker, state(dx, dy, moved, saw_open, sensed, uphill, slope, mean), env(map), reach(12));

struct Depositor {
  float amount;
  int times = 1;

  struct Env {
    stigmo::FieldRef trail;
    stigmo::Counter deposits;
  };

  void step(Self& me, const Env& env) const {
    for (int i = 0; i < times; ++i) me.deposit(env.trail, amount);
    me.count(env.deposits, times);
  }
};
STIGMO_AGENT(Depositor, state(amount, times), env(trail, deposits));

struct Rival {
  float wants;
  float got;
  float dx;
  bool claims = true;
  bool won;

  struct Env {
    stigmo::StockRef food;
  };

  void step(Self& me, const Env& env) const {
    me.take(env.food, wants);
    if (claims) me.claim_at(dx, 0);
  }
  void settle(Self& me, const Env& env) {
    got = me.taken(env.food);
    won = me.won_claim();
  }
};
STIGMO_AGENT(Rival, state(wants, got, dx, claims, won), env(food), reach(4), claims());

struct Breeder {
  int parent = -1;
  int order;
  float draw;

  struct Env {
    int litter = 2;
    float mortality = 0;
  };

  void step(Self& me, const Env& env) {
    draw = me.normal("draw");
    me.move(me.uniform("heading", 0, 360), 1);
    for (int i = 0; i < env.litter; ++i) me.give_birth(Breeder{static_cast<int>(me.id() % 1'000'000), i, 0});
    if (me.chance("death", env.mortality)) me.die();
  }
};
STIGMO_AGENT(Breeder, state(parent, order, draw), env(litter, mortality), reach(1), births());

/// Agents from `first` on do wrong in step 35. Until then each deposits 1 in every step.
struct Offender {
  int age;
  float level;

  struct Env {
    stigmo::ConstFieldRef view;
    stigmo::FieldRef trail;
    int offence = 0;
    int first = 7;
  };
  struct Stranger {
    int age;
    float level;
  };

  void step(Self& me, const Env& env) {
    age += 1;
    me.deposit(env.trail, 1);
    if (me.tick() != 34 || static_cast<int>(me.id()) < env.first) return;
    const float nan = stigmo::sqrt(level - 1);
    switch (env.offence) {
      case 0: level = me.move(0, 2) ? me.sense(env.view, 0, 1.5F) : 0; break;
      case 1: level = nan; break;
      case 2: me.move(nan, 1); break;
      case 3: me.deposit(env.trail, 1e30F); break;
      case 4: me.claim(0, 1); break;
      case 5: me.give_birth(Stranger{}); break;
      case 6: me.give_birth(Offender{0, nan}); break;
      case 7: me.deposit(env.trail, nan); break;
      default: level = me.sense_at(env.view, nan, 0); me.die();
    }
  }
};
STIGMO_AGENT(Offender, state(age, level), env(view, trail, offence, first), reach(3), births());

/// Makes the same small moves in every step, and deposits.
struct Crawler {
  float dx;
  float dy;
  float amount;
  float distance;

  struct Env {
    stigmo::FieldRef trail;
    int moves = 1;
    float back = 0;  ///< the share of each move that it then retraces
    bool is_random = false;
    int birthday = -1;
  };

  void step(Self& me, const Env& env) {
    const float scale = env.is_random ? me.uniform("scale") : 1;
    for (int move = 0; move < env.moves; ++move) {
      me.move_by(scale * dx, scale * dy);
      if (env.back != 0) me.move_by(-env.back * dx, -env.back * dy);
    }
    me.deposit(env.trail, scale * amount);
    distance = me.distance_to(-3.0F * static_cast<float>(me.width()), 0);
    if (me.tick() == env.birthday) me.give_birth(*this);
  }
};
STIGMO_AGENT(Crawler, state(dx, dy, amount, distance), env(trail, moves, back, is_random, birthday), reach(1),
             births());

/// Sets a field to a multiple of another, one cell to the left.
struct Shift {
  struct Env {
    stigmo::ConstFieldRef from;
    stigmo::FieldRef to;
    float factor = 1;
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    if (here.cell().y > 0) here.set(env.to, env.factor * here.sense_at(env.from, -1, 0));
  }
};
STIGMO_CELL_RULE(Shift, env(from, to, factor), reach(1));

}  // namespace probes

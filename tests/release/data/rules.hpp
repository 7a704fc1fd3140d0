// Rules for the random models. Between them they make every call that a rule can make.
// The pinned digests depend on this text, so new rules go in a new header.
#pragma once

#include <stigmo/kernels/rule.hpp>

/// Asks every query, moves twice in a step, and deposits uneven amounts of both signs on two fields.
struct Wanderer {
  float heading;
  float memory;
  int bumps;
  bool is_bold;

  struct Env {
    stigmo::FieldRef scent;
    stigmo::FieldRef mark;
    stigmo::ConstFieldRef view;
    float stride = 1;
    int radius = 1;
    stigmo::Counter blocked;
  };

  void start(const stigmo::Self& me, const Env& env) {
    heading = me.uniform("heading", 0, 360);
    memory = me.sense(env.view);
    is_bold = me.chance("bold", 0.3F);
  }

  void step(stigmo::Self& me, const Env& env) {
    const float slope = is_bold ? me.uphill(env.scent, "up") : me.downhill(env.scent, "down");
    const stigmo::Gradient gradient = me.gradient(env.view);
    switch (me.pick("way", 6)) {
      case 0: heading = slope == stigmo::no_heading ? heading : slope; break;
      case 1: heading = stigmo::heading_of(gradient.x, gradient.y); break;
      case 2: heading = me.heading_to(0.5F * static_cast<float>(me.width()), 0.5F); break;
      case 3: heading += me.circular_mean(env.mark, env.radius) + me.uphill(env.view); break;
      default: heading += me.normal("turn", 0, 25) + me.downhill(env.mark);
    }
    heading = stigmo::wrap_degrees(heading);
    memory = stigmo::fma(0.9F, memory, stigmo::sin(me.window_mean(env.scent, env.radius)));
    memory += stigmo::log(1 + me.distance_to(1, 1)) * stigmo::exp(-stigmo::abs(memory));

    me.deposit(env.mark, is_bold ? 0.25F : -0.125F);
    const stigmo::Direction way = stigmo::direction_of(heading);
    const bool has_moved = me.move(heading, env.stride);
    if (!has_moved || !me.is_open_at(way.x / 2, way.y / 2) || !me.move_by(way.y / 2, -way.x / 2)) {
      bumps += 1;
      heading += 150;
      me.count(env.blocked, 1 + static_cast<int>(me.id() % 3));
    }
    for (int drop = 0; drop < 2; ++drop) me.deposit(env.scent, me.uniform("amount", 0.5F, 2, drop));
  }
};
STIGMO_AGENT(Wanderer, state(heading, memory, bumps, is_bold),
             env(scent, mark, view, stride, radius, blocked), reach(stride + radius + 1));

/// Takes, claims, gives birth in both of its functions, and dies.
struct Settler {
  float wealth;
  float dx;
  float dy;
  int age;

  struct Env {
    stigmo::StockRef food;
    stigmo::FieldRef waste;
    float appetite = 1;
    int lifespan = 12;
    bool keeps_apart = true;
    stigmo::Counter born;
    stigmo::Counter outbid;
  };

  void start(const stigmo::Self& me, const Env& env) { age = me.pick("age", env.lifespan); }

  void step(stigmo::Self& me, const Env& env) {
    dx = static_cast<float>(me.pick("way", 3, 0) - 1);
    dy = static_cast<float>(me.pick("way", 3, 1) - 1);
    if (me.sense_at(env.food, dx, dy) < me.sense(env.food)) dx = dy = 0;
    if (env.keeps_apart) me.claim_at(dx, dy);
    me.take(env.food, env.appetite * me.uniform("bite", 0.5F, 1.5F));
    if (me.chance("twin", 0.02F)) me.give_birth(Settler{0, 0, 0, 0});
  }

  void settle(stigmo::Self& me, const Env& env) {
    wealth += me.taken(env.food);
    if (env.keeps_apart && !me.won_claim()) {
      me.count(env.outbid);
    } else if (me.move_by(dx, dy)) {
      me.deposit(env.waste, 0.1F * stigmo::sqrt(wealth + 1));
    }
    if (++age <= env.lifespan) return;
    me.die();
    for (int child = me.pick("children", wealth > 2 ? 3 : 2); child > 0; --child) {
      me.give_birth(Settler{wealth / 4, 0, 0, child});
      me.count(env.born);
    }
  }
};
STIGMO_AGENT(Settler, state(wealth, dx, dy, age),
             env(food, waste, appetite, lifespan, keeps_apart, born, outbid), reach(1), claims(keeps_apart),
             births());

/// A cell rule that looks around, draws random numbers, and leaves some cells unset.
struct Weather {
  struct Env {
    stigmo::FieldRef rain;
    stigmo::ConstFieldRef ground;
    int radius = 1;
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    if (here.chance("dry", 0.25F)) return;
    const float wind = 30 * static_cast<float>(here.tick() + here.cell().x - here.height());
    const float upwind = here.sense(env.rain, wind, static_cast<float>(env.radius) - 0.25F);
    const float slope = stigmo::atan2(here.gradient(env.ground).y, 1) * stigmo::cos(here.y());
    here.set(env.rain, (upwind + here.window_mean(env.rain, env.radius) + slope * slope) / 2);
  }
};
STIGMO_CELL_RULE(Weather, env(rain, ground, radius), reach(radius));

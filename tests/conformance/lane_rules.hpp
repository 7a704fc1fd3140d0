// Rules without loops, which a compiler can vectorize, for comparing SIMD lanes with agents that run singly.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace probes {

/// Makes every call that has a form for lanes, and now and then one that makes it leave its lane.
struct Skater {
  float heading;
  float memory;
  bool has_won;

  struct Env {
    stigmo::FieldRef trail;
    stigmo::StockRef food;
    stigmo::Measure crowd{"agents.skaters.count"};
    bool climbs = false;
    stigmo::Counter meals;
  };

  void step(stigmo::Self& me, const Env& env) {
    const stigmo::Gradient slopes = me.gradient(env.trail);
    memory = memory / 2 + slopes.x - slopes.y + me.sense(env.trail, heading, 3) +
             me.downhill(env.food) / 512 + static_cast<float>(me.measure(env.crowd)) / 1024;
    heading = stigmo::wrap_degrees(me.uphill(env.food, "tie") + me.normal("turn", 0, 40));
    if (me.is_open_at(1, -2)) me.take(env.food, me.uniform("bite", -0.01F, 0.02F));
    me.claim(heading, 1);
    if (env.climbs) me.climb(env.trail, "climb");
  }

  void settle(stigmo::Self& me, const Env& env) {
    has_won = me.won_claim();
    if (me.taken(env.food) > 0) me.count(env.meals, 1 + me.pick("weight", 3));
    if (has_won && !me.move(heading, me.chance("leap", 0.05F) ? 2 : 1)) memory = -memory;
    me.deposit(env.trail, has_won ? 1 : me.taken(env.food) + 0.5F);
    if (me.chance("again", 0.02F)) me.deposit(env.trail, 0.25F);
    if (me.chance("rare", 5e-5F)) memory += 100;
    if (me.chance("birth", 0.03F)) me.give_birth(Skater{heading, memory, has_won});
    if (me.chance("death", 0.03F)) me.die();
  }
};
STIGMO_AGENT(Skater, state(heading, memory, has_won), env(trail, food, crowd, climbs, meals), reach(3),
             claims(), births());

/// In step 4, the agents from `first_culprit` on make a mistake.
struct Blunderer {
  int count;

  struct Env {
    int first_culprit;
    int divisor = 1;
    float leap = 1;
  };

  void step(stigmo::Self& me, const Env& env) {
    const bool is_culprit = me.tick() == 3 && static_cast<int>(me.id()) >= env.first_culprit;
    count += 12 / (is_culprit ? env.divisor : 2);
    me.move_by(is_culprit ? env.leap : 1, 0);
  }
};
STIGMO_AGENT(Blunderer, state(count), env(first_culprit, divisor, leap), reach(4), max_move(1));

}  // namespace probes

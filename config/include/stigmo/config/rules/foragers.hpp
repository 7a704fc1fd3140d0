#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A forager in the manner of Epstein and Axtell's Sugarscape (1996). It goes to the richest cell that it
/// sees along the axes and takes what is there; it starves without sugar, and splits when it has plenty.
struct Forager {
  float wealth;
  int metabolism;
  int vision;
  int age;

  struct Env {
    StockRef sugar;
    float endowment = 20;
    float birth_wealth = 80;
    int most_metabolism = 4;
    int most_vision = 6;
    int lifespan = 100;
    Counter born;
    Counter starved;
  };

  void start(const Self& me, const Env& env) {
    wealth = env.endowment;
    metabolism = 1 + me.pick("metabolism", env.most_metabolism);
    vision = 1 + me.pick("vision", env.most_vision);
    age = me.pick("age", env.lifespan);
  }

  void step(Self& me, const Env& env) {
    // The nearest of equal cells wins, and among those the first in an order that starts at random.
    const int first = me.pick("first direction", 4);
    float best = me.sense(env.sugar);
    float best_heading = 0;
    float best_distance = 0;
    for (int distance = 1; distance <= vision; ++distance) {
      for (int turn = 0; turn < 4; ++turn) {
        const auto heading = static_cast<float>(90 * (first + turn));
        const float sugar = me.sense(env.sugar, heading, static_cast<float>(distance));
        if (sugar <= best) continue;
        best = sugar;
        best_heading = heading;
        best_distance = static_cast<float>(distance);
      }
    }
    me.move(best_heading, best_distance);
    me.take(env.sugar, best);
  }

  void settle(Self& me, const Env& env) {
    wealth += me.taken(env.sugar) - static_cast<float>(metabolism);
    if (wealth <= 0) me.count(env.starved);
    if (wealth <= 0 || ++age > env.lifespan) {
      me.die();
    } else if (wealth >= env.birth_wealth) {
      wealth /= 2;
      me.give_birth(Forager{wealth, metabolism, vision, 0});
      me.count(env.born);
    }
  }
};
STIGMO_AGENT(Forager, state(wealth, metabolism, vision, age),
             env(sugar, endowment, birth_wealth, most_metabolism, most_vision, lifespan, born, starved),
             reach(max(most_vision, 1)), births());

/// A field that grows back toward another.
struct Regrowth {
  struct Env {
    FieldRef stock;
    ConstFieldRef capacity;
    float rate = 1;
  };

  void step(CellSelf& here, const Env& env) const {
    here.set(env.stock, min(here.sense(env.stock) + env.rate, here.sense(env.capacity)));
  }
};
STIGMO_CELL_RULE(Regrowth, env(stock, capacity, rate));

}  // namespace stigmo::rules

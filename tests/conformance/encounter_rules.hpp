// Rules that see, capture, pay and breed each other, and write down what they find. The random models and the
// split suite compile this header at run time.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace probes {

/// Folds IDs into a number that depends on their order.
inline int chained(int chain, stigmo::uint64 id) {
  return static_cast<int>((chain * 31UL + id + 1) % 1'000'003);
}

/// Looks at others in every way, after a step of `stride` along x.
struct Watcher {
  int count;
  int chain;
  float sum;
  int nearest;
  int odd;
  int chosen;
  int hidden;
  int in_window;
  int in_cell;
  bool is_next_occupied;

  struct Env {
    stigmo::PopulationRef<> others;
    float radius = 2;
    int window = 1;
    float stride = 0;
    float reach = 2;
  };

  void step(stigmo::Self& me, const Env& env) {
    *this = {};
    me.move_by(env.stride, 0);
    const auto all = me.neighbors(env.others, env.radius);
    for (const auto& other : all) {
      chain = chained(chain, other.id());
      sum += other.dx() / 3 + other.dy() * other.distance();
      hidden += me.has_line_of_sight(other) ? 0 : 1;
    }
    count = all.count();
    nearest = all.nearest() ? static_cast<int>(all.nearest().id()) : -1;
    odd = all.where([](const auto& other) { return other.id() % 2 == 1; }).count();
    const auto one = me.one_of("chosen", all);
    chosen = one ? static_cast<int>(one.id()) : -1;
    for (const auto& other : me.agents_around(env.others, env.window))
      in_window = chained(in_window, other.id());
    in_cell = me.agents_here(env.others).count();
    is_next_occupied = me.is_occupied(env.others, 0, -1);
  }
};
STIGMO_AGENT(Watcher,
             state(count, chain, sum, nearest, odd, chosen, hidden, in_window, in_cell, is_next_occupied),
             env(others, radius, window, stride, reach), reach(reach));

/// Shares its wealth among its neighbors, tries to capture one of them, and remembers its last three targets.
struct Trader {
  float wealth;
  int targets[3];
  bool has_won;
  bool is_caught;

  struct Env {
    stigmo::PopulationRef<Trader> traders;
    stigmo::FieldRef trail;
    stigmo::Measure richest{"agents.traders.wealth.max"};
    float stride = 1;
    bool is_deadly = false;
    int offence = 0;
    stigmo::Counter wins;
    stigmo::Counter losses;
  };

  void start(stigmo::Self& me, const Env& env) {
    wealth = static_cast<float>(me.pick("wealth", 64));
    me.deposit(env.trail, wealth);
    if (env.offence == 1) me.move_by(1, 0);
    if (env.offence == 2) targets[0] = me.neighbors(env.traders, 1).count();
    if (env.offence == 3) wealth = static_cast<float>(me.measure(env.richest));
  }

  void step(stigmo::Self& me, const Env& env) {
    const auto near = me.neighbors(env.traders, 2);
    const float gift = stigmo::floor(wealth / 4 / stigmo::max(near.count(), 1.0F));
    for (const auto& other : near) {
      if (other->wealth >= me.measure(env.richest)) continue;
      me.send(other, env.offence == 4 ? stigmo::sqrt(-1 - gift) : gift);
      wealth -= gift;
    }
    const auto target = me.one_of("target", near);
    targets[me.tick() % 3] = target ? static_cast<int>(target.id()) : -1;
    me.capture(target);
    if (env.offence == 5) me.capture(target);
    me.move(me.uniform("heading", 0, 360), env.stride);
  }

  void settle(stigmo::Self& me, const Env& env) {
    wealth += me.received();
    has_won = me.won_capture();
    is_caught = me.was_captured();
    if (has_won) me.count(env.wins);
    if (is_caught) me.count(env.losses);
    // The search is from where the step began, and the deposit is where it ends.
    if (has_won) me.deposit(env.trail, me.neighbors(env.traders, 2).nearest().distance());
    if (is_caught && env.is_deadly && me.chance("death", 0.05F)) me.die();
    if (env.offence == 6) me.send(me.neighbors(env.traders, 2).nearest(), 1);
    if (env.offence == 7) me.jump();
  }
};
STIGMO_AGENT(Trader, state(wealth, targets, has_won, is_caught),
             env(traders, trail, richest, stride, is_deadly, offence, wins, losses), reach(2),
             captures(traders), sends(traders));

/// Lives for three steps, and may leave a twin beside it.
struct Larva {
  int parent;
  int order;
  int age;

  struct Env {
    float twinning = 0;
  };

  void step(stigmo::Self& me, const Env& env) {
    if (me.chance("twin", env.twinning)) me.give_birth_at(Larva{-1, 0, 0}, -1, -1);
    if (++age == 3) me.die();
  }
};
STIGMO_AGENT(Larva, state(parent, order, age), env(twinning), reach(1), births());

/// Lays three larvae through two members, the last at an offset. It climbs, and then rests on a peak.
struct Layer {
  int laid;

  struct Env {
    stigmo::OffspringRef<Larva> larvae;
    stigmo::OffspringRef<Larva> others{"larvae"};
    stigmo::ConstFieldRef ground;
    float laying = 1;
  };

  void step(stigmo::Self& me, const Env& env) {
    if (me.chance("laying", env.laying)) {
      const auto id = static_cast<int>(me.id());
      me.give_birth(env.larvae, Larva{id, 0, 0});
      me.give_birth(env.others, Larva{id, 1, 0});
      laid += me.give_birth_at(env.larvae, Larva{id, 2, 0}, 1, 2) ? 3 : 2;
    }
    me.climb(env.ground, "ties");
  }
};
STIGMO_AGENT(Layer, state(laid), env(larvae, others, ground, laying), reach(2));

/// Jumps by chance, and may die in the same step.
struct Hopper {
  bool has_jumped;

  struct Env {
    float jumping = 0.5F;
    float mortality = 0;
  };

  void step(stigmo::Self& me, const Env& env) {
    has_jumped = me.chance("jump", env.jumping);
    if (has_jumped) me.jump();
    if (!me.chance("death", env.mortality)) return;
    me.die();
    me.give_birth(Hopper{});
  }
};
STIGMO_AGENT(Hopper, state(has_jumped), env(jumping, mortality), jumps(), births());

/// Sets each cell to the agents in it, plus 1/128 of those near it, plus a measure.
struct Census {
  struct Env {
    stigmo::FieldRef density;
    stigmo::PopulationRef<> counted;
    stigmo::Measure added;
    stigmo::Counter started;
    stigmo::Counter found;
  };

  void start(stigmo::CellSelf& here, const Env& env) const {
    here.set(env.density, here.sense_at(env.density, 0, 1) + here.uniform("first"));
    here.count(env.started);
  }

  void step(stigmo::CellSelf& here, const Env& env) const {
    const int inside = here.agents_here(env.counted).count();
    const int near = here.neighbors(env.counted, 1.5F).count();
    here.set(env.density, static_cast<float>(inside + near / 128.0 + here.measure(env.added)));
    here.count(env.found, inside);
  }
};
STIGMO_CELL_RULE(Census, env(density, counted, added, started, found), reach(2));

/// Sets each cell to a measure. It neither counts nor sees agents, so it can be fused.
struct Gauge {
  struct Env {
    stigmo::FieldRef dial;
    stigmo::Measure shown;
    float weights[2] = {1, 0};
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    here.set(env.dial, static_cast<float>(env.weights[0] * here.measure(env.shown) + env.weights[1]));
  }
};
STIGMO_CELL_RULE(Gauge, env(dial, shown, weights));

}  // namespace probes

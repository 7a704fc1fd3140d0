// Rules that stress the seams between strips.
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace seams {

using stigmo::Self;

/// Uses all of its reach for everything, and lets each outcome steer the next, so that any error spreads.
struct Rover {
  float mood;
  int wins;

  struct Env {
    stigmo::StockRef food;
    stigmo::FieldRef trail;
    float range = 2;
    float sight = 0;  ///< how much further it senses than it moves
    float fertility = 0.1F;
    stigmo::Counter meals;
  };

  void start(const Self& me, const Env& env) { mood = me.sense_at(env.food, 0, env.range); }

  void step(Self& me, const Env& env) {
    mood =
        me.sense_at(env.trail, 0, env.range + env.sight) - me.sense_at(env.trail, 0, -env.range - env.sight);
    const float dy = mood > 0 ? env.range : -env.range;
    me.claim_at(0, me.chance("back", 0.3F) ? -dy : dy);
    if (me.chance("early", 0.5F)) me.move_by(me.uniform("dx", -1, 1), dy);
    me.take(env.food, 0.3F + stigmo::abs(mood));
  }

  void settle(Self& me, const Env& env) {
    if (me.won_claim()) ++wins;
    if (me.taken(env.food) > 0) me.count(env.meals);
    me.deposit(env.trail, me.taken(env.food) + static_cast<float>(wins % 3) + me.sense(env.food));
    if (me.chance("birth", env.fertility)) me.give_birth(Rover{mood, wins});
    if (me.chance("death", 0.1F)) me.die();
  }
};
STIGMO_AGENT(Rover, state(mood, wins), env(food, trail, range, sight, fertility, meals), reach(range + sight),
             max_move(range), claims(), births());

/// Walks down until a wall or an edge stops it. Agents from row `bad_row` on exceed their reach in step 21.
struct Marcher {
  struct Env {
    stigmo::FieldRef trail;
    int bad_row = 1 << 30;
    float pace = 2;
    float shiver = 0;  ///< it first moves down by this and nearly all the way back, so many times
    int shivers = 0;
  };

  void step(Self& me, const Env& env) const {
    for (int move = 0; move < 2 * env.shivers; ++move)
      me.move_by(0, move % 2 == 0 ? env.shiver : -0.95F * env.shiver);
    me.move_by(0, me.tick() == 20 && me.cell().y >= env.bad_row ? env.pace + 1 : env.pace);
    me.deposit(env.trail, 1);
  }
};
STIGMO_AGENT(Marcher, state(), env(trail, bad_row, pace, shiver, shivers), reach(stigmo::abs(pace)));

/// Marches along the axis on which a world is split, and remembers all that it has seen at its full reach.
struct Scout {
  float seen;

  struct Env {
    stigmo::FieldRef trail;
    stigmo::ConstFieldRef scent;
    float sight = 1;
  };

  void step(Self& me, const Env& env) {
    const float dy = me.depth() == 0 ? 1 : 0;
    for (int way = -1; way <= 1; way += 2) {
      const float far = static_cast<float>(way) * env.sight;
      seen += me.sense_at(env.trail, 0, dy * far, (1 - dy) * far) +
              me.sense_at(env.scent, 0, dy * far, (1 - dy) * far);
    }
    const float pace = me.id() % 2 == 0 ? 1 : -1;
    me.move_by(0, dy * pace, (1 - dy) * pace);
    me.deposit(env.trail, 1);
  }
};
STIGMO_AGENT(Scout, state(seen), env(trail, scent, sight), reach(sight), max_move(1));

/// Agent 0 has a great many children every fourth step. All others die young.
struct Queen {
  int age;

  struct Env {
    stigmo::FieldRef trail;
    int litter_size = 0;
    stigmo::Counter steps;
  };

  void step(Self& me, const Env& env) {
    me.move_by(0, me.uniform("dy", -1, 1) * (me.sense(env.trail) > 1 ? 1 : 0.5F));
    me.deposit(env.trail, 0.25F);
    me.count(env.steps);
    const int children =
        me.id() == 0 && me.tick() % 4 == 2 ? env.litter_size * static_cast<int>(me.tick()) : 0;
    for (int child = 0; child < children; ++child) me.give_birth(Queen{child % 2});
    if (me.id() != 0 && ++age == 3) me.die();
  }
};
STIGMO_AGENT(Queen, state(age), env(trail, litter_size, steps), reach(1), births());

struct Spill {
  struct Env {
    stigmo::ConstFieldRef trail;
    stigmo::FieldRef food;
  };

  void step(stigmo::CellSelf& here, const Env& env) const {
    const float spilled = here.sense_at(env.trail, 0, 3) + here.sense_at(env.trail, 1, -3);
    here.set(env.food, 0.9F * here.sense(env.food) + 0.02F * spilled);
  }
};
STIGMO_CELL_RULE(Spill, env(trail, food), reach(3));

}  // namespace seams

// Wolves that eat sheep that eat grass, after Wilensky's Wolf Sheep Predation (1997).
#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// What sheep and wolves have in common. An `Animal` consists of a heading and energy.
template <class Animal>
struct Life {
  static void start(Animal& animal, const Self& me, float gain) {
    animal = {me.uniform("heading", 0, 360), floor(me.uniform("energy", 0, 2 * gain))};
  }

  static void wander(Animal& animal, Self& me) {
    animal.heading = wrap_degrees(animal.heading + me.uniform("right", 0, 50) - me.uniform("left", 0, 50));
    me.move(animal.heading, 1);
    animal.energy -= 1;
  }

  static void starve_or_breed(Animal& animal, Self& me, float breeding) {
    if (animal.energy < 0) return me.die();
    if (!me.chance("breeding", breeding)) return;
    animal.energy /= 2;
    // The child takes a step away at once, unless a wall is there.
    const Animal child{me.uniform("child's heading", 0, 360), animal.energy};
    const Direction away = direction_of(child.heading);
    if (!me.give_birth_at(child, away.x, away.y)) me.give_birth(child);
  }
};

struct Sheep {
  float heading;
  float energy;

  struct Env {
    StockRef grass;
    float gain = 4;
    float breeding = 0.04F;
    Counter eaten;
  };

  void start(const Self& me, const Env& env) { Life<Sheep>::start(*this, me, env.gain); }

  void step(Self& me, const Env& env) {
    Life<Sheep>::wander(*this, me);
    me.take(env.grass, 1);
  }

  void settle(Self& me, const Env& env) {
    if (me.was_captured()) {
      me.count(env.eaten);
      return me.die();
    }
    energy += env.gain * me.taken(env.grass);
    Life<Sheep>::starve_or_breed(*this, me, env.breeding);
  }
};
STIGMO_AGENT(Sheep, state(heading, energy), env(grass, gain, breeding, eaten), reach(2), births());

struct Wolf {
  float heading;
  float energy;

  struct Env {
    PopulationRef<Sheep> sheep;
    float gain = 20;
    float breeding = 0.05F;
    Counter kills;
  };

  void start(const Self& me, const Env& env) { Life<Wolf>::start(*this, me, env.gain); }

  void step(Self& me, const Env& env) {
    Life<Wolf>::wander(*this, me);
    me.capture(me.one_of("prey", me.agents_here(env.sheep)));
  }

  void settle(Self& me, const Env& env) {
    if (me.won_capture()) {
      energy += env.gain;
      me.count(env.kills);
    }
    Life<Wolf>::starve_or_breed(*this, me, env.breeding);
  }
};
STIGMO_AGENT(Wolf, state(heading, energy), env(sheep, gain, breeding, kills), reach(2), births(),
             captures(sheep));

/// Grass is 1 where it is grown and 0 where it is eaten. `growth` counts the steps since then.
struct Grass {
  struct Env {
    FieldRef grass;
    FieldRef growth;
    int regrowth_time = 30;
  };

  void start(CellSelf& here, const Env& env) const {
    const bool is_grown = here.chance("grown", 0.5F);
    here.set(env.grass, is_grown ? 1 : 0);
    here.set(env.growth, is_grown ? 0 : static_cast<float>(1 + here.pick("growth", env.regrowth_time)));
  }

  void step(CellSelf& here, const Env& env) const {
    const float growth = here.sense(env.growth);
    const bool is_grown = here.sense(env.grass) > 0 || growth >= static_cast<float>(env.regrowth_time);
    here.set(env.grass, is_grown ? 1 : 0);
    here.set(env.growth, is_grown ? 0 : growth + 1);
  }
};
STIGMO_CELL_RULE(Grass, env(grass, growth, regrowth_time));

}  // namespace stigmo::rules

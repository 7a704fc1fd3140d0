// A termite wanders, picks up a chip of wood that it finds, and drops it beside the next one. Piles grow.
#pragma once

#include <stigmo/kernels/rule.hpp>

struct Termite {
  float heading;
  bool has_chip;
  bool has_found_pile;
  int busy;  // steps until it looks at chips again

  struct Env {
    stigmo::StockRef chips;  // to take from
    stigmo::FieldRef pile;   // the same field, to deposit on
    float wiggle = 50;
    int pause = 20;
    stigmo::Counter carrying;
  };

  void start(const stigmo::Self& me, const Env& /*env*/) { heading = me.uniform("heading", 0, 360); }

  void step(stigmo::Self& me, const Env& env) {
    heading += me.uniform("wiggle", -env.wiggle, env.wiggle);
    me.move(heading, 1);
    if (busy > 0) {
      --busy;
    } else if (!has_chip) {
      me.take(env.chips, 1);
    } else if (me.sense(env.chips) > 0) {
      has_found_pile = true;
    } else if (has_found_pile) {
      me.deposit(env.pile, 1);
      me.count(env.carrying, -1);
      has_chip = has_found_pile = false;
      turn_away(env);
    }
  }

  // Two termites may reach for one chip. Here each learns whether it got it.
  void settle(stigmo::Self& me, const Env& env) {
    if (me.taken(env.chips) == 0) return;
    me.count(env.carrying);
    has_chip = true;
    turn_away(env);
  }

  void turn_away(const Env& env) {
    heading = stigmo::wrap_degrees(heading + 180);
    busy = env.pause;
  }
};
STIGMO_AGENT(Termite, state(heading, has_chip, has_found_pile, busy),
             env(chips, pile, wiggle, pause, carrying), reach(1));

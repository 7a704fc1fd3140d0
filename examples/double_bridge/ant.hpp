// An ant of the double bridge of Goss, Aron, Deneubourg and Pasteels. It marks its way both to the food and
// back.
#pragma once
#include <stigmo/kernels/rule.hpp>

struct BridgeAnt {
  float heading;
  bool has_left;  // ants leave the nest a few at a time
  bool has_food;
  bool took_upper;  // the branch by which it last left the nest
  bool took_lower;

  struct Env {
    stigmo::FieldRef trail;
    stigmo::ConstFieldRef nest;
    stigmo::ConstFieldRef food;
    float departure_chance = 0.01F;
    float attraction = 20;  // of an unmarked branch
    float exponent = 2;
    stigmo::Counter upper_trips;
    stigmo::Counter lower_trips;
  };

  // Turns to an open neighbor, with odds of (attraction + trail) ^ exponent.
  void choose_way(const stigmo::Self& me, const Env& env, bool may_turn_back) {
    const float behind = stigmo::wrap_degrees(heading + 180);
    float total = 0;
    for (int i = 0; i < 4; ++i) {
      const float way = 90 * static_cast<float>(i);
      const auto [dx, dy] = stigmo::direction_of(way);
      if (!me.is_open_at(dx, dy) || (way == behind && !may_turn_back)) continue;
      const float odds = stigmo::pow(env.attraction + me.sense_at(env.trail, dx, dy), env.exponent);
      total += odds;
      // Replacing the choice so far with this chance gives each way its share of the total.
      if (me.chance("way", odds / total, i)) heading = way;
    }
  }

  void step(stigmo::Self& me, const Env& env) {
    if (!has_left && !me.chance("depart", env.departure_chance)) return;

    const bool sets_out = me.sense(env.nest) > 0 && (has_food || !has_left);
    const bool finds_food = me.sense(env.food) > 0 && !has_food;
    if (sets_out || finds_food) has_food = finds_food;
    has_left = true;

    choose_way(me, env, sets_out || finds_food);
    if (sets_out) {
      took_upper = heading == 270;  // up
      took_lower = !took_upper;
      me.count(took_upper ? env.upper_trips : env.lower_trips);
    }
    me.move(heading, 1);
    me.deposit(env.trail, 1);
  }
};
STIGMO_AGENT(BridgeAnt, state(heading, has_left, has_food, took_upper, took_lower),
             env(trail, nest, food, departure_chance, attraction, exponent, upper_trips, lower_trips),
             reach(1));

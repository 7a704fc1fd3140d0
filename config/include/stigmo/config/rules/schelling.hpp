#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A household of Schelling's model of segregation (1971). It is content if enough of those in the eight
/// cells around it are of its own kind, and otherwise moves to a random free cell.
struct Household {
  int kind;
  bool is_content;

  struct Env {
    PopulationRef<Household> households;
    int kinds = 2;
    float similar_wanted = 0.375F;  ///< it wants more than this share
    Counter moves;
  };

  void start(const Self& me, const Env& env) { kind = static_cast<int>(me.id() % max(env.kinds, 1)); }

  void step(Self& me, const Env& env) {
    float all = 0;
    float similar = 0;
    for (const auto& other : me.agents_around(env.households, 1)) {
      all += 1;
      similar += other->kind == kind ? 1.0F : 0.0F;
    }
    is_content = similar > env.similar_wanted * all;
    if (is_content) return;
    me.jump();
    me.count(env.moves);
  }
};
STIGMO_AGENT(Household, state(kind, is_content), env(households, kinds, similar_wanted, moves), reach(1),
             jumps());

}  // namespace stigmo::rules

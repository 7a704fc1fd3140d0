#include "stride.h"

struct Walker {
  int age;
  struct Env {
    stigmo::FieldRef scent;
    float deposit = 1;
    stigmo::Counter moves;
  };

  void step(stigmo::Self& me, const Env& env) {
    ++age;
    me.move(me.uniform("heading", 0, 360), stride);
    me.deposit(env.scent, env.deposit);
    me.count(env.moves);
  }
};
STIGMO_AGENT(Walker, state(age), env(scent, deposit, moves), reach(1));

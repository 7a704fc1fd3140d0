#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A person who wanders, and is susceptible, then infected, and then recovered for good. Each infected person
/// within `contact_radius` passes the disease on with the chance `transmission` in each step.
struct Person {
  float heading;
  bool is_infected;
  bool is_recovered;

  struct Env {
    PopulationRef<Person> people;
    int initial_cases = 10;
    float contact_radius = 1;
    float transmission = 0.1F;
    float recovery = 0.02F;  ///< the chance in each step
    float speed = 0.5F;
    Counter infections;  ///< the first cases included
    Counter recoveries;
  };

  void start(Self& me, const Env& env) {
    heading = me.uniform("heading", 0, 360);
    if (static_cast<int64>(me.id()) < env.initial_cases) fall_ill(me, env);
  }

  void step(Self& me, const Env& env) {
    if (is_infected) {
      is_recovered = me.chance("recovery", env.recovery);
      is_infected = !is_recovered;
      if (is_recovered) me.count(env.recoveries);
    } else if (!is_recovered) {
      const auto is_ill = [](const auto& other) { return other->is_infected; };
      const int contacts = me.neighbors(env.people, env.contact_radius).where(is_ill).count();
      if (me.chance("infection", 1 - pow(1 - env.transmission, static_cast<float>(contacts))))
        fall_ill(me, env);
    }
    heading = wrap_degrees(heading + me.uniform("turn", -30, 30));
    if (!me.move(heading, env.speed)) heading += 180;
  }

  void fall_ill(Self& me, const Env& env) {
    is_infected = true;
    me.count(env.infections);
  }
};
STIGMO_AGENT(Person, state(heading, is_infected, is_recovered),
             env(people, initial_cases, contact_radius, transmission, recovery, speed, infections,
                 recoveries),
             reach(max(contact_radius, speed)));

}  // namespace stigmo::rules

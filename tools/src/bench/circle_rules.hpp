#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::bench {

/// FLAME GPU's "circles" benchmark: points that repel the nearest others, and attract those further away.
struct Circle {
  static constexpr float radius = 2;

  struct Env {
    PopulationRef<Circle> circles;
  };

  /// The share of the way to a neighbor at this distance that a point moves.
  static float pull(float distance) { return -0.05F * sin(3.141F * distance) / distance; }

  void step(Self& me, const Env& env) const {
    Direction sum{};
    float count = 0;
    for (const auto& other : me.neighbors(env.circles, radius)) {
      const float distance = other.distance();
      if (distance == 0 || distance >= radius) continue;
      const float share = pull(distance);
      sum = {fma(share, other.dx(), sum.x), fma(share, other.dy(), sum.y)};
      count += 1;
    }
    if (count > 0) me.move_by(sum.x / count, sum.y / count);
  }
};
STIGMO_AGENT(Circle, env(circles), reach(Circle::radius));

}  // namespace stigmo::bench

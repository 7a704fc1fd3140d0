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
    float sum[3] = {};
    float count = 0;
    for (const auto& other : me.neighbors(env.circles, radius)) {
      const float distance = other.distance();
      if (distance == 0 || distance >= radius) continue;
      const float share = pull(distance);
      sum[0] = fma(share, other.dx(), sum[0]);
      sum[1] = fma(share, other.dy(), sum[1]);
      sum[2] = fma(share, other.dz(), sum[2]);
      count += 1;
    }
    if (count > 0) me.move_by(sum[0] / count, sum[1] / count, sum[2] / count);
  }
};
STIGMO_AGENT(Circle, env(circles), reach(Circle::radius));

}  // namespace stigmo::bench

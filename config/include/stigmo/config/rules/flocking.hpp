#pragma once

#include <stigmo/kernels/rule.hpp>

namespace stigmo::rules {

/// A bird in the manner of Reynolds's boids (1987). It steers toward the birds that it sees, takes on their
/// velocity, and avoids those that come too close.
struct Bird {
  float vx;
  float vy;

  struct Env {
    PopulationRef<Bird> birds;
    float sight = 5;
    float cohesion = 0.03F;
    float alignment = 0.05F;
    float separation = 0.015F;
    float personal_space = 1;
    float min_speed = 0.5F;
    float max_speed = 1;
  };

  void start(const Self& me, const Env& env) {
    const Direction way = direction_of(me.uniform("heading", 0, 360));
    vx = env.max_speed * way.x;
    vy = env.max_speed * way.y;
  }

  void step(Self& me, const Env& env) {
    Direction pull{};
    Direction push{};
    float seen = 0;
    for (const auto& other : me.neighbors(env.birds, env.sight)) {
      pull.x += fma(env.cohesion, other.dx(), env.alignment * other->vx);
      pull.y += fma(env.cohesion, other.dy(), env.alignment * other->vy);
      seen += 1;
      if (other.distance_squared() >= env.personal_space * env.personal_space) continue;
      const float closeness = 1 - other.distance() / env.personal_space;
      push.x += other.dx() * closeness * closeness;
      push.y += other.dy() * closeness * closeness;
    }
    if (seen > 0)
      steer(pull.x / seen - env.separation * push.x, pull.y / seen - env.separation * push.y, env);
    // A bird bounces off a wall or a closed edge.
    if (!me.move_by(vx, vy)) *this = {-vx, -vy};
  }

  void steer(float x, float y, const Env& env) {
    const float speed = sqrt(x * x + y * y);
    if (speed == 0) return;
    const float scale = min(max(speed, env.min_speed), env.max_speed) / speed;
    vx = x * scale;
    vy = y * scale;
  }
};
// Rounding may take a bird's speed a little past its limit.
STIGMO_AGENT(Bird, state(vx, vy),
             env(birds, sight, cohesion, alignment, separation, personal_space, min_speed, max_speed),
             reach(max(sight, max_speed * 1.001F)));

}  // namespace stigmo::rules

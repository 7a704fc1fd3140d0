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

  /// Sums over the birds that it sees.
  struct Flock {
    Direction offsets{};
    Direction velocities{};
    Direction crowding{};
    int size = 0;

    void add(float dx, float dy, const Bird& other, const Env& env) {
      offsets = {offsets.x + dx, offsets.y + dy};
      velocities = {velocities.x + other.vx, velocities.y + other.vy};
      ++size;
      const float squared = fma(dx, dx, dy * dy);
      if (squared >= env.personal_space * env.personal_space) return;
      const float closeness = env.personal_space - sqrt(squared);
      crowding = {fma(closeness * closeness, dx, crowding.x), fma(closeness * closeness, dy, crowding.y)};
    }
  };

  void step(Self& me, const Env& env) {
    Flock flock;
    for (const auto& other : me.neighbors(env.birds, env.sight))
      flock.add(other.dx(), other.dy(), *other, env);
    if (flock.size > 0) steer(flock, env);
    // A bird bounces off a wall or a closed edge.
    if (!me.move_by(vx, vy)) *this = {-vx, -vy};
  }

  void steer(const Flock& flock, const Env& env) {
    const auto& [offsets, velocities, crowding, size] = flock;
    const auto birds = static_cast<float>(size);
    const float x =
        (env.cohesion * offsets.x + env.alignment * velocities.x) / birds - env.separation * crowding.x;
    const float y =
        (env.cohesion * offsets.y + env.alignment * velocities.y) / birds - env.separation * crowding.y;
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

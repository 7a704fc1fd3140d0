// The part of the program that runs on engines. The random models make all the calls of rules.
#pragma once

#include <stigmo/kernels/kernel.hpp>
#include <stigmo/kernels/math.hpp>
#include <stigmo/kernels/rule.hpp>

inline void mangle(stigmo::int64 i, float factor, stigmo::Span<float> values, stigmo::Span<int> tallies) {
  using namespace stigmo;
  const float x = values[i] * factor;
  const Direction way = direction_of(wrap_degrees(-100 * x));
  values[i] = stigmo::fma(stigmo::sin(x), stigmo::cos(pi * x), stigmo::atan2(way.y, way.x)) + sin_degrees(x) +
              cos_degrees(heading_of(x, 1)) + stigmo::exp(x) * stigmo::log(x) +
              stigmo::sqrt(stigmo::abs(stigmo::floor(stigmo::min(x, 1) - stigmo::max(x, 2))));
  atomic_add(tallies[0], static_cast<int32>(values.size()));
  atomic_min(tallies[1], -static_cast<int32>(i));
  atomic_max(tallies[2], static_cast<int32>(i));
  atomic_exchange(tallies.data()[3], 9);
}
STIGMO_KERNEL(mangle);

inline void stripe(stigmo::Index2 at, stigmo::Span<int, 2> image) {
  image[at] = static_cast<int>(at.x + image.extent().width * at.y);
}
STIGMO_KERNEL(stripe);

inline void number(stigmo::Index3 at, stigmo::Span<int, 3> box) {
  box[at] = static_cast<int>(at.x + 10 * at.y + 100 * at.z);
}
STIGMO_KERNEL(number);

struct Drifter {
  struct Env {
    stigmo::ConstFieldRef view;
    float speed = 0.5F;
  };

  static float heading(const stigmo::Observer& me, stigmo::RandomKey key) { return me.uniform(key, 0, 360); }
  void step(stigmo::Self& me, const Env& env) const {
    me.move(heading(me, "way") + me.sense(env.view), env.speed);
  }
};
STIGMO_AGENT(Drifter, env(view, speed), reach(1));

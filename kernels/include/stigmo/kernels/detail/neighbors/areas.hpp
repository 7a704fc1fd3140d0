// The areas in which a rule looks for agents. Their tests take a float, or on a CPU four at a time.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

inline float multiply_add(float a, float b, float c) { return fma(a, b, c); }

#if STIGMO_ON_GPU
inline float whole_part(float at) { return floor(at); }
#else
using Floats = float __attribute__((vector_size(16), may_alias));
using Ints = int32 __attribute__((vector_size(16)));

inline Floats whole_part(Floats at) {
  return __builtin_convertvector(__builtin_convertvector(at, Ints), Floats);
}
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  for (int32 k = 0; k < 4; ++k) c[k] = fma(a[k], b[k], c[k]);
  return c;
}
#endif

template <class Number>
Number squared_length(Number x, Number y) {
  return multiply_add(x, x, y * y);
}

/// A WorldAxis, with what it takes to find the shorter way round without a branch.
struct FoldedAxis : WorldAxis {
  float per_length;

  /// `way` is the difference of two coordinates of the world. It subtracts the nearest whole number of laps.
  template <class Number>
  Number shorter(Number way) const {
    const auto all = [](float value) { return value - Number{}; };
    const Number shift = all(0x1.8p23F);  // as in Nearest
    return multiply_add(multiply_add(way, all(per_length), shift) - shift, all(-period), way);
  }
};

/// Coordinates along one axis, both ends included. They may lie beyond the edges.
struct Interval {
  float low;
  float high;
};

/// The points at most `radius` from (x, y), which is where the observer began the step.
struct Disc {
  static constexpr bool is_centered_on_observer = true;

  float x;
  float y;
  float radius;

  template <class Number>
  static Number measured(Number at) {
    return at;
  }
  /// Negative outside the area. A sign bit costs a GPU less to collect than the outcome of a comparison.
  template <class Number>
  Number slack(Number dx, Number dy) const {
    return radius * radius - squared_length(dx, dy);
  }
  Interval columns(WorldAxis axis) const { return around(x, axis); }
  Interval rows(WorldAxis axis) const { return around(y, axis); }

  Interval around(float center, WorldAxis axis) const {
    const float padded = radius + (radius + axis.length) * 0x1p-22F;  // for the rounding of distances
    return {center - padded, center + padded};
  }
};

/// The cells at most `radius` from cell (x, y) along either axis.
struct CellWindow {
  static constexpr bool is_centered_on_observer = false;

  float x;
  float y;
  float radius;

  template <class Number>
  static Number measured(Number at) {
    return whole_part(at);
  }
  template <class Number>
  Number slack(Number dx, Number dy) const {
    return radius * radius - (dx * dx < dy * dy ? dy * dy : dx * dx);
  }
  Interval columns(WorldAxis /*axis*/) const { return {x - radius, x + radius + 1}; }
  /// A band has whole rows, so the top of the last row is enough.
  Interval rows(WorldAxis /*axis*/) const { return {y - radius, y + radius}; }
};

}  // namespace stigmo::detail

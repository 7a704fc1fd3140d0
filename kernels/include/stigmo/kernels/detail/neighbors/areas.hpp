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

/// In a plane z is the constant 0, and costs nothing.
template <class Number>
struct Vector {
  Number x;
  Number y;
  Number z;
};

template <class Number>
Number squared_length(Vector<Number> way, bool is_volume) {
  const Number rest = is_volume ? multiply_add(way.y, way.y, way.z * way.z) : way.y * way.y;
  return multiply_add(way.x, way.x, rest);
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

struct WorldAxes {
  FoldedAxis across;
  FoldedAxis down;
  FoldedAxis inward;
  bool is_volume;  ///< a constant to the compiler

  /// The difference of two positions, which may be the longer way round.
  Vector<float> way(Vector<float> from, Vector<float> to) const {
    return {to.x - from.x, to.y - from.y, is_volume ? to.z - from.z : 0};
  }
  template <class Number>
  Vector<Number> shorter(Vector<Number> way) const {
    return {across.shorter(way.x), down.shorter(way.y), is_volume ? inward.shorter(way.z) : Number{}};
  }
};

/// Coordinates along one axis, both ends included. They may lie beyond the edges.
struct Interval {
  float low;
  float high;
};

/// The points at most `radius` from `center`, which is where the observer began the step.
struct Ball {
  static constexpr bool is_centered_on_observer = true;

  Vector<float> center;
  float radius;

  template <class Number>
  static Number measured(Number at) {
    return at;
  }
  /// Negative outside the area. A sign bit costs a GPU less to collect than the outcome of a comparison.
  template <class Number>
  Number slack(Vector<Number> way, bool is_volume) const {
    return radius * radius - squared_length(way, is_volume);
  }
  Interval columns(WorldAxis axis) const { return around(center.x, axis); }
  /// Along y or z.
  Interval around(float middle, WorldAxis axis) const {
    const float padded = radius + (radius + axis.length) * 0x1p-22F;  // for the rounding of distances
    return {middle - padded, middle + padded};
  }
};

/// The cells at most `radius` from the cell `center` along every axis.
struct CellWindow {
  static constexpr bool is_centered_on_observer = false;

  Vector<float> center;
  float radius;

  template <class Number>
  static Number measured(Number at) {
    return whole_part(at);
  }
  template <class Number>
  Number slack(Vector<Number> way, bool is_volume) const {
    const auto larger = [](Number a, Number b) { return a < b ? b : a; };
    const Number in_layer = larger(way.x * way.x, way.y * way.y);
    return radius * radius - (is_volume ? larger(in_layer, way.z * way.z) : in_layer);
  }
  Interval columns(WorldAxis /*axis*/) const { return {center.x - radius, center.x + radius + 1}; }
  /// A band has whole rows or layers, so the start of the last one is enough.
  Interval around(float middle, WorldAxis /*axis*/) const { return {middle - radius, middle + radius}; }
};

}  // namespace stigmo::detail

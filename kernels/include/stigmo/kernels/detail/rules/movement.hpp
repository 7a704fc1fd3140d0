// Positions and straight paths on a lattice.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

/// A point wrapped onto the grid. Leave variables of this type without `const`, or g++ 12 keeps them in
/// memory and cannot vectorize the rule.
struct Spot {
  float x;
  float y;
  bool exists;  ///< false beyond a closed edge
  float z;      ///< 0 in a plane

  Cell cell() const { return {static_cast<int32>(x), static_cast<int32>(y)}; }
};

/// Whether 0 ≤ at < length. The bits of a negative float are a large integer, so one comparison is enough.
inline bool lies_on(WorldAxis axis, float at) { return bits_of(at) < bits_of(axis.length); }

/// Moves a coordinate that is off the grid one period toward it. There is no branch, since on a small torus
/// some thread of every warp crosses an edge.
inline float wrapped_once(WorldAxis axis, float at) {
  const float raised = at < 0 ? at + axis.period : at;
  float wrapped = raised >= axis.length ? raised - axis.period : raised;
#if STIGMO_ON_GPU
  asm volatile("" : "+f"(wrapped));  // keeps this from being moved behind a branch, which would cost more
#endif
  return wrapped;
}

/// The point must be within `params.reach` of the grid, or else the result means nothing.
inline Spot spot_at(const KernelParams& params, float x, float y) {
  // A CPU predicts this branch, so it need not wait for the comparison.
  if (!STIGMO_ON_GPU && lies_on(params.across, x) && lies_on(params.down, y)) [[likely]]
    return {x, y, true, 0};
  int32 lap = 0;
  STIGMO_ROLLED
  do {
    x = wrapped_once(params.across, x);
    y = wrapped_once(params.down, y);
  } while (++lap < params.laps);
  return {x, y, lies_on(params.across, x) && lies_on(params.down, y), 0};
}

/// The same in a volume.
inline Spot spot_at(const KernelParams& params, float x, float y, float z) {
  Spot spot = spot_at(params, x, y);
  STIGMO_ROLLED
  for (int32 lap = 0; lap < params.laps; ++lap) z = wrapped_once(params.inward, z);
  return {spot.x, spot.y, spot.exists && lies_on(params.inward, z), z};
}

/// How many cells lie between two coordinates. `to` may be beyond an edge that wraps, and then counts as in
/// the cell where wrapping puts it, whatever the rounding.
inline int32 cells_between(WorldAxis axis, float from, float to) {
  int32 cells = -static_cast<int32>(from);
  for (; to < 0; to += axis.length) cells -= static_cast<int32>(axis.length);
  for (; to >= axis.length; to -= axis.length) cells += static_cast<int32>(axis.length);
  return cells + static_cast<int32>(to);
}

/// As cells_between, for an offset of less than one period from a cell's center. A whole offset is exact, so
/// the compiler can drop the arithmetic on positions for it.
inline int32 cells_from_center(WorldAxis axis, float center, float by) {
  const float lap = center + by < 0 ? axis.period : 0;
  return static_cast<int32>(by == floor(by) ? by : floor(center + by + lap) - lap - floor(center));
}

/// The larger of |a| and |b|, or a NaN if either is one.
inline float larger_size(float a, float b) {
#if STIGMO_ON_GPU && __CUDA_ARCH__ >= 800
  float larger;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(larger) : "f"(abs(a)), "f"(abs(b)));
  return larger;
#else
  return float_of(max(bits_of(abs(a)), bits_of(abs(b))));
#endif
}

/// The k of the neighbor at (dx, dy).
constexpr int32 neighbor_at(int32 dx, int32 dy) { return dy == 0 ? 2 - 2 * dx : dy > 0 ? 2 - dx : 6 + dx; }

/// Whether no wall lies on the way from (x, y) by (dx, dy). A path exactly through a corner passes
/// where diffusion does: unless both cells beside it are walls.
inline bool is_path_open(const KernelParams& params, float x, float y, float dx, float dy) {
  const Lattice& lattice = params.lattice;
  Cell cell{static_cast<int32>(x), static_cast<int32>(y)};
  Cell left{cells_between(params.across, x, x + dx), cells_between(params.down, y, y + dy)};
  const Cell sign{left.x < 0 ? -1 : 1, left.y < 0 ? -1 : 1};
  // How far the path has run along each axis when it next crosses a line of the grid.
  float run_x = sign.x > 0 ? floor(x) + 1 - x : x - floor(x);
  float run_y = sign.y > 0 ? floor(y) + 1 - y : y - floor(y);
  while (left.x != 0 || left.y != 0) {
    const float time_x = run_x * abs(dy);
    const float time_y = run_y * abs(dx);
    const int32 step_x = left.x != 0 && (left.y == 0 || time_x <= time_y) ? sign.x : 0;
    const int32 step_y = left.y != 0 && (left.x == 0 || time_y <= time_x) ? sign.y : 0;
    const int32 k = neighbor_at(step_x, step_y);
    const uint32 open = lattice.open_neighbors(cell);
    if ((open >> k & 1) == 0) return false;
    // With one cell beside it open, a diagonal is open if its end is. So most moves load one byte.
    if (max(left.x * sign.x, left.y * sign.y) == 1) return (open >> neighbor_at(left.x, left.y) & 1) != 0;
    cell = lattice.neighbor(cell, k);
    left = {left.x - step_x, left.y - step_y};
    if (step_x != 0) run_x += 1;
    if (step_y != 0) run_y += 1;
  }
  return true;
}

/// The same in a volume, where a path enters a cell through one of its faces. A path exactly through an edge
/// or a corner goes round it by an open cell, if it finds one.
inline bool is_path_open(const KernelParams& params, const float (&from)[3], const float (&by)[3]) {
  const CellSpace space{params.lattice, params.layers};
  const WorldAxis axes[3] = {params.across, params.down, params.inward};
  Cell3 cell{static_cast<int32>(from[0]), static_cast<int32>(from[1]), static_cast<int32>(from[2])};
  int32 left[3];
  float run[3];
  for (int32 axis = 0; axis < 3; ++axis) {
    left[axis] = cells_between(axes[axis], from[axis], from[axis] + by[axis]);
    run[axis] = left[axis] > 0 ? floor(from[axis]) + 1 - from[axis] : from[axis] - floor(from[axis]);
  }
  while ((left[0] | left[1] | left[2]) != 0) {
    int32 first = -1;
    float first_time = 0;
    bool is_open = false;
    Cell3 entered = cell;
    for (int32 axis = 0; axis < 3; ++axis) {
      if (left[axis] == 0) continue;
      const float time = run[axis] / abs(by[axis]);
      if (first >= 0 && (time > first_time || (time == first_time && is_open))) continue;
      first = axis;
      first_time = time;
      entered = cell;
      is_open = space.enter(entered, axis, left[axis] < 0 ? -1 : 1);
    }
    if (!is_open) return false;
    cell = entered;
    for (int32 axis = 0; axis < 3; ++axis) {
      left[axis] -= axis != first ? 0 : left[axis] < 0 ? -1 : 1;
      run[axis] += axis == first ? 1.0F : 0.0F;
    }
  }
  return true;
}

/// How far a coordinate has really gone when adding `by`, with rounding and wrapping, took it from `from` to
/// `to`.
inline float distance_gone(float from, float by, float to) {
  const float laps = Nearest::to(to - (from + by), 1).value;  // in cells, so a whole number
  return (to - laps) - from;
}

/// The distance from a positive float32 to the next lower one.
inline float spacing_below(float at) { return at - float_of(max(bits_of(at), 1U) - 1); }

/// Rounding changes a position by up to half the spacing, which is 1% of a move of this many spacings.
inline constexpr float min_spacings_in_move = 50;

/// Whether rounding can change a move by more than 1% at coordinate `at`. Moves by whole cells are exact.
inline bool is_too_short(float length, float at) {
  return length < min_spacings_in_move * spacing_below(at) && length != floor(length);
}

/// The shorter signed distance between two coordinates. `to` may lie many periods beyond an edge that wraps.
inline float shorter_way(WorldAxis axis, float per_length, float from, float to) {
  const float way = to - from;
  if (abs(way) <= axis.length / 2) return way;
  const float other = way < 0 ? way + axis.period : way - axis.period;
  return abs(other) <= axis.length / 2 ? other : fma(-Nearest::to(way, per_length).value, axis.period, way);
}

}  // namespace stigmo::detail

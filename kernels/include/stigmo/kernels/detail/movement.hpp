// Positions and straight paths on a lattice.
#pragma once

#include <stigmo/kernels/detail/agents.hpp>

namespace stigmo::detail {

/// A point brought onto the grid.
struct Spot {
  float x;
  float y;
  Cell unwrapped;  ///< what brings its cell back beyond the joined edges that it has crossed
  bool exists;     ///< false beyond a closed edge

  Cell cell() const { return {static_cast<int32>(x), static_cast<int32>(y)}; }
};

/// Whether 0 ≤ at < length. Negative floats have large bits, so one comparison does.
inline bool lies_within(float at, float length) { return bits_of(at) < bits_of(length); }

inline void wrap_axis(float& at, float length, int32& unwrapped) {
  for (; at < 0; at += length) unwrapped -= static_cast<int32>(length);
  for (; at >= length; at -= length) unwrapped += static_cast<int32>(length);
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

/// What wrap_axis makes of a coordinate that is within one length of the grid.
inline float wrapped_once(float at, float length) {
  const float raised = at < 0 ? at + length : at;
  float wrapped = raised >= length ? raised - length : raised;
#if STIGMO_ON_GPU
  asm volatile("" : "+f"(wrapped));  // keeps this from being moved behind a branch, which would cost more
#endif
  return wrapped;
}

/// The point must be finite.
inline Spot spot_at(const Scene& scene, float x, float y) {
  Spot spot{x, y, {}, true};
  if (lies_within(x, scene.width) && lies_within(y, scene.height)) [[likely]]
    return spot;
  if (scene.lattice.wraps_x()) wrap_axis(spot.x, scene.width, spot.unwrapped.x);
  if (scene.lattice.wraps_y()) wrap_axis(spot.y, scene.height, spot.unwrapped.y);
  spot.exists = lies_within(spot.x, scene.width) && lies_within(spot.y, scene.height);
  return spot;
}

/// The k of the neighbor at (dx, dy).
constexpr int32 neighbor_at(int32 dx, int32 dy) { return dy == 0 ? 2 - 2 * dx : dy > 0 ? 2 - dx : 6 + dx; }

/// Whether no wall lies on the way from (x, y) by (dx, dy) to `end`. A path exactly through a corner passes
/// where diffusion does: unless both cells beside it are walls.
inline bool is_path_open(const Lattice& lattice, float x, float y, float dx, float dy, const Spot& end) {
  Cell cell{static_cast<int32>(x), static_cast<int32>(y)};
  Cell left{end.cell().x + end.unwrapped.x - cell.x, end.cell().y + end.unwrapped.y - cell.y};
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
    if ((lattice.open_neighbors(cell) >> k & 1) == 0) return false;
    cell = lattice.neighbor(cell, k);
    left = {left.x - step_x, left.y - step_y};
    if (step_x != 0) run_x += 1;
    if (step_y != 0) run_y += 1;
  }
  return true;
}

/// The shorter way from one coordinate to another.
inline float shorter_way(float from, float to, float length, bool wraps) {
  const float way = to - from;
  return !wraps || abs(way) <= length / 2 ? way : way < 0 ? way + length : way - length;
}

}  // namespace stigmo::detail

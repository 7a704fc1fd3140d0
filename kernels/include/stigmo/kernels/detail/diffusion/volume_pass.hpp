// Diffusion and evaporation in a volume, where a cell has six neighbors. A pass over memory takes one or
// several steps. A plane whose faces hold fixed values is stepped as a volume of one layer.
#pragma once

#include <stigmo/kernels/detail/diffusion/stencil.hpp>
#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/kernels/detail/program.hpp>

namespace stigmo::detail {

/// An outer face that is not joined to the opposite one.
struct Face {
  float sign = 1;
  float offset = -0.0F;

  /// The face lies midway between a cell and its mirror image, so the mean of the two is the face's value.
  static constexpr Face holding(float value) { return {-1, 2 * value}; }
  constexpr bool is_fixed() const { return sign < 0; }
  constexpr float value() const { return offset / 2; }
  /// What the cell `c` beside the face has for a neighbor. A closed face gives `c` itself.
  float beyond(float c) const { return fma(sign, c, offset); }
};

/// By axis: the face at coordinate 0, and the one at the far end.
struct Faces {
  Face of[3][2];
};

/// Writes some rows of some layers of `target` as they stand `steps` steps after `source`. Of `source` it
/// reads `steps` more on every side. Both are 64-byte aligned, and do not overlap.
struct VolumePass {
  const float* source;
  float* target;
  const uint8* passages;  ///< null without walls
  int64 pitch;
  int32 lengths[3];  ///< of the cells in memory, along x, y and z
  bool wraps[3];
  Faces faces;
  Rates rates;
  Rows rows;  ///< of a layer; like the layers, they do not wrap
  Rows layers;
  int32 steps;           ///< from 1 to max_steps_in_volume_pass
  const uint32* halted;  ///< if given, the pass does nothing while this word is not 0

  /// A coordinate that is wrapped if its axis wraps, and else clamped.
  constexpr int32 folded(int32 axis, int32 at) const {
    const int32 length = lengths[axis];
    if (at >= 0 && at < length) return at;
    return wraps[axis] ? (at % length + length) % length : at < 0 ? 0 : length - 1;
  }
  constexpr bool exists(int32 axis, int32 at) const { return wraps[axis] || (at >= 0 && at < lengths[axis]); }
  /// Whether the cell at this coordinate lies beside the near face (`end` 0) or the far one (1).
  constexpr bool is_at_face(int32 axis, int32 end, int32 at) const {
    return !wraps[axis] && at == end * (lengths[axis] - 1);
  }
  /// The passages that would lead from a cell to the faces beside it.
  constexpr uint32 passages_to_faces(Cell3 cell) const {
    const auto along = [&](int32 axis, int32 at) {
      return uint32{is_at_face(axis, 0, at)} << passage_bit(axis, 0) | uint32{is_at_face(axis, 1, at)}
                                                                           << passage_bit(axis, 1);
    };
    return along(0, cell.x) | along(1, cell.y) | along(2, cell.z);
  }
};

/// More steps would move fewer bytes, but a GPU has no registers for them.
inline constexpr int32 max_steps_in_volume_pass = 3;

/// The new value of a cell `c`, where `around[axis][end]` is a neighbor's value, or `c` if that one is
/// blocked.
inline float step_in_volume(float c, const float (&around)[3][2], Rates rates) {
  const float sum =
      ((around[0][0] + around[0][1]) + (around[1][0] + around[1][1])) + (around[2][0] + around[2][1]);
  return relax(c, fma(-6, c, sum), rates);
}

/// The same where `around` may hold the values of walls.
inline float step_among_walls(float c, float (&around)[3][2], uint32 passages, uint32 to_faces, Rates rates) {
  for (int32 side = 0; side < 6; ++side) {
    float& neighbor = around[side / 2][side % 2];
    neighbor = ((passages | to_faces) >> passage_bit(side / 2, side % 2) & 1) != 0 ? neighbor : c;
  }
  const float stepped = step_in_volume(c, around, rates);
  return passages == wall_passages ? 0 : stepped;
}

extern const Program<VolumePass> diffuse_volume;

}  // namespace stigmo::detail

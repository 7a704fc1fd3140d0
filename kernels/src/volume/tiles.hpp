// How a pass over a volume is cut into a GPU's blocks.
#pragma once

#include <stigmo/kernels/detail/diffusion/volume_pass.hpp>

namespace stigmo::detail {

/// The most that a multiprocessor's registers can hold. A few spilled registers cost more than a larger tile
/// gains.
struct VolumeShape {
  int32 rows;  ///< of a warp
  int32 warps;
  int32 blocks;  ///< that run at once
};

constexpr VolumeShape volume_shape(int32 steps, bool has_walls) {
  if (steps == 1) return has_walls ? VolumeShape{2, 12, 2} : VolumeShape{4, 8, 2};
  return steps == 2 && !has_walls ? VolumeShape{4, 12, 1} : VolumeShape{2, 16, 1};
}

struct VolumeTiling {
  /// The first and the last lane of a warp hold its margins.
  static constexpr int32 own_columns = 4 * 30;

  int32 across;
  int32 down;
  int32 own_rows;
  int32 own_layers;

  /// A kernel works this out again from the size of its launch.
  static constexpr VolumeTiling of(const VolumePass& pass, int32 rows_in_block, uint32 blocks) {
    const auto parts = [](uint32 whole, uint32 part) {
      return static_cast<int32>((whole + part - 1) / part);
    };
    const int32 across = parts(pass.lengths[0], own_columns);
    const int32 own_rows = rows_in_block - 2 * pass.steps;
    const int32 down = parts(pass.rows.count, own_rows);
    return {across, down, own_rows, parts(pass.layers.count, max(blocks / across / down, 1U))};
  }
};

}  // namespace stigmo::detail

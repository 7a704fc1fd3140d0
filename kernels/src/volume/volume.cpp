#include "volume/cpu_walk.hpp"
#include "volume/tiles.hpp"

namespace stigmo::detail {

extern const GpuCode volume_code;

namespace {

GpuLaunch plan_volume_on_gpu(const VolumePass& pass, const GpuLimits& limits) {
  constexpr const char* entries[2][max_steps_in_volume_pass] = {
      {"walk_volume_1", "walk_volume_2", "walk_volume_3"},
      {"walk_walled_volume_1", "walk_walled_volume_2", "walk_walled_volume_3"}};
  const VolumeShape shape = volume_shape(pass.steps, pass.passages != nullptr);
  const int32 warp_bytes = 2 * pass.steps * 2 * 32 * 16;
  const int32 most_warps = min(shape.warps, limits.shared_bytes / warp_bytes);
  // The tiles are made equally high.
  const int64 down = divide_up(pass.rows.count, most_warps * shape.rows - 2 * pass.steps);
  const auto warps =
      static_cast<int32>(divide_up(divide_up(pass.rows.count, down) + 2 * pass.steps, shape.rows));
  const VolumeTiling tiling = VolumeTiling::of(pass, warps * shape.rows, 1);
  const int64 tiles = int64{tiling.across} * tiling.down;

  // More ranges of layers fill the GPU more evenly, but each repeats some layers at its ends.
  const int64 at_once = int64{limits.multiprocessors} * shape.blocks;
  // Tiles at a face or at a ragged end finish later than others, by about so many quarters of their time.
  const int64 lateness = pass.lengths[0] % 4 != 0 ? 3 : pass.wraps[1] ? 0 : 1;
  const auto time_of = [&](int64 ranges) {
    return (4 * divide_up(tiles * ranges, at_once) + lateness) *
           (divide_up(pass.layers.count, ranges) + 2 * pass.steps + 1);
  };
  // A single step waits only for memory, which serves it best if the tiles of a layer stay close in time.
  const int64 fewest = pass.steps == 1 ? divide_up(pass.layers.count, 48) : 1;
  int64 best = fewest;
  for (int64 ranges = fewest + 1; ranges <= min<int64>(pass.layers.count, fewest + 128); ++ranges) {
    if (time_of(ranges) < time_of(best)) best = ranges;
  }
  return {entries[pass.passages != nullptr][pass.steps - 1], static_cast<uint32>(tiles * best),
          static_cast<uint32>(32 * warps), static_cast<uint32>(warps * warp_bytes)};
}

}  // namespace

constinit const Program<VolumePass> diffuse_volume =
    make_program<VolumePass, plan_volume_on_gpu, plan_volume_on_cpu, diffuse_volume_on_cpu>("diffuse_volume",
                                                                                            volume_code);

}  // namespace stigmo::detail

#include <stigmo/kernels/detail/diffusion_tiles.hpp>

namespace stigmo::detail {
namespace {

/// How many bands finish soonest when each warp pays for its margin, and a scheduler's warps take turns.
int64 quickest_bands(int64 rows, int64 tiles_in_band, int32 steps, int64 schedulers) {
  int64 best_bands = 1;
  int64 best_time = -1;
  for (int64 warps_each = 1; warps_each <= 32; ++warps_each) {
    const int64 bands = max<int64>(1, min(rows, warps_each * schedulers / tiles_in_band));
    const int64 turns = divide_up(bands * tiles_in_band, schedulers);
    const int64 waves = divide_up(turns, resident_tile_blocks(steps));
    // Stalls that no other warp hides cost about half a turn a wave.
    const int64 time = (divide_up(rows, bands) + 2 * steps) * (2 * turns + waves);
    if (best_time >= 0 && time >= best_time) continue;
    best_time = time;
    best_bands = bands;
  }
  return best_bands;
}

}  // namespace

GpuLaunch plan_tiles(const char* entry, const DiffusionPass& pass, const GpuLimits& limits) {
  const int64 rows = pass.end_row - pass.first_row;
  if (rows <= 0) return {entry, 0, tile_block_threads};
  const Tiling tiling{pass, pass.steps};
  const int64 schedulers = int64{limits.multiprocessors} * tile_block_warps;
  int64 bands = quickest_bands(rows, tiling.tiles_in_band(), pass.steps, schedulers);
  // Where memory sets the pace, short tiles make the card sweep through it in order.
  if (pass.steps <= 2) bands = max(bands, divide_up(rows, 7 * pass.steps));
  const int64 tiles = bands * tiling.tiles_in_band() + tiling.thin_tiles();
  return {entry, static_cast<uint32>(divide_up(tiles, tile_block_warps)), tile_block_threads};
}

}  // namespace stigmo::detail

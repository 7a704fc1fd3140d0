#include <bit>
#include <stigmo/kernels/detail/diffusion/tiles.hpp>

namespace stigmo::detail {
namespace {

/// How many row bands give each scheduler `warps_each` warps of a walk, after setting aside warps for the
/// thin tiles, which run in several turns.
int64 row_bands_that_fill(const WalkTiling& tiling, int64 rows, int64 schedulers, int32 warps_each) {
  constexpr int32 thin_tile_cost = 2 * 3 * walk_steps;  // in ordinary rows, with its margins
  const int64 warps = schedulers * warps_each;
  const int64 thin_turns = 1 + rows * tiling.tiles_in_row_band() / warps / thin_tile_cost;
  const int64 thin_warps = round_up(divide_up(tiling.thin_tiles(), thin_turns), max_walk_warps);
  return max<int64>(1, min(rows, (warps - tiling.gap() - thin_warps) / tiling.tiles_in_row_band()));
}

/// The first choice from `first` to `last` with the least `time`.
template <class Time>
int32 quickest(int32 first, int32 last, const Time& time) {
  int32 best = first;
  for (int32 choice = first + 1; choice <= last; ++choice) best = time(choice) < time(best) ? choice : best;
  return best;
}

}  // namespace

bool is_for_walking(const DiffusionPass& pass, const GpuLimits& limits) {
  if (pass.steps != walk_steps || (pass.lattice.passages && !pass.has_walls_everywhere)) return false;
  // Each warp of a walk computes a margin of rows, so it needs many rows to amortize that cost.
  const int64 rows = int64{count_column_bands(pass.lattice, walk_steps)} * (pass.end_row - pass.first_row);
  return rows / limits.multiprocessors >= (pass.lattice.passages                ? 1000
                                           : pass.lattice.edges == Edges::torus ? 130
                                                                                : 250);
}

GpuLaunch plan_single_step(const char* entry, const DiffusionPass& pass) {
  const int64 blocks = divide_up(EvenTiling{pass, 1, single_step_rows}.tiles(), single_step_warps);
  return {entry, static_cast<uint32>(blocks), 32 * single_step_warps};
}

GpuLaunch plan_walk(const char* entry, const DiffusionPass& pass, const GpuLimits& limits) {
  const WalkTiling tiling{pass};
  const int64 rows = pass.end_row - pass.first_row;
  const int64 schedulers = int64{limits.multiprocessors} * schedulers_in_multiprocessor;
  const auto turns_of = [&](int64 row_bands) {
    return divide_up(row_bands * tiling.tiles_in_row_band(), schedulers);
  };
  // Half a block of tiles at the edges could share a multiprocessor, and its cache, with other tiles.
  const auto has_half_blocks = [&](int64 row_bands) { return turns_of(row_bands) == 1 && tiling.gap() == 0; };
  // A scheduler's warps take turns, and each pays for its margin. A lone warp stalls, and is 1/8 slower.
  const auto time_with = [&](int32 warps_each) {
    const int64 row_bands = row_bands_that_fill(tiling, rows, schedulers, warps_each);
    const int64 eighths = has_half_blocks(row_bands) ? 9 : 8 * round_up(turns_of(row_bands), 2);
    return (divide_up(rows, row_bands) + int64{2} * walk_steps) * eighths;
  };
  const int64 row_bands = row_bands_that_fill(tiling, rows, schedulers, quickest(1, 16, time_with));
  const int32 warps = has_half_blocks(row_bands) ? max_walk_warps / 2 : max_walk_warps;
  const int64 tiles = row_bands * tiling.tiles_in_row_band() + tiling.gap() + tiling.thin_tiles();
  return {entry, static_cast<uint32>(divide_up(tiles, warps)), 32U * warps};
}

GpuLaunch plan_stacks(const char* entry, const DiffusionPass& pass, int32 count, const GpuLimits& limits) {
  const auto blocks_with = [&](int32 warps) { return count * EvenTiling::of_stacks(pass, warps).tiles(); };
  // A stack whose warps are not a power of two leaves registers or schedulers idle.
  const auto time_with = [&](int32 warps) {
    const int64 blocks_each = divide_up(blocks_with(warps), limits.multiprocessors);
    return divide_up(blocks_each * std::bit_ceil<uint32>(warps), schedulers_in_multiprocessor);
  };
  const int32 warps = quickest(2 * pass.steps / stacked_rows + 1, max_stacked_warps, time_with);
  return {entry, static_cast<uint32>(blocks_with(warps)), 32U * warps};
}

}  // namespace stigmo::detail

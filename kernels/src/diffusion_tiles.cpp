#include <bit>
#include <stigmo/kernels/detail/diffusion_tiles.hpp>

namespace stigmo::detail {
namespace {

/// Where memory sets the pace, short tiles make the card sweep through it in order.
constexpr int32 rows_of_single_step = 7;

/// How many bands of a walk give each scheduler `warps_each`, and leave room for the thin tiles to take
/// turns.
int64 bands_that_fill(const DiffusionPass& pass, int32 warps_each, const GpuLimits& limits) {
  const WalkTiling tiling{pass, pass.steps};
  const int64 rows = pass.end_row - pass.first_row;
  const int64 warps = int64{limits.multiprocessors} * schedulers_in_multiprocessor * warps_each;
  // A thin tile and its margins are three times `steps` rows, at twice the cost.
  const int64 thin_turns = 1 + rows * tiling.tiles_in_band() / warps / (6 * int64{pass.steps});
  const int64 thin_warps = round_up(divide_up(tiling.thin_tiles(), thin_turns), most_walk_warps(pass.steps));
  return max<int64>(1, min(rows, (warps - tiling.gap() - thin_warps) / tiling.tiles_in_band()));
}

/// The choice from `first` to `last` with the least `time`.
template <class Time>
int32 quickest(int32 first, int32 last, const Time& time) {
  int32 best = first;
  for (int32 choice = first + 1; choice <= last; ++choice) best = time(choice) < time(best) ? choice : best;
  return best;
}

}  // namespace

bool is_for_walking(const DiffusionPass& pass, const GpuLimits& limits) {
  if (pass.steps == 1) return true;
  if (pass.steps != max_steps_in_pass || pass.lattice.passages) return false;
  // Each warp of a walk pays for a margin of rows, so it needs many rows to share that among.
  const int64 rows = int64{count_strips(pass.lattice, pass.steps)} * (pass.end_row - pass.first_row);
  return rows / limits.multiprocessors >= (pass.lattice.edges == Edges::torus ? 130 : 250);
}

GpuLaunch plan_walk(const char* entry, const DiffusionPass& pass, const GpuLimits& limits) {
  const int64 rows = pass.end_row - pass.first_row;
  if (rows <= 0) return {entry, 0, 32};
  const WalkTiling tiling{pass, pass.steps};
  const int64 schedulers = int64{limits.multiprocessors} * schedulers_in_multiprocessor;
  const auto turns_of = [&](int64 bands) { return divide_up(bands * tiling.tiles_in_band(), schedulers); };
  const int32 turns_together = most_walk_warps(pass.steps) / schedulers_in_multiprocessor;
  // A scheduler's warps take turns, and each pays for its margin. One alone stalls for an eighth longer.
  const auto time_with = [&](int32 warps_each) {
    const int64 bands = bands_that_fill(pass, warps_each, limits);
    const int64 eighths = turns_of(bands) == 1 ? 9 : 8 * round_up(turns_of(bands), turns_together);
    return (divide_up(rows, bands) + 2 * int64{pass.steps}) * eighths;
  };
  const int64 bands = pass.steps == 1
                          ? max(bands_that_fill(pass, 4, limits), divide_up(rows, rows_of_single_step))
                          : bands_that_fill(pass, quickest(tiling.gap() == 0 ? 1 : 2, 16, time_with), limits);
  const int32 warps =
      turns_of(bands) == 1 && tiling.gap() == 0 ? schedulers_in_multiprocessor : most_walk_warps(pass.steps);
  const int64 tiles = bands * tiling.tiles_in_band() + tiling.gap() + tiling.thin_tiles();
  return {entry, static_cast<uint32>(divide_up(tiles, warps)), 32U * warps};
}

GpuLaunch plan_stacks(const char* entry, const DiffusionPass& pass, int32 count, const GpuLimits& limits) {
  if (pass.end_row <= pass.first_row) return {entry, 0, 32};
  const auto blocks_with = [&](int32 warps) { return count * StackTiling{pass, warps}.tiles(); };
  const int32 warps = quickest(2 * pass.steps / stacked_rows + 1, most_stacked_warps, [&](int32 choice) {
    const int64 blocks_each = divide_up(blocks_with(choice), limits.multiprocessors);
    // Warps that a stack lacks from a power of two leave registers or schedulers idle.
    return divide_up(blocks_each * std::bit_ceil<uint32>(choice), schedulers_in_multiprocessor);
  });
  return {entry, static_cast<uint32>(blocks_with(warps)), 32U * warps};
}

}  // namespace stigmo::detail

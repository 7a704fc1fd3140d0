#include <bit>
#include <stigmo/kernels/detail/diffusion_tiles.hpp>

#include "diffusion_cpu.hpp"

namespace stigmo::detail {

extern const GpuCode diffusion_code;

namespace {

GpuLaunch plan_diffusion_on_gpu(const DiffusionPass& pass, const GpuLimits& limits) {
  using Entries = const char* const[2];
  static constexpr Entries open[] = {{"diffuse_tallies_4", "diffuse_tallies_8"},
                                     {"diffuse_x1_4", "diffuse_x1_8"},
                                     {"diffuse_x2_4", "diffuse_x2_8"},
                                     {"diffuse_x4_4", "diffuse_x4_8"},
                                     {"diffuse_x8_4", "diffuse_x8_8"}};
  static constexpr Entries walled[] = {{"diffuse_walls_tallies_4", "diffuse_walls_tallies_8"},
                                       {"diffuse_walls_x1_4", "diffuse_walls_x1_8"},
                                       {"diffuse_walls_x2_4", "diffuse_walls_x2_8"},
                                       {"diffuse_walls_x4_4", "diffuse_walls_x4_8"}};
  const auto kind = pass.tallies ? 0 : std::bit_width(static_cast<uint32>(pass.steps));
  return plan_tiles((pass.lattice.passages ? walled : open)[kind][pass.lattice.neighbors == 8], pass, limits);
}

/// More steps a pass move fewer bytes, but widen the margins that are computed twice.
int32 most_useful_steps(const Lattice& lattice) {
  const int64 cells = int64{lattice.width} * lattice.height;
  if (lattice.height < 4 && cells > 1 << 20) return 2;
  if (lattice.passages) return 4;
  return lattice.edges == Edges::torus || cells >= 1 << 24 ? max_steps_in_pass : 4;
}

}  // namespace

int32 steps_in_pass(const Lattice& lattice, int64 remaining) {
  return static_cast<int32>(std::bit_floor<uint64>(min<int64>(remaining, most_useful_steps(lattice))));
}

constinit const Program<DiffusionPass> diffuse =
    make_program<DiffusionPass, plan_diffusion_on_gpu, plan_diffusion_on_cpu, diffuse_on_cpu>("diffuse",
                                                                                              diffusion_code);

}  // namespace stigmo::detail

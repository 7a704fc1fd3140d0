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

GpuLaunch plan_batch_on_gpu(const DiffusionBatch& batch, GpuLimits limits) {
  static constexpr const char* entries[2][2][2] = {
      {{"diffuse_batch_short_4", "diffuse_batch_short_8"}, {"diffuse_batch_long_4", "diffuse_batch_long_8"}},
      {{"diffuse_batch_walls_short_4", "diffuse_batch_walls_short_8"},
       {"diffuse_batch_walls_long_4", "diffuse_batch_walls_long_8"}}};
  const DiffusionPass first = batch.pass(0);
  limits.multiprocessors = static_cast<int32>(divide_up(limits.multiprocessors, batch.count));
  GpuLaunch launch =
      plan_tiles(entries[first.lattice.passages != nullptr][batch.steps > 1][batch.lattice.neighbors == 8],
                 first, limits);
  launch.blocks *= batch.count;
  return launch;
}

int64 plan_batch_on_cpu(const DiffusionBatch& batch, int32 /*threads*/) { return batch.count; }

void diffuse_member_on_cpu(const DiffusionBatch& batch, int64 member, int64 /*members*/) {
  const DiffusionPass pass = batch.pass(static_cast<int32>(member));
  const int64 parts = plan_diffusion_on_cpu(pass, 1);
  for (int64 part = 0; part < parts; ++part) diffuse_on_cpu(pass, part, parts);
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

constinit const Program<DiffusionBatch> diffuse_batch =
    make_program<DiffusionBatch, plan_batch_on_gpu, plan_batch_on_cpu, diffuse_member_on_cpu>("diffuse_batch",
                                                                                              diffusion_code);

}  // namespace stigmo::detail

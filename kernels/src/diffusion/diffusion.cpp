#include <stigmo/kernels/detail/diffusion/tiles.hpp>

#include "diffusion/cpu.hpp"

namespace stigmo::detail {

extern const GpuCode diffusion_code;

namespace {

/// A kernel's names for 4 and for 8 neighbors.
struct Entries {
  const char* four;
  const char* eight;

  const char* of(const Lattice& lattice) const { return lattice.neighbors == 8 ? eight : four; }
};

Entries single_step_entries(const DiffusionPass& pass) {
  if (pass.lattice.passages) {
    return pass.tallies ? Entries{"diffuse_tallies_walled_4", "diffuse_tallies_walled_8"}
                        : Entries{"diffuse_once_walled_4", "diffuse_once_walled_8"};
  }
  return pass.tallies ? Entries{"diffuse_tallies_4", "diffuse_tallies_8"}
                      : Entries{"diffuse_once_4", "diffuse_once_8"};
}

GpuLaunch plan_diffusion_on_gpu(const DiffusionPass& pass, const GpuLimits& limits) {
  if (pass.steps == 1) return plan_single_step(single_step_entries(pass).of(pass.lattice), pass);
  if (is_for_walking(pass, limits)) {
    const Entries walk = pass.lattice.passages
                             ? Entries{"diffuse_walking_walled_4", "diffuse_walking_walled_8"}
                             : Entries{"diffuse_walking_4", "diffuse_walking_8"};
    return plan_walk(walk.of(pass.lattice), pass, limits);
  }
  return plan_stacks(Entries{"diffuse_stacked_4", "diffuse_stacked_8"}.of(pass.lattice), pass, 1, limits);
}

GpuLaunch plan_batch_on_gpu(const DiffusionBatch& batch, const GpuLimits& limits) {
  return plan_stacks(Entries{"diffuse_batch_4", "diffuse_batch_8"}.of(batch.lattice), batch.pass(0),
                     batch.count, limits);
}

int64 plan_batch_on_cpu(const DiffusionBatch& batch, int32 /*threads*/) { return batch.count; }

void diffuse_grid_on_cpu(const DiffusionBatch& batch, int64 grid, int64 /*grids*/) {
  const DiffusionPass pass = batch.pass(static_cast<int32>(grid));
  const int64 parts = plan_diffusion_on_cpu(pass, 1);
  for (int64 part = 0; part < parts; ++part) diffuse_on_cpu(pass, part, parts);
}

}  // namespace

// More steps per pass move fewer bytes, but widen the margins that are computed twice.
int32 steps_in_pass(const Lattice& lattice, int64 remaining) {
  const bool is_all_margin = lattice.height < 4 && int64{lattice.width} * lattice.height > 1 << 20;
  return static_cast<int32>(min<int64>(remaining, is_all_margin ? 2 : max_steps_in_pass));
}

constinit const Program<DiffusionPass> diffuse =
    make_program<DiffusionPass, plan_diffusion_on_gpu, plan_diffusion_on_cpu, diffuse_on_cpu>("diffuse",
                                                                                              diffusion_code);

constinit const Program<DiffusionBatch> diffuse_batch =
    make_program<DiffusionBatch, plan_batch_on_gpu, plan_batch_on_cpu, diffuse_grid_on_cpu>("diffuse_batch",
                                                                                            diffusion_code);

}  // namespace stigmo::detail

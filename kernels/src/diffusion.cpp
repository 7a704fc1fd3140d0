#include <stigmo/kernels/detail/diffusion.hpp>

#include "plain_diffusion.hpp"

namespace stigmo::detail {

extern const GpuCode diffusion_code;

namespace {

GpuLaunch plan_gpu(const DiffusionPass& pass, const GpuLimits& /*limits*/) {
  const int64 cells = int64{pass.lattice.width} * (pass.end_row - pass.first_row);
  return {"diffuse", static_cast<uint32>(divide_up(cells, 256)), 256};
}

int64 plan_cpu(const DiffusionPass& pass, int32 /*threads*/) { return pass.end_row - pass.first_row; }

void run_cpu(const DiffusionPass& pass, int64 part, int64 /*parts*/) {
  for (int32 x = 0; x < pass.lattice.width; ++x)
    diffuse_cell(pass, {x, pass.first_row + static_cast<int32>(part)});
}

}  // namespace

int32 steps_in_pass(const Lattice& /*lattice*/, int64 /*remaining*/) { return 1; }

constinit const Program<DiffusionPass> diffuse =
    make_program<DiffusionPass, plan_gpu, plan_cpu, run_cpu>("diffuse", diffusion_code);

}  // namespace stigmo::detail

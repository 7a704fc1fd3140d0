#include "diffusion/gpu_once.hpp"
#include "diffusion/gpu_stack.hpp"
#include "diffusion/gpu_walk.hpp"

namespace stigmo::detail {

#define STIGMO_ENTRY(warps, resident_blocks) \
  extern "C" __global__ void __launch_bounds__(32 * (warps), resident_blocks)

#define STIGMO_SINGLE_STEP(name, neighbors, walls, Field)                                               \
  STIGMO_ENTRY(single_step_warps, resident_single_steps) name##_##neighbors(const DiffusionPass pass) { \
    diffuse_once<neighbors, walls, Field>(pass);                                                        \
  }

// Each grid of a batch gets an equal range of the blocks.
#define STIGMO_DIFFUSION_KERNELS(neighbors)                                                                \
  STIGMO_SINGLE_STEP(diffuse_once, neighbors, false, PlainField)                                           \
  STIGMO_SINGLE_STEP(diffuse_once_walled, neighbors, true, PlainField)                                     \
  STIGMO_SINGLE_STEP(diffuse_tallies, neighbors, false, TalliedField)                                      \
  STIGMO_SINGLE_STEP(diffuse_tallies_walled, neighbors, true, TalliedField)                                \
  STIGMO_ENTRY(max_walk_warps, 1) diffuse_walking_##neighbors(const DiffusionPass pass) {                  \
    diffuse_by_walking<neighbors, false>(pass);                                                            \
  }                                                                                                        \
  STIGMO_ENTRY(max_walk_warps, 1) diffuse_walking_walled_##neighbors(const DiffusionPass pass) {           \
    diffuse_by_walking<neighbors, true>(pass);                                                             \
  }                                                                                                        \
  STIGMO_ENTRY(max_stacked_warps, resident_stacks) diffuse_stacked_##neighbors(const DiffusionPass pass) { \
    diffuse_in_stack<neighbors>(pass, blockIdx.x);                                                         \
  }                                                                                                        \
  STIGMO_ENTRY(max_stacked_warps, resident_stacks)                                                         \
  diffuse_batch_##neighbors(const __grid_constant__ DiffusionBatch batch) {                                \
    const uint32 blocks = gridDim.x / batch.count;                                                         \
    diffuse_in_stack<neighbors>(batch.pass(blockIdx.x / blocks), blockIdx.x % blocks);                     \
  }

STIGMO_DIFFUSION_KERNELS(4)
STIGMO_DIFFUSION_KERNELS(8)

}  // namespace stigmo::detail

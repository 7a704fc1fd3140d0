#include "diffusion_stack.hpp"
#include "diffusion_walk.hpp"

namespace stigmo::detail {

#define STIGMO_WALK_KERNEL(name, steps, neighbors, walls, Field)                                         \
  extern "C" __global__ void __launch_bounds__(32 * most_walk_warps(steps), resident_walk_blocks(steps)) \
      name##_##neighbors(const DiffusionPass pass) {                                                     \
    diffuse_by_walking<steps, neighbors, walls, Field>(pass);                                            \
  }

// Each member of a batch has an equal stretch of the blocks.
#define STIGMO_DIFFUSION_KERNELS(neighbors)                                              \
  STIGMO_WALK_KERNEL(diffuse_once, 1, neighbors, false, PlainField)                      \
  STIGMO_WALK_KERNEL(diffuse_once_walled, 1, neighbors, true, PlainField)                \
  STIGMO_WALK_KERNEL(diffuse_tallies, 1, neighbors, false, TalliedField)                 \
  STIGMO_WALK_KERNEL(diffuse_tallies_walled, 1, neighbors, true, TalliedField)           \
  STIGMO_WALK_KERNEL(diffuse_far, max_steps_in_pass, neighbors, false, PlainField)       \
  extern "C" __global__ void __launch_bounds__(32 * most_stacked_warps, resident_stacks) \
      diffuse_stacked_##neighbors(const DiffusionPass pass) {                            \
    diffuse_in_stack<neighbors>(pass, blockIdx.x);                                       \
  }                                                                                      \
  extern "C" __global__ void __launch_bounds__(32 * most_stacked_warps, resident_stacks) \
      diffuse_batch_##neighbors(const __grid_constant__ DiffusionBatch batch) {          \
    const uint32 blocks = gridDim.x / batch.count;                                       \
    diffuse_in_stack<neighbors>(batch.pass(blockIdx.x / blocks), blockIdx.x % blocks);   \
  }

STIGMO_DIFFUSION_KERNELS(4)
STIGMO_DIFFUSION_KERNELS(8)

}  // namespace stigmo::detail

#include <stigmo/kernels/detail/diffusion_warp.hpp>

namespace stigmo::detail {

struct TalliedField : PlainField {
  struct Quad : PlainField::Quad {
    LaneBytes tallies;
  };

  float unit = __ldg(pass.tally_unit);

  const uint8* word_of(Cell cell) const {
    return reinterpret_cast<const uint8*>(pass.tallies + tally_word(pass.lattice.pitch, cell.x, cell.y));
  }

  void fetch(Cell first, Quad& quad) const {
    PlainField::fetch(first, quad);
    quad.tallies.fetch(word_of(first));
  }

  void fetch(Cell cell, Quad& quad, int32 i) const {
    PlainField::fetch(cell, quad, i);
    quad.tallies.append(word_of(cell) + (cell.x & 3));
  }

  float value(const Quad& quad, int32 i) const { return with_tally(quad.cells[i], quad.tallies[i], unit); }
};

#define STIGMO_KERNEL_OF(name, steps, neighbors, walls, Field)                                  \
  extern "C" __global__ void __launch_bounds__(tile_block_threads, resident_tile_blocks(steps)) \
      name##_##neighbors(const DiffusionPass pass) {                                            \
    diffuse_tile<steps, neighbors, walls>(pass, Field{pass});                                   \
  }

#define STIGMO_KERNELS_OF(name, steps, walls, Field) \
  STIGMO_KERNEL_OF(name, steps, 4, walls, Field)     \
  STIGMO_KERNEL_OF(name, steps, 8, walls, Field)

STIGMO_KERNELS_OF(diffuse_x1, 1, false, PlainField)
STIGMO_KERNELS_OF(diffuse_x2, 2, false, PlainField)
STIGMO_KERNELS_OF(diffuse_x4, 4, false, PlainField)
STIGMO_KERNELS_OF(diffuse_x8, 8, false, PlainField)
STIGMO_KERNELS_OF(diffuse_tallies, 1, false, TalliedField)
STIGMO_KERNELS_OF(diffuse_walls_x1, 1, true, PlainField)
STIGMO_KERNELS_OF(diffuse_walls_x2, 2, true, PlainField)
STIGMO_KERNELS_OF(diffuse_walls_x4, 4, true, PlainField)
STIGMO_KERNELS_OF(diffuse_walls_tallies, 1, true, TalliedField)

// Each member of a batch has an equal stretch of the blocks.
#define STIGMO_BATCH_KERNEL(name, steps, neighbors, walls)                                      \
  extern "C" __global__ void __launch_bounds__(tile_block_threads, resident_tile_blocks(steps)) \
      name##_##neighbors(const __grid_constant__ DiffusionBatch batch) {                        \
    const uint32 blocks = gridDim.x / batch.count;                                              \
    const DiffusionPass pass = batch.pass(blockIdx.x / blocks);                                 \
    diffuse_tile<steps, neighbors, walls>(pass, PlainField{pass}, blockIdx.x % blocks, blocks); \
  }

#define STIGMO_BATCH_KERNELS(name, steps, walls) \
  STIGMO_BATCH_KERNEL(name, steps, 4, walls)     \
  STIGMO_BATCH_KERNEL(name, steps, 8, walls)

STIGMO_BATCH_KERNELS(diffuse_batch_short, 1, false)
STIGMO_BATCH_KERNELS(diffuse_batch_long, DiffusionBatch::long_pass, false)
STIGMO_BATCH_KERNELS(diffuse_batch_walls_short, 1, true)
STIGMO_BATCH_KERNELS(diffuse_batch_walls_long, DiffusionBatch::long_pass, true)

}  // namespace stigmo::detail

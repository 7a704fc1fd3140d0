// The fused pass of fields that no cell rule sets.
#include <stigmo/kernels/detail/fused/gpu_tile.hpp>

namespace stigmo::detail {

extern "C" __global__ void __launch_bounds__(max_tile_threads, 2)
    fused_pass_entry(const __grid_constant__ FusedParams params) {
  if (params.tick.is_halted()) return;
  TileBlock{params}.run([](int32 /*step*/) {
    __syncthreads();
    return false;
  });
}

}  // namespace stigmo::detail

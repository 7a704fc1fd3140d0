#include "volume/gpu_walk.hpp"

namespace stigmo::detail {

#define STIGMO_VOLUME_WALK(name, steps, has_walls)                                        \
  extern "C" __global__ void __launch_bounds__(32 * volume_shape(steps, has_walls).warps, \
                                               volume_shape(steps, has_walls).blocks)     \
      name##_##steps(const __grid_constant__ VolumePass pass) {                           \
    walk_volume<steps, has_walls>(pass);                                                  \
  }

STIGMO_VOLUME_WALK(walk_volume, 1, false)
STIGMO_VOLUME_WALK(walk_volume, 2, false)
STIGMO_VOLUME_WALK(walk_volume, 3, false)
STIGMO_VOLUME_WALK(walk_walled_volume, 1, true)
STIGMO_VOLUME_WALK(walk_walled_volume, 2, true)
STIGMO_VOLUME_WALK(walk_walled_volume, 3, true)

}  // namespace stigmo::detail

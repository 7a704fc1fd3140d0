#pragma once

#include <stigmo/kernels/detail/diffusion/volume_pass.hpp>

namespace stigmo::detail {

int64 plan_volume_on_cpu(const VolumePass& pass, int32 threads);
void diffuse_volume_on_cpu(const VolumePass& pass, int64 part, int64 parts);

}  // namespace stigmo::detail

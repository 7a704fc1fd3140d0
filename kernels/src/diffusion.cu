#include "plain_diffusion.hpp"

using namespace stigmo;

extern "C" __global__ void diffuse(const detail::DiffusionPass pass) {
  const int64 index = int64{blockIdx.x} * blockDim.x + threadIdx.x;
  const int64 y = pass.first_row + index / pass.lattice.width;
  if (y < pass.end_row) detail::diffuse_cell(pass, {int32(index % pass.lattice.width), int32(y)});
}

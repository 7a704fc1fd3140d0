// Which of Highway's targets the tuned CPU kernels are built for. It comes before any header of Highway's.
#pragma once

// The SSE targets cannot fuse a multiply and an add, so the baseline, which calls fma for each lane, serves
// those processors as well. The vectors of SVE and RVV have no size, so they cannot be put in arrays.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

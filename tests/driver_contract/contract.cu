#include "arithmetic.hpp"

using namespace stigmo;

extern "C" __global__ void run_arithmetic(const uint64* in, uint64* out) {
  const uint32 i = blockIdx.x * blockDim.x + threadIdx.x;
  test::arithmetic(in[2 * i], in[2 * i + 1], out + i * test::arithmetic_results);
}

/// One block of 64 threads, 16 results each.
extern "C" __global__ void run_intrinsics(const uint32* in, uint32* results) {
  const uint32 a = in[threadIdx.x];
  const float x = __int2float_rz(a);
  uint32* out = results + 16 * threadIdx.x;
  *out++ = __shfl_up_sync(~0U, a, 3);
  *out++ = __shfl_down_sync(~0U, a, 1, 8);
  *out++ = __shfl_xor_sync(~0U, a, 5);
  *out++ = __shfl_sync(~0U, a, a, 16);
  const uint32 odd = *out++ = __ballot_sync(~0U, a & 1);
  *out++ = a & 1 ? __match_any_sync(odd, a & 6) : 0;
  *out++ = __syncthreads_count(a & 1);
  *out++ = __popc(a) + 64 * __clz(a >> 9);
  *out++ = __brev(a);
  *out++ = __byte_perm(a, ~a, 0x4073);
  asm("{ .reg .b32 low; add.cc.u32 low, %1, %1; addc.u32 %0, %2, 0; }"
      : "=r"(*out++)
      : "r"(a), "r"(__umulhi(a, a)));
  *out++ = __funnelshift_r(a, ~a, 12);
  *out++ = __float_as_uint(x);
  *out++ = __float2int_rn(x * 4);
  *out++ = __float_as_uint(fminf(x, __uint_as_float(0x7fc00000)));
  *out++ = __float_as_uint(__fadd_ru(x, 1e-30F));
}

extern "C" __global__ void add_value(uint32* values, uint32 count, uint32 value) {
  const uint32 i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] += value;
}

extern "C" __global__ void reverse_block(uint32* values, bool with_barrier) {
  extern __shared__ uint32 tile[];
  tile[threadIdx.x] = values[threadIdx.x];
  if (with_barrier) __syncthreads();
  values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

extern "C" __global__ void count_threads(uint32* total, bool atomically) {
  __shared__ uint32 in_block;
  if (threadIdx.x == 0) in_block = 0;
  __syncthreads();
  atomicAdd(&in_block, 1);
  __syncthreads();
  if (threadIdx.x != 0) return;
  atomically ? atomicAdd(total, in_block) : * total += in_block;
}

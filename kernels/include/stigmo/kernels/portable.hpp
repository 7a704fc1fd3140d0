// What code that runs on every engine has in place of the standard library, which a GPU lacks.
#pragma once

#ifdef __CUDACC_RTC__
#define STIGMO_ON_GPU 1
/// Before a loop that is short or rare, which a GPU's compiler would unroll.
#define STIGMO_ROLLED _Pragma("unroll 1")
#define STIGMO_UNROLLED
#define STIGMO_FLATTENED
#else
#define STIGMO_ON_GPU 0
#define STIGMO_ROLLED
/// Before a loop of a constant length that a CPU's compiler must unroll, to vectorize the loop around it.
#ifdef __CUDACC__
#define STIGMO_UNROLLED
#else
#define STIGMO_UNROLLED _Pragma("GCC unroll 32")
#endif
/// Before a function that must be inlined with all that it calls. Clang flattens only one level of calls.
#define STIGMO_FLATTENED [[gnu::always_inline, gnu::flatten]]
/// Before a loop whose iterations do not write what others read, so that it can be vectorized.
#ifdef __clang__
#define STIGMO_INDEPENDENT
#else
#define STIGMO_INDEPENDENT _Pragma("GCC ivdep")
#endif
#endif

/// Before a function that a program's own CUDA kernels may call. NVRTC compiles every function for the GPU.
#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#define STIGMO_HOST_DEVICE __host__ __device__
#else
#define STIGMO_HOST_DEVICE
#endif

namespace stigmo {

using uint8 = unsigned char;
using int32 = int;
using uint32 = unsigned;
using int64 = long;
using uint64 = unsigned long;
static_assert(sizeof(int32) == 4 && sizeof(int64) == 8, "Stigmo needs an LP64 platform");

template <class T>
STIGMO_HOST_DEVICE constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
STIGMO_HOST_DEVICE constexpr T max(T a, T b) {
  return a < b ? b : a;
}

#if STIGMO_ON_GPU
/// a × b + c, rounded once. Nothing else is ever fused.
inline float fma(float a, float b, float c) { return __fmaf_rn(a, b, c); }
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ <= 1210
/// The instructions of __fsqrt_rn on these GPUs, without its branch for unusual values. So a rule's short
/// `if` around a root needs no branch either. The PTX for GPUs that are not known here does not use this.
inline float sqrt(float x) {
  const bool is_tiny = x < 0x1p-100F;
  const float scaled = is_tiny ? x * 0x1p64F : x;
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(scaled));
  const float rough = scaled * inverse;
  const float root = fma(fma(-rough, rough, scaled), inverse * 0.5F, rough);
  return x == 0 || x == __uint_as_float(0x7F800000) ? x : is_tiny ? root * 0x1p-32F : root;
}
#else
inline float sqrt(float x) { return __fsqrt_rn(x); }
#endif
inline float abs(float x) { return ::fabsf(x); }
inline float floor(float x) { return ::floorf(x); }
#else
/// a × b + c, rounded once. Nothing else is ever fused.
inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float sqrt(float x) { return __builtin_sqrtf(x); }
inline float abs(float x) { return __builtin_fabsf(x); }
inline float floor(float x) { return __builtin_floorf(x); }
#endif

namespace detail {

#if STIGMO_ON_GPU
inline uint32 bits_of(float x) { return __float_as_uint(x); }
inline float float_of(uint32 bits) { return __uint_as_float(bits); }
inline uint32 count_bits(uint32 bits) { return __popc(bits); }
inline uint32 lowest_bit(uint32 bits) { return __ffs(bits) - 1; }
/// Only for global memory.
inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}
#else
inline uint32 bits_of(float x) { return __builtin_bit_cast(uint32, x); }
inline float float_of(uint32 bits) { return __builtin_bit_cast(float, bits); }
inline uint32 count_bits(uint32 bits) { return __builtin_popcount(bits); }
inline uint32 lowest_bit(uint32 bits) { return __builtin_ctz(bits); }
/// The empty statement keeps g++ from dropping the call of a function that does nothing but prefetch.
inline void prefetch(const void* address) {
  __builtin_prefetch(address);
  asm volatile("");
}
#endif

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

constexpr int64 divide_up(int64 n, int64 divisor) { return (n + divisor - 1) / divisor; }
constexpr int64 round_up(int64 n, int64 multiple) { return divide_up(n, multiple) * multiple; }

/// Adds integers as counters do, wrapping around on overflow.
template <class T>
constexpr T wrapping_sum(T a, T b) {
  return static_cast<T>(static_cast<uint64>(a) + static_cast<uint64>(b));
}

}  // namespace detail
}  // namespace stigmo

// A program is one launch's code for every kind of engine. It is all that an engine knows of a kernel,
// and it lets an object launch work without asking where it lives.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo::detail {

/// A cubin, or with architecture 0 the PTX as text with a closing NUL.
struct GpuImage {
  int32 architecture;
  const void* bytes;
};

/// One source compiled for GPUs. It has no images in a build without CUDA. An engine loads it on first
/// use and knows it by its address, so it must stay valid for as long as the engine runs.
struct GpuCode {
  const char* name;
  const GpuImage* images;
  int32 image_count;
};

/// The device limits that may shape a launch. No result may depend on them.
struct GpuLimits {
  int32 multiprocessors;
  int32 shared_bytes;  ///< the most that one block can have
};

/// A one-dimensional launch; with no blocks, nothing runs.
struct GpuLaunch {
  const char* entry;  ///< a string literal: an extern "C" kernel whose one parameter is the arguments
  uint32 blocks;
  uint32 threads;
  uint32 shared_bytes = 0;
};

struct AnyProgram {
  const char* name;
  const GpuCode* gpu_code;
  GpuLaunch (*plan_gpu)(const void* arguments, const GpuLimits& limits);
  /// Into how many independent parts a CPU engine with this many threads cuts the work.
  int64 (*plan_cpu)(const void* arguments, int32 threads);
  void (*run_cpu)(const void* arguments, int64 part, int64 parts);
};

/// `Arguments` is trivially copyable, and has one layout on the host and on a GPU.
template <class Arguments>
struct Program : AnyProgram {};

#if !STIGMO_ON_GPU
/// Makes a program of three functions that take `const Arguments&` where AnyProgram has `const void*`.
template <class Arguments, auto plan_gpu, auto plan_cpu, auto run_cpu>
constexpr Program<Arguments> make_program(const char* name, const GpuCode& code) {
  return {{name, &code,
           [](const void* a, const GpuLimits& limits) -> GpuLaunch {
             return plan_gpu(*static_cast<const Arguments*>(a), limits);
           },
           [](const void* a, int32 threads) -> int64 {
             return plan_cpu(*static_cast<const Arguments*>(a), threads);
           },
           [](const void* a, int64 part, int64 parts) {
             run_cpu(*static_cast<const Arguments*>(a), part, parts);
           }}};
}

/// Calls `body` with everything that it calls inlined, so that the linker cannot swap in a copy of an inline
/// function that was built with other floating-point flags.
template <class Body>
[[gnu::flatten]] void run_inlined(const Body& body) {
  body();
}

/// Whether this processor has the vector instructions that kernels are compiled for.
inline bool has_simd() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return true;
#endif
}

// A build with a sanitizer keeps to one copy of each kernel, since they are slow to compile there.
#if defined(__x86_64__) && !defined(__FMA__) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma,bmi2")]] void run_inlined_avx2(const Body& body) {
  body();
}

/// Like run_inlined, with the best instructions that this processor has. The bits are the same.
template <class Body>
void run_natively(const Body& body) {
  has_simd() ? run_inlined_avx2(body) : run_inlined(body);
}
#else
template <class Body>
void run_natively(const Body& body) {
  run_inlined(body);
}
#endif
#endif

}  // namespace stigmo::detail

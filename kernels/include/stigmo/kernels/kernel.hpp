// Kernels written once. A kernel is a function of an index (int64, Index2 or Index3), spans and plain values:
//
//   inline void scale(stigmo::int64 i, float factor, stigmo::Span<float> values) { values[i] *= factor; }
//   STIGMO_KERNEL(scale);  // declares scale_kernel
//
// stigmo_add_kernels() in CMake compiles the header for every kind of engine, and stigmo::launch runs it.
#pragma once

#include <stigmo/kernels/atomics.hpp>
#include <stigmo/kernels/detail/program.hpp>
#include <stigmo/kernels/span.hpp>

namespace stigmo {
namespace detail {

template <class T>
struct Stored {
  using Type = T;
};
template <class T>
struct Stored<const T&> {
  using Type = T;
};

/// A tuple that is trivially copyable, and laid out alike by every compiler.
template <class... T>
struct Values {
  template <auto function, class... Done>
  void call(const Done&... done) const {
    function(done...);
  }
};
template <class First, class... Rest>
struct Values<First, Rest...> {
  First first;
  Values<Rest...> rest;

  template <auto function, class... Done>
  void call(const Done&... done) const {
    rest.template call<function>(done..., first);
  }
};

#if !STIGMO_ON_GPU
inline Values<> values_of() { return {}; }
template <class First, class... Rest>
Values<First, Rest...> values_of(const First& first, const Rest&... rest) {
  return {first, values_of(rest...)};
}
#endif

template <class Function>
struct KernelCall;
template <class Index, class... Parameter>
struct KernelCall<void(Index, Parameter...)> {
  static constexpr int32 rank = sizeof(Index) == sizeof(Index3) ? 3 : sizeof(Index) == sizeof(Index2) ? 2 : 1;

  Extent extent;
  Values<typename Stored<Parameter>::Type...> values;

  template <auto function>
  void run(int64 x, int64 y, int64 z) const {
    if constexpr (rank == 1) {
      values.template call<function>(x);
    } else if constexpr (rank == 2) {
      values.template call<function>(Index2{x, y});
    } else {
      values.template call<function>(Index3{x, y, z});
    }
  }
};

/// A block of this size fits a multiprocessor however many registers its kernel takes.
inline constexpr uint32 kernel_block_threads = 256;

#if STIGMO_ON_GPU
/// Returns n ÷ divisor and leaves the remainder in n. A 64-bit division costs five 32-bit ones.
inline int64 split_index(int64& n, int64 divisor) {
  const int64 quotient = (n | divisor) >> 32 ? n / divisor : uint32(n) / uint32(divisor);
  n -= quotient * divisor;
  return quotient;
}

/// One thread per index, with consecutive threads along the width.
template <auto function, class Call>
void run_kernel_thread(const Call& call) {
  int64 x = int64{blockIdx.x} * kernel_block_threads + threadIdx.x;
  if (x >= call.extent.count()) return;
  int64 y = Call::rank > 1 ? split_index(x, call.extent.width) : 0;
  const int64 z = Call::rank > 2 ? split_index(y, call.extent.height) : 0;
  call.template run<function>(x, y, z);
}
#else
template <auto function, class Call>
void run_kernel_part(const Call& shared, int64 part, int64 parts) {
  run_natively([&] {
    const Call call = shared;  // a local copy, which the kernel's stores cannot alias
    const Extent extent = call.extent;
    const int64 end = extent.count() * (part + 1) / parts;
    for (int64 next = extent.count() * part / parts; next < end;) {
      const int64 row = next / extent.width;
      const int64 first = next % extent.width;
      const int64 last = min(extent.width, first + end - next);
      const int64 y = row % extent.height;
      const int64 z = row / extent.height;
      for (int64 x = first; x < last; ++x) call.template run<function>(x, y, z);
      next += last - first;
    }
  });
}

template <class Call>
int64 plan_kernel_parts(const Call& call, int32 threads) {
  return min<int64>(divide_up(call.extent.count(), 256), 8 * threads);
}
#endif

}  // namespace detail

/// What STIGMO_KERNEL declares.
template <class Function>
struct Kernel {
  detail::Program<detail::KernelCall<Function>> program;
};

}  // namespace stigmo

// NOLINTBEGIN(bugprone-macro-parentheses)
#if STIGMO_ON_GPU
#define STIGMO_KERNEL(function)                                                                            \
  extern "C" __global__ void function##_entry(const stigmo::detail::KernelCall<decltype(function)> call) { \
    stigmo::detail::run_kernel_thread<function>(call);                                                     \
  }                                                                                                        \
  static_assert(true)
#elif defined(STIGMO_IN_PACK)
// Weak, since a header of kernels may be included by another one.
#define STIGMO_KERNEL(function)                                                                            \
  [[gnu::weak]] extern constinit const stigmo::Kernel<decltype(function)> function##_kernel {              \
    stigmo::detail::make_program<                                                                          \
        stigmo::detail::KernelCall<decltype(function)>,                                                    \
        [](const auto& call, const stigmo::detail::GpuLimits&) {                                           \
          using namespace stigmo::detail;                                                                  \
          const auto blocks = static_cast<unsigned>(divide_up(call.extent.count(), kernel_block_threads)); \
          return GpuLaunch{#function "_entry", blocks, kernel_block_threads};                              \
        },                                                                                                 \
        stigmo::detail::plan_kernel_parts<stigmo::detail::KernelCall<decltype(function)>>,                 \
        stigmo::detail::run_kernel_part<function, stigmo::detail::KernelCall<decltype(function)>>>(        \
        #function, stigmo::detail::pack_code)                                                              \
  }
#else
#define STIGMO_KERNEL(function) extern const stigmo::Kernel<decltype(function)> function##_kernel
#endif
// NOLINTEND(bugprone-macro-parentheses)

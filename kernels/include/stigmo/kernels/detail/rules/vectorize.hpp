// What it takes for each compiler to vectorize a loop that runs a whole rule. For the host only.
#pragma once

#include <stigmo/kernels/detail/program.hpp>

/// Before the loop. Clang must check by itself that the iterations are independent: if it were told so, it
/// would let all lanes share the rule's local arrays.
#ifdef __clang__
#define STIGMO_VECTORIZED _Pragma("clang loop vectorize(enable) vectorize_width(16) interleave(disable)")
#elif defined(STIGMO_OPENMP_SIMD)
#define STIGMO_VECTORIZED _Pragma("omp simd")
#else
#define STIGMO_VECTORIZED
#endif

namespace stigmo::detail {

/// Before version 12, g++ would forget the floating-point flags in `run_vectorized`.
#if !defined(__clang__) && __GNUC__ < 12
inline constexpr bool can_vectorize = false;
#else
inline constexpr bool can_vectorize = true;
#endif

/// Like run_natively, but only if `has_simd()`. g++ would move comparisons into the branches before them, and
/// then fail to vectorize the merging of their results.
template <class Body>
#ifndef __clang__
[[gnu::optimize("no-tree-pre")]]
#endif
#ifdef __x86_64__
[[gnu::target("avx2,fma,bmi2")]]
#endif
[[gnu::flatten]] void
run_vectorized(const Body& body) {
  body();
}

}  // namespace stigmo::detail

// The stencil's arithmetic on SIMD vectors. Highway compiles this once for each target.
#if defined(STIGMO_SIMD_MATH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef STIGMO_SIMD_MATH_INL
#undef STIGMO_SIMD_MATH_INL
#else
#define STIGMO_SIMD_MATH_INL
#endif

#include <hwy/highway.h>

#include <stigmo/kernels/detail/diffusion/stencil.hpp>

HWY_BEFORE_NAMESPACE();
namespace stigmo::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::CappedTag<float, 16> floats;
inline constexpr int32 lanes = hn::MaxLanes(floats);
using Floats = hn::Vec<decltype(floats)>;

/// a × b + c, rounded once on every target, which Highway's MulAdd is not.
HWY_INLINE Floats fused(Floats a, Floats b, Floats c) {
#if HWY_NATIVE_FMA && !HWY_ARCH_ARM_V7
  return hn::MulAdd(a, b, c);
#else
  float operands[3][lanes];
  hn::StoreU(a, floats, operands[0]);
  hn::StoreU(b, floats, operands[1]);
  hn::StoreU(c, floats, operands[2]);
  for (int32 i = 0; i < lanes; ++i) operands[0][i] = fma(operands[0][i], operands[1][i], operands[2][i]);
  return hn::LoadU(floats, operands[0]);
#endif
}

/// The `Math` of step_cell. Its callers are flattened, so all of this is inlined.
struct Simd {
  /// step_cell is compiled for no particular target, and would pass a bare vector differently from the
  /// functions here if it were not inlined. A type with its own copy constructor always goes by address.
  struct Value {
    Floats cells;

    Value(Floats vector) : cells(vector) {}
    Value(const Value& other) : cells(other.cells) {}
    Value& operator=(const Value&) = default;
    Value operator+(const Value& other) const { return hn::Add(cells, other.cells); }
  };

  static Value splat(float x) { return hn::Set(floats, x); }
  static Value fma(const Value& a, const Value& b, const Value& c) {
    return fused(a.cells, b.cells, c.cells);
  }
  static Value flush(const Value& v) {
    return hn::IfThenZeroElse(hn::Lt(hn::Abs(v.cells), hn::Set(floats, cutoff)), v.cells);
  }
};

}  // namespace stigmo::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

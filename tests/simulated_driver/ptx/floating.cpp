// Floating-point arithmetic and conversions. The host's IEEE operations round as the GPU's do. The .approx
// opcodes get the exact value, which is within their tolerance but need not be the card's bits.
#include <cfenv>
#include <cmath>

#include "ptx/opcode.hpp"
#include "ptx/warp.hpp"

namespace simulated::ptx {
namespace {

enum Rounding { nearest = 1, toward_zero, down, up };

class RoundingScope {
 public:
  explicit RoundingScope(int rounding) : directed_{rounding > nearest} {
    if (directed_)
      std::fesetround(rounding == toward_zero ? FE_TOWARDZERO : rounding == down ? FE_DOWNWARD : FE_UPWARD);
  }
  ~RoundingScope() {
    if (directed_) std::fesetround(FE_TONEAREST);
  }

 private:
  bool directed_;
};

float flushed(float x, const Instruction& in) {
  return in.flush && std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
}

template <class Real>
Real saturated(Real x, const Instruction& in) {
  if (!in.saturate) return x;
  return x > 0 ? std::min<Real>(x, 1) : 0;
}

template <int arity, auto formula>
void evaluate_real(Warp& warp, const Instruction& in, Mask lanes) {
  const RoundingScope scope{in.rounding};
  if (in.type.bits == 64) {
    compute<arity>(warp, in, lanes, [](auto... x) { return to_word(formula(std::bit_cast<double>(x)...)); });
  } else if (in.flush || in.saturate) {
    compute<arity>(warp, in, lanes, [&](auto... x) {
      return to_word(saturated(flushed(formula(flushed(to_float(x), in)...), in), in));
    });
  } else {
    compute<arity>(warp, in, lanes, [](auto... x) { return to_word(formula(to_float(x)...)); });
  }
}

// A NaN loses to a number, and -0 is below +0.
constexpr auto smaller = [](auto a, auto b) {
  return std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b;
};
constexpr auto larger = [](auto a, auto b) {
  return std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b;
};
constexpr auto larger_or_nan = [](auto a, auto b) { return std::isunordered(a, b) ? a + b : larger(a, b); };
constexpr auto fused = [](auto a, auto b, auto c) { return std::fma(a, b, c); };

constexpr NamedHandler real_handlers[] = {
    {"add", evaluate_real<2, [](auto a, auto b) { return a + b; }>},
    {"sub", evaluate_real<2, [](auto a, auto b) { return a - b; }>},
    {"mul", evaluate_real<2, [](auto a, auto b) { return a * b; }>},
    {"div", evaluate_real<2, [](auto a, auto b) { return a / b; }>},
    {"fma", evaluate_real<3, fused>},
    {"mad", evaluate_real<3, fused>},
    {"min", evaluate_real<2, smaller>},
    {"max", evaluate_real<2, larger>},
    {"neg", evaluate_real<1, [](auto a) { return -a; }>},
    {"abs", evaluate_real<1, [](auto a) { return std::abs(a); }>},
    {"copysign", evaluate_real<2, [](auto a, auto b) { return std::copysign(b, a); }>},
    {"sqrt", evaluate_real<1, [](auto a) { return std::sqrt(a); }>},
    {"rcp", evaluate_real<1, [](auto a) { return 1 / a; }>},
    {"rsqrt", evaluate_real<1, [](auto a) { return 1 / std::sqrt(a); }>},
    {"sin", evaluate_real<1, [](auto a) { return std::sin(a); }>},
    {"cos", evaluate_real<1, [](auto a) { return std::cos(a); }>},
    {"ex2", evaluate_real<1, [](auto a) { return std::exp2(a); }>},
    {"lg2", evaluate_real<1, [](auto a) { return std::log2(a); }>},
};

/// Exact, so that each conversion rounds only once: a long double holds any 64-bit integer.
long double exact_integer(Word a, Type type) {
  return type.kind == 's' ? static_cast<long double>(static_cast<std::int64_t>(a))
                          : static_cast<long double>(a);
}

Word clamp_to_integer(long double x, Type type) {
  const Word highest = type.mask() >> (type.kind == 's');
  if (x != x) return type.bits == 64 ? Word{1} << 63 : 0;
  if (x >= static_cast<long double>(highest)) return highest;
  if (x <= -static_cast<long double>(type.sign())) return -type.sign();
  return x < 0 ? static_cast<Word>(static_cast<std::int64_t>(x)) : static_cast<Word>(x);
}

double round_to_integral(double x, int rounding) {
  switch (rounding) {
    case nearest: return std::nearbyint(x);
    case toward_zero: return std::trunc(x);
    case down: return std::floor(x);
    case up: return std::ceil(x);
    default: return x;
  }
}

void convert(Warp& warp, const Instruction& in, Mask lanes) {
  const Type from = in.source_type, to = in.type;
  if (from.kind != 'f' && to.kind != 'f' && !in.saturate) {
    return compute<1>(warp, in, lanes, [to](Word a) { return to.extend(a); });
  }
  const RoundingScope scope{in.rounding};
  compute<1>(warp, in, lanes, [&](Word a) {
    const long double x = from.kind != 'f'  ? exact_integer(a, from)
                          : from.bits == 32 ? round_to_integral(flushed(to_float(a), in), in.mode)
                                            : round_to_integral(to_real(a, from), in.mode);
    if (to.kind != 'f') return clamp_to_integer(x, to);
    if (to.bits == 64) return to_word(saturated(static_cast<double>(x), in));
    return to_word(saturated(flushed(static_cast<float>(x), in), in));
  });
}

void classify(Warp& warp, const Instruction& in, Mask lanes) {
  compute<1>(warp, in, lanes, [&](Word a) {
    const double x = to_real(a, in.type);
    const bool answers[] = {std::isfinite(x), std::isinf(x), !std::isnan(x), std::isnan(x)};
    return answers[in.mode - 1];
  });
}

}  // namespace

Handler decode_floating(Opcode& opcode, Instruction& in) {
  if (opcode.name != "cvt" && in.type.kind != 'f') return nullptr;
  in.rounding = opcode.choose({"rn", "rz", "rm", "rp"});
  in.flush = opcode.take("ftz");
  in.saturate = opcode.take("sat");
  opcode.ignore({"approx", "full"});
  if (opcode.name == "cvt") {
    in.mode = opcode.choose({"rni", "rzi", "rmi", "rpi"});
    return convert;
  }
  if (opcode.name == "testp") {
    in.mode = opcode.choose({"finite", "infinite", "number", "notanumber"});
    return in.mode ? classify : nullptr;
  }
  if (opcode.name == "max" && opcode.take("NaN")) return evaluate_real<2, larger_or_nan>;
  return find_handler(real_handlers, opcode.name);
}

}  // namespace simulated::ptx

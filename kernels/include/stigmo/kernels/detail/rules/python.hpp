// What the C++ of a rule that was translated from Python includes: Python's ranges, tuples and operators.
#pragma once

#include <stigmo/kernels/detail/rules/python_math.hpp>
#include <stigmo/kernels/rule.hpp>

#ifdef STIGMO_ONLY_LANES
#define STIGMO_UNROLLED_IN_LANES STIGMO_UNROLLED
#else
#define STIGMO_UNROLLED_IN_LANES
#endif

namespace stigmo::detail::python {

/// Reports what would be an exception in Python, as a fault of the agent or cell, on every engine. The code
/// then goes on with some harmless value. A rule's `reach` has no observer, and reports nothing.
class Check {
 public:
#ifdef STIGMO_CHECKED
  Check(const Observer* me, const char* file = __builtin_FILE(), uint32 line = __builtin_LINE())
      : me_{me}, file_{file}, line_{line} {}
  Check(const Observer& me, const char* file = __builtin_FILE(), uint32 line = __builtin_LINE())
      : Check{&me, file, line} {}
#else
  Check(const Observer* me) : me_{me} {}
  Check(const Observer& me) : me_{&me} {}
#endif

  /// Returns `is_right`.
  bool operator()(bool is_right, Undefined what) const {
    if (is_right || me_ == nullptr) [[likely]]
      return is_right;
#ifdef STIGMO_CHECKED
    check_hooks.on_undefined(what, file_, line_);
#endif
    return me_->require(false, Violation::undefined_behavior, static_cast<uint32>(what));
  }

  /// In a SIMD lane, an operator has a form that can be vectorized, and that covers only the usual operands.
  bool is_in_lane() const { return me_ != nullptr && me_->variant_.is_lane; }
  /// Otherwise the agent runs again by itself.
  void stay_in_lane_if(bool is_usual) const { me_->leave_lane(!is_usual); }

 private:
  const Observer* me_;
#ifdef STIGMO_CHECKED
  const char* file_;
  uint32 line_;
#endif
};

inline void raise(Check check) { check(false, Undefined::raised); }

struct NoEnv {};

// Lists and tuples.

/// A list, or a tuple whose items have one type.
template <class T, int32 length>
struct Array {
  T items[length];

  T& operator[](int32 index) { return items[index]; }
  const T& operator[](int32 index) const { return items[index]; }
  T* begin() { return items; }
  T* end() { return items + length; }
};

template <class First, class... Rest>
struct Tuple {
  First first;
  Tuple<Rest...> rest;
};
template <class Last>
struct Tuple<Last> {
  Last first;
};

template <int32 index, class AnyTuple>
auto&& get(AnyTuple&& tuple) {
  if constexpr (index == 0)
    return tuple.first;
  else
    return get<index - 1>(tuple.rest);
}

/// A negative index counts from the end.
template <class AnyArray, class Whole>
auto&& at(Check check, AnyArray&& array, Whole index) {
  constexpr int32 length = sizeof array.items / sizeof array.items[0];
  const auto from_start = index < 0 ? index + length : index;
  return array[check(from_start >= 0 && from_start < length, Undefined::bad_index) ? from_start : 0];
}

/// Lets a function change an object that has no name.
template <class T>
T& lvalue(T&& object) {
  return object;
}

inline Array<int32, 2> tuple_of(Cell cell) { return {cell.x, cell.y}; }
inline Array<float, 2> tuple_of(Direction way) { return {way.x, way.y}; }
inline Array<float, 2> tuple_of(Gradient slopes) { return {slopes.x, slopes.y}; }
inline Array<float, 3> tuple_of(Gradient3 slopes) { return {slopes.x, slopes.y, slopes.z}; }

// Ranges. A range is its own iterator.

template <class Whole>
struct Range {
  using Number = Whole;
  struct End {};

  Whole next;
  Whole stop;
  Whole step;

  Range begin() const { return *this; }
  End end() const { return {}; }
  Whole at(Whole index) const { return next + index * step; }
  Whole operator*() const { return next; }
  void operator++() { next += step; }
  bool operator!=(End /*end*/) const { return step > 0 ? next < stop : next > stop; }
};

template <class Whole = int32>
Range<Whole> range(typename Range<Whole>::Number stop) {
  return {0, stop, 1};
}
template <class Whole = int32>
Range<Whole> range(typename Range<Whole>::Number start, typename Range<Whole>::Number stop) {
  return {start, stop, 1};
}
template <class Whole = int32>
Range<Whole> range(Check check, typename Range<Whole>::Number start, typename Range<Whole>::Number stop,
                   typename Range<Whole>::Number step) {
  return {check(step != 0, Undefined::bad_operand) ? start : stop, stop, step};
}

// Ints. The translator picks a type that holds the operands and the result.

template <class Whole>
Whole abs(Whole a) {
  return a < 0 ? -a : a;
}

/// A quotient of 32-bit ints is exact enough as a double to give its whole part.
template <class Whole>
Whole floor_divide_in_lane(Check check, Whole a, Whole b) {
  const auto short_a = static_cast<int32>(a);
  const auto short_b = static_cast<int32>(b);
  check.stay_in_lane_if(a == short_a);
  check.stay_in_lane_if(b == short_b);
  check.stay_in_lane_if(short_b > 0);
  const int32 divisor = max(short_b, 1);
  const auto toward_zero = static_cast<int32>(static_cast<double>(short_a) / divisor);
  return toward_zero - int32{toward_zero * divisor > short_a};
}

template <class Whole>
Whole modulo(Check check, Whole a, Whole b) {
  if (check.is_in_lane())
    return static_cast<int32>(static_cast<uint32>(a) -
                              static_cast<uint32>(b) *
                                  static_cast<uint32>(floor_divide_in_lane(check, a, b)));
  if (!check(b != 0, Undefined::division) || b == -1) return 0;
  const Whole rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class Whole>
Whole floor_divide(Check check, Whole a, Whole b) {
  if (check.is_in_lane()) return floor_divide_in_lane(check, a, b);
  if (!check(b != 0, Undefined::division)) return 0;
  if (b == -1) return -a;
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

template <class Whole>
Whole power(Check check, Whole base, Whole exponent) {
  check(exponent >= 0, Undefined::bad_operand);
  Whole product = 1;
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2 != 0) product *= base;
    if (exponent > 1) base *= base;
  }
  return product;
}

template <class Whole>
Whole shift_left(Check check, Whole a, Whole bits) {
  return check(bits >= 0 && bits < static_cast<Whole>(8 * sizeof a), Undefined::bad_shift) ? a << bits : 0;
}

template <class Whole>
Whole shift_right(Check check, Whole a, Whole bits) {
  return check(bits >= 0, Undefined::bad_shift) ? a >> min<Whole>(bits, 8 * sizeof a - 1) : 0;
}

/// Rounds toward 0.
template <class Real>
int64 to_int(Check check, Real x) {
  if (check.is_in_lane()) {
    const Real bounded = min(max(Real{-0x1p30F}, x), Real{0x1p30F});
    check.stay_in_lane_if(bounded == x);
    return static_cast<int32>(bounded);
  }
  return check(x > Real{-0x1p63F} && x < Real{0x1p63F}, Undefined::bad_cast) ? static_cast<int64>(x) : 0;
}

/// For a member of the state, or an argument of `me`.
inline int32 to_int32(Check check, int64 a) {
  check(a == static_cast<int32>(a), Undefined::too_large);
  return static_cast<int32>(a);
}

// Floats.

/// The exact remainder, with the sign of `a`.
inline float fmod(Check check, float a, float b) {
  // A quotient below 2^22 is at most 1 too large, and what it leaves is exact.
  const auto reduced = [](float size, float unit) {
    const float left = fma(-floor(size / unit), unit, size);
    return left < 0 ? left + unit : left;
  };
  const float divisor = stigmo::abs(b);
  float rest = stigmo::abs(a);
  if (check.is_in_lane()) {
    check.stay_in_lane_if(rest < divisor * 0x1p22F);
    check.stay_in_lane_if(is_finite(divisor));
    return copysign(reduced(rest, divisor), a);
  }
  if (!is_finite(a) || !(divisor > 0)) return nan();
  while (rest >= divisor) {
    float unit = divisor;
    while (unit * 0x1p22F < rest) unit *= 0x1p22F;
    rest = reduced(rest, unit);
  }
  return copysign(rest, a);
}

/// 1 if the remainder of a division that rounds toward 0 differs from that of one that rounds down.
inline uint32 has_other_sign(float rest, float b) {
  return (bits_of(rest) ^ bits_of(b)) >> 31 & uint32{rest != 0};
}

/// The remainder with the sign of `b`.
inline float modulo(Check check, float a, float b) {
  const float rest = fmod(check, a, b);
  return rest == 0 ? copysign(0, b) : has_other_sign(rest, b) != 0 ? rest + b : rest;
}

/// The whole number that goes with `modulo`, which may be less than the rounded quotient rounded down.
inline float floor_divide(Check check, float a, float b) {
  const float rest = fmod(check, a, b);
  if (b == 0) return a / b;
  const float quotient = (a - rest) / b - (has_other_sign(rest, b) != 0 ? 1.0F : 0.0F);
  if (quotient == 0) return copysign(0, a / b);
  const float below = floor(quotient);
  return quotient - below > 0.5F ? below + 1 : below;
}

}  // namespace stigmo::detail::python

template <class T, stigmo::int32 length>
struct stigmo::detail::Elements<stigmo::detail::python::Array<T, length>> : Elements<T[length]> {};

// NOLINTBEGIN(bugprone-macro-parentheses)
// Clauses for members whose Python names C++ does not allow, such as `friend`. `names` are Python's.
#define STIGMO_RENAMED(Members, Base, names, ...)      \
  STIGMO_SOME(Listed##Members, Base, __VA_ARGS__)      \
  struct Members : Listed##Members {                   \
    static constexpr const char* stigmo_names = names; \
  };
#define STIGMO_CLAUSE_renamed_state(...) STIGMO_RENAMED(StateMembers, Type, __VA_ARGS__)
#define STIGMO_CLAUSE_renamed_env(...) STIGMO_RENAMED(EnvMembers, Env, __VA_ARGS__)

/// Declares the state of an agent that the rule sees or gives birth to, whose own rule is compiled apart.
#define STIGMO_AGENT_STATE(Agent, name, ...)                                                          \
  struct Agent##Declaration : ::stigmo::detail::Declaration<Agent, ::stigmo::detail::python::NoEnv> { \
    __VA_OPT__(STIGMO_CLAUSE_##__VA_ARGS__)                                                           \
  };                                                                                                  \
  inline Agent##Declaration stigmo_declaration(const Agent*) { return {}; }                           \
  STIGMO_STATE_CODE(Agent, name)

#if STIGMO_ON_GPU
#define STIGMO_STATE_CODE(...) static_assert(true)
#else
#define STIGMO_STATE_CODE(Agent, name)                                            \
  inline const ::stigmo::detail::RuleCode& stigmo_rule_code(const Agent*) {       \
    static constexpr ::stigmo::detail::RuleCode code{                             \
        {}, name, ::stigmo::detail::layout_of<Agent##Declaration::StateMembers>}; \
    return code;                                                                  \
  }                                                                               \
  static_assert(true)
#endif
// NOLINTEND(bugprone-macro-parentheses)

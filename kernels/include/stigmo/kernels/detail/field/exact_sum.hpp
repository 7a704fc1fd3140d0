// Sums of float32 values with no rounding at all, so that no order of adding can change them.
#pragma once

#include <stigmo/kernels/atomics.hpp>

namespace stigmo::detail {

/// One long integer in units of 2^-149. Digit i weighs 2^(16·i) units; its spare bits hold the carries.
struct ExactSum {
  static constexpr int32 digit_count = 20;
  int64 digits[digit_count];

  /// A float32 as a multiple of one digit's weight.
  struct Term {
    uint32 digit;
    int64 multiple;
  };
  static Term term_of(float value) {
    const uint32 bits = bits_of(value);
    const uint32 exponent = bits >> 23 & 0xFF;
    const uint32 shift = exponent == 0 ? 0 : exponent - 1;
    const int64 magnitude = int64{(bits & 0x7FFFFF) | (exponent == 0 ? 0 : 0x800000)} << shift % 16;
    return {shift / 16, bits >> 31 != 0 ? -magnitude : magnitude};
  }

  /// Takes up to 2^22 values. A longer sum is merged from such partial sums.
  void add(float value) {
    const Term term = term_of(value);
    digits[term.digit] += term.multiple;
  }
  /// For a sum that other threads add to as well.
  void add_atomically(Term term) {
    atomic_add(digits[term.digit], term.multiple & 0xFFFF);
    atomic_add(digits[term.digit + 1], term.multiple >> 16);
  }

  /// Brings every digit but the last, which has the sign, into [0, 2^16).
  void carry() {
    STIGMO_ROLLED
    for (int32 i = 0; i + 1 < digit_count; ++i) {
      digits[i + 1] += digits[i] >> 16;
      digits[i] &= 0xFFFF;
    }
  }

  /// Adds this part to a sum that other threads add to as well.
  void merge_into(ExactSum& total) const {
    STIGMO_ROLLED
    for (uint32 i = 0; i + 1 < digit_count; ++i) {
      if (digits[i] != 0) total.add_atomically({i, digits[i]});
    }
  }

  /// Much faster than `rounded`. Its error is below 2^-30 of the sum of the terms' absolute values.
  double approximate() const {
    double sum = 0;
    for (int32 i = digit_count - 1; i >= 0; --i) sum = sum * 0x1p16 + static_cast<double>(digits[i]);
    return sum * 0x1p-149;
  }

  /// The nearest double.
  double rounded() const {
    ExactSum sum = *this;
    sum.carry();
    const bool negative = sum.digits[digit_count - 1] < 0;
    if (negative) {
      STIGMO_ROLLED
      for (int64& digit : sum.digits) digit = -digit;
      sum.carry();
    }
    // The leading 64 bits, with the last one set if any below them is, round as the whole number does.
    auto leading = static_cast<uint64>(sum.digits[digit_count - 1]);
    double unit = 0x1p-149;
    STIGMO_ROLLED
    for (int32 i = digit_count - 2; i >= 0; --i) {
      const auto digit = static_cast<uint64>(sum.digits[i]);
      int32 taken = 16;
      while (taken > 0 && leading >> (64 - taken) != 0) taken = leading >> 63 != 0 ? 0 : taken - 1;
      const uint32 dropped = 1U << (16 - taken);
      leading = leading << taken | digit / dropped | uint64{digit % dropped != 0};
      unit *= dropped;
    }
    return static_cast<double>(leading) * (negative ? -unit : unit);
  }
};

}  // namespace stigmo::detail

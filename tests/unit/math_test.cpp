#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numbers>
#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/rule.hpp>

namespace {

using stigmo::detail::random_bits;
using stigmo::detail::unit_float;

constexpr double radians_per_degree = std::numbers::pi / 180;

/// The largest error of `own`, in units in the last place, over random arguments in [low, high).
template <class Own, class Exact>
double worst_ulps(float low, float high, Own own, Exact exact) {
  double worst = 0;
  for (int i = 0; i < 50'000; ++i) {
    const float x = low + (high - low) * unit_float(random_bits(1, 2, i));
    const double expected = exact(double{x});
    const double ulp = std::ldexp(1.0, std::max(std::ilogb(expected), -126) - 23);
    const double error = std::abs(own(x) - expected) / ulp;
    if (!(error <= worst)) worst = std::isnan(error) ? HUGE_VAL : error;
  }
  return worst;
}

double exact_sin_degrees(double x) {
  const double rest = std::remainder(x, 180);
  return std::sin((std::remainder(x, 360) == rest ? rest : -rest) * radians_per_degree);
}

TEST(Math, SinesAndCosinesAreWithinFourUnitsInTheLastPlace) {
  for (const float range : {1e-3F, 720.0F, 0x1p24F}) {
    EXPECT_LE(worst_ulps(-range, range, stigmo::sin_degrees, exact_sin_degrees), 4);
    EXPECT_LE(
        worst_ulps(-range, range, stigmo::cos_degrees, [](double x) { return exact_sin_degrees(x + 90); }),
        4);
  }
  for (const float range : {1e-3F, 7.0F, 1e5F}) {
    EXPECT_LE(worst_ulps(-range, range, stigmo::sin, [](double x) { return std::sin(x); }), 4);
    EXPECT_LE(worst_ulps(-range, range, stigmo::cos, [](double x) { return std::cos(x); }), 4);
  }
}

TEST(Math, ExpLogAndAtan2AreWithinFourUnitsInTheLastPlace) {
  EXPECT_LE(worst_ulps(-110, 88.7F, stigmo::exp, [](double x) { return std::exp(x); }), 4);
  for (const float range : {1e-39F, 2.0F, 3e38F}) {
    EXPECT_LE(worst_ulps(range / 100, range, stigmo::log, [](double x) { return std::log(x); }), 4);
  }
  for (const float x : {-3.0F, -0.01F, 0.0F, 1.0F, 50.0F}) {
    const auto own = [x](float y) { return stigmo::atan2(y, x); };
    EXPECT_LE(worst_ulps(-4, 4, own, [x](double y) { return std::atan2(y, double{x}); }), 4);
  }
}

TEST(Math, PowIsWithinFourUnitsInTheLastPlace) {
  for (const float base : {1e-40F, 0.01F, 0.7072F, 0.999F, 1.0001F, 1.4142F, 2.0F, 10.0F, 3e38F}) {
    const float range = std::abs(87 / std::log(base));
    const auto own = [base](float y) { return stigmo::pow(base, y); };
    EXPECT_LE(worst_ulps(-range, range, own, [base](double y) { return std::pow(double{base}, y); }), 4)
        << base;
  }
  for (const float exponent : {-7.0F, 1 / 3.0F, 0.5F, 3.0F, 25.0F}) {
    const auto own = [exponent](float x) { return stigmo::pow(x, exponent); };
    EXPECT_LE(worst_ulps(0.05F, 30, own, [exponent](double x) { return std::pow(x, double{exponent}); }), 4);
  }
}

TEST(Math, PowKeepsItsLimitsAndSigns) {
  EXPECT_EQ(stigmo::pow(0, 0), 1);
  EXPECT_EQ(stigmo::pow(0, 0.5F), 0);
  EXPECT_EQ(stigmo::pow(0, -1), INFINITY);
  EXPECT_EQ(stigmo::pow(1, 3e38F), 1);
  EXPECT_EQ(stigmo::pow(10, 3e38F), INFINITY);
  EXPECT_EQ(stigmo::pow(10, -60), 0);
  EXPECT_EQ(stigmo::pow(-3, 2), 9);
  EXPECT_FLOAT_EQ(stigmo::pow(-2, 5), -32);
  EXPECT_FLOAT_EQ(stigmo::pow(-2, -4), 0.0625F);
  EXPECT_TRUE(std::isnan(stigmo::pow(-2, 0.5F)));
}

TEST(Math, TheTurnBetweenHeadingsIsTheShorterOne) {
  EXPECT_EQ(stigmo::turn_between(350, 10), 20);
  EXPECT_EQ(stigmo::turn_between(10, 350), -20);
  EXPECT_EQ(stigmo::turn_between(-725, 365), 10);
  EXPECT_EQ(stigmo::turn_between(0, 180), 180);
  EXPECT_EQ(stigmo::turn_between(180, 0), 180);
}

TEST(Math, MinAndMaxTakeNumbersOfDifferentTypes) {
  static_assert(std::is_same_v<decltype(stigmo::min(1.0F, 0.5)), float>);
  EXPECT_EQ(stigmo::max(1, 2.5), 2.5);
  EXPECT_EQ(stigmo::min(-1, stigmo::uint64{7}), -1);
  EXPECT_EQ(stigmo::max(-1, 3U), 3);
  EXPECT_EQ(stigmo::max(stigmo::int64{1} << 40, true), stigmo::int64{1} << 40);
}

TEST(Math, ExpAndLogKeepTheirLimits) {
  EXPECT_EQ(stigmo::exp(0), 1);
  EXPECT_EQ(stigmo::exp(-INFINITY), 0);
  EXPECT_EQ(stigmo::exp(88.8F), INFINITY);
  EXPECT_EQ(stigmo::log(1), 0);
  EXPECT_EQ(stigmo::log(0), -INFINITY);
  EXPECT_EQ(stigmo::log(INFINITY), INFINITY);
  for (const float nan : {stigmo::log(-1), stigmo::log(NAN), stigmo::exp(NAN), stigmo::sin(NAN),
                          stigmo::heading_of(NAN, 0), stigmo::heading_of(1, NAN)}) {
    EXPECT_TRUE(std::isnan(nan));
  }
}

TEST(Math, HeadingsAreExactAlongAxesAndDiagonalsAndStayBelow360) {
  const int dx[] = {1, 1, 0, -1, -1, -1, 0, 1};
  for (int k = -16; k < 16; ++k) {
    const auto x = static_cast<float>(dx[k & 7]);
    const auto y = static_cast<float>(dx[(k + 6) & 7]);
    const auto degrees = static_cast<float>(45 * k);
    EXPECT_EQ(stigmo::heading_of(3 * x, 3 * y), 45 * (k & 7));
    EXPECT_EQ(stigmo::wrap_degrees(degrees), 45 * (k & 7));
    if (k % 2 != 0) continue;
    EXPECT_EQ(stigmo::cos_degrees(degrees), x);
    EXPECT_EQ(stigmo::sin_degrees(degrees), y);
  }
  EXPECT_EQ(stigmo::heading_of(0, 0), 0);
  EXPECT_EQ(stigmo::heading_of(1, -1e-20F), 0);
  EXPECT_EQ(stigmo::wrap_degrees(-1e-20F), 0);
}

TEST(Random, DeriveGivesThePublishedSplitMix64Sequence) {
  EXPECT_EQ(stigmo::detail::derive(0, 0), 0xE220A8397B1DCDAF);
  EXPECT_EQ(stigmo::detail::derive(0, 1), 0x6E789E6AA1B965F4);
}

TEST(Random, DrawsThatDifferByOneInAnyArgumentAreIndependent) {
  for (int argument = 0; argument < 3; ++argument) {
    const auto draw = [&](int i) {
      return random_bits(argument == 0 ? i : 0, argument == 1 ? i : 0, argument == 2 ? i : 0) >> 29;
    };
    std::array<int, 64> pairs{};
    for (int i = 0; i < 64'000; ++i) ++pairs.at(draw(2 * i) * 8 + draw(2 * i + 1));
    double chi_squared = 0;
    for (const int count : pairs) chi_squared += (count - 1000.0) * (count - 1000.0) / 1000;
    EXPECT_LT(chi_squared, 110) << argument;  // 63 degrees of freedom: exceeded once in 4,000
  }
}

}  // namespace

// The distributions of a rule's random numbers at their extremes, which sampling would take too long to
// reach.
#include <gtest/gtest.h>

#include <cmath>
#include <stigmo/kernels/detail/random.hpp>

namespace stigmo::detail {
namespace {

/// The share of all 2^64 draws for which a test holds, where it holds for the lowest ones.
double share_of_draws(const auto& holds) {
  uint64 first_failing = 0;
  for (int bit = 63; bit >= 0; --bit) {
    if (holds(first_failing + (uint64{1} << bit) - 1)) first_failing += uint64{1} << bit;
  }
  return std::ldexp(static_cast<double>(first_failing), -64);
}

TEST(RandomNumbers, AChanceHasItsProbabilityHoweverSmallThatIs) {
  for (const float p : {1e-15F, 1e-12F, 1e-9F, 1e-8F, 1e-7F, 1e-6F, 6e-5F, 6.2e-5F, 0.01F, 0.3F, 1.0F})
    EXPECT_NEAR(share_of_draws([&](uint64 bits) { return chance_from(bits, p); }) / p, 1, 0.001) << p;
  EXPECT_FALSE(chance_from(0, 0));
  EXPECT_FALSE(chance_from(0, -1));
  EXPECT_TRUE(chance_from(~uint64{0}, 1));
  EXPECT_TRUE(chance_from(~uint64{0}, 1e30F));
}

TEST(RandomNumbers, APickIsFairAmongAnyNumberOfCases) {
  for (const uint32 count : {3U, 4'000'000U, 5'000'000U, 1'700'000'000U, 0x7FFFFFFFU}) {
    for (const uint32 value : {0U, 1U, count / 2}) {
      const auto share_below = [&](uint32 bound) {
        return share_of_draws([&](uint64 bits) { return pick_from(bits, count) < bound; });
      };
      EXPECT_NEAR((share_below(value + 1) - share_below(value)) * count, 1, 0.001) << count;
    }
    EXPECT_EQ(pick_from(~uint64{0}, count), count - 1);
  }
}

TEST(RandomNumbers, AUniformNumberNeverReachesItsUpperBound) {
  for (const auto& [low, high] :
       {std::pair{0.0F, 360.0F}, {1.0F, 2.0F}, {1000.0F, 1001.0F}, {-7.0F, -6.9F}, {-3e38F, 3e38F}}) {
    for (const uint64 bits : {uint64{0}, uint64{1} << 63, ~uint64{0} - (uint64{1} << 42), ~uint64{0}}) {
      EXPECT_GE(uniform_from(bits, low, high), low);
      EXPECT_LT(uniform_from(bits, low, high), high);
    }
    EXPECT_FLOAT_EQ(uniform_from(uint64{1} << 63, low, high), low / 2 + high / 2);
  }
  EXPECT_EQ(uniform_from(12345, 3, 3), 3);
}

TEST(RandomNumbers, ANormalNumberHasItsTailBeyondSixDeviations) {
  // These are the draws of the largest radii, which are one in 2^24 of all.
  constexpr int draws = 200'000;
  int beyond = 0;
  for (int i = 0; i < draws; ++i) beyond += normal_from(derive(1, i) | ~uint64{0} << 40, 0, 1) > 6;
  EXPECT_NEAR(std::ldexp(beyond / double{draws}, -24) / (std::erfc(6 / std::sqrt(2.0)) / 2), 1, 0.06);
}

}  // namespace
}  // namespace stigmo::detail

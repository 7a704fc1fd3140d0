#include <gtest/gtest.h>

#include <random>

#include "fuzz/harness.hpp"

namespace stigmo::test {
namespace {

void mutate(std::string& bytes, std::mt19937& random) {
  constexpr std::string_view marks = "0123456789,;. \t\n\r\"'#%-e{}*";
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t count = 1 + random() % 8;
  const char mark = marks[random() % marks.size()];
  const auto any = static_cast<char>(random());
  const std::string piece = bytes.substr(random() % (bytes.size() + 1), 3 * count);
  switch (random() % 6) {
    case 0: bytes.erase(at, count); break;
    case 1: bytes.insert(at, 1, mark); break;
    case 2: bytes.insert(at, piece); break;
    case 3: bytes.replace(at, 1, 1, mark); break;
    default: bytes.replace(at, 1, 1, any);
  }
}

/// Some damaged inputs must be accepted and some refused, or the harness is not reaching the parser.
void survive(Harness& harness, int trials) {
  const std::vector<std::string> seeds = harness.seeds();
  for (const std::string& seed : seeds) ASSERT_TRUE(harness.accepts(seed)) << testing::PrintToString(seed);
  std::mt19937 random{1};
  int accepted = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::string bytes = seeds[trial % seeds.size()];
    for (int hits = 1 + trial % 3; hits > 0; --hits) mutate(bytes, random);
    ASSERT_NO_THROW(accepted += harness.accepts(bytes)) << testing::PrintToString(bytes);
  }
  EXPECT_GT(accepted, trials / 100);
  EXPECT_LT(accepted, trials);
}

TEST(Fuzz, ADamagedMapIsReadWholeOrRefused) { survive(*map_harness(), 5000); }
TEST(Fuzz, ADamagedGraphIsReadWholeOrRefused) { survive(*graph_harness(), 5000); }
TEST(Fuzz, ADamagedCheckpointLoadsOrChangesNothing) { survive(*checkpoint_harness(), 1000); }
TEST(Fuzz, ADamagedSweepResumesOrIsLeftAsItWas) { survive(*sweep_harness(), 300); }

}  // namespace
}  // namespace stigmo::test

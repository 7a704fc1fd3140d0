#include <gmock/gmock.h>

#include <random>
#include <stigmo/scheduler/detail/assignment.hpp>

namespace stigmo::detail {
namespace {

using testing::ElementsAre;

double longest_time(const std::vector<Machine>& machines, const std::vector<Load>& loads,
                    const std::vector<std::size_t>& places) {
  std::vector<double> times(machines.size());
  for (std::size_t i = 0; i < loads.size(); ++i)
    times[places[i]] += loads[i].work / machines[places[i]].speed;
  return std::ranges::max(times);
}

TEST(Assignment, ComesWithinAFifthOfTheBestWhenOneMachineIsThreeTimesSlower) {
  const std::vector<Machine> machines{{.speed = 3}, {.speed = 1}};
  std::mt19937_64 random{1};
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<Load> loads(1 + random() % 9);
    for (Load& load : loads) load = {random() % 2, static_cast<double>(1 + random() % 100)};
    double best = 1e9;
    for (std::size_t bits = 0; bits < 1U << loads.size(); ++bits) {
      std::vector<std::size_t> places(loads.size());
      for (std::size_t i = 0; i < loads.size(); ++i) places[i] = bits >> i & 1;
      best = std::min(best, longest_time(machines, loads, places));
    }
    EXPECT_LE(longest_time(machines, loads, balanced_assignment(machines, loads)), 1.2 * best) << trial;
  }
}

TEST(Assignment, LeavesWhatCannotMoveDoesNotFitOrGainsLittle) {
  const std::vector<Load> loads{{0, 4, 10, false}, {0, 3, 20}, {0, 1, 10}};
  EXPECT_THAT(balanced_assignment({{}, {}}, loads), ElementsAre(0, 1, 1));
  EXPECT_THAT(balanced_assignment({{}, {.free_bytes = 15}}, loads), ElementsAre(0, 0, 1));
  EXPECT_THAT(balanced_assignment({{}, {.takes_more = false}}, loads), ElementsAre(0, 0, 0));
  EXPECT_THAT(balanced_assignment({{}, {}}, {{0, 100}, {0, 2}, {1, 97}}), ElementsAre(0, 0, 1));
}

}  // namespace
}  // namespace stigmo::detail

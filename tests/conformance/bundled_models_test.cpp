#include <algorithm>
#include <set>
#include <stigmo/config/model.hpp>

#include "support/conformance.hpp"

namespace {

using namespace stigmo;

class BundledModels : public test::Conformance {
 protected:
  World start(const std::string& name, const std::vector<std::string>& settings = {}) {
    return Model::load(STIGMO_SOURCE_DIR "/config/models/" + name + ".toml", settings).instantiate(registry);
  }
};

// These digests are the promise of the same bits: every compiler, engine and count of threads must give them,
// and a change to one of them changes the results of models that users have published.
TEST_F(BundledModels, HaveTheSameDigestsEverywhere) {
  const std::tuple<const char*, int64, uint64> expected[] = {
      {"physarum", 10, 0x88E448A49883F224}, {"ants", 60, 0xDBE504EEABF956CC},
      {"foragers", 40, 0xC17450D2E0590D63}, {"gray_scott", 3, 0x137235869B6DFCDB},
      {"flocking", 3, 0x6229C2CC66E44A01},  {"schelling", 3, 0xEC36B52092622E70},
      {"epidemic", 2, 0x05381001B16B9DFD},  {"wolf_sheep", 40, 0x6F3E601BF7F7894A},
      {"plume", 2, 0x112e0e93ede1adea},
  };
  for (const auto& [name, steps, digest] : expected) {
    const World world = start(name);
    world.run(steps);
    EXPECT_EQ(world.summary().get().digest, digest) << name;
  }
}

TEST_F(BundledModels, PhysarumKeepsEveryDepositAndWithExclusionFormsANetwork) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  const World crowding = start("physarum", {"agents.mold.exclusive=false"});
  crowding.run(200);
  EXPECT_NEAR(crowding.field("trail").summary().get().sum, 6000 * 5 * 0.9 / 0.1, 1);

  const World network = start("physarum");
  network.run(1000);
  const FieldSummary trail = network.field("trail").summary().get();
  EXPECT_NEAR(trail.sum, 80'000, 10'000);
  EXPECT_NEAR(trail.max, 10, 1.5);
  const std::vector<float> cells = network.field("trail").download().get().cells;
  EXPECT_GT(std::count_if(cells.begin(), cells.end(), [](float value) { return value < 0.5F; }),
            200 * 200 / 3);
}

TEST_F(BundledModels, AntsNeitherMakeNorLoseFoodAndUsuallyEmptyTheNearestPileFirst) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  int nearest_first = 0;
  for (int seed = 1; seed <= 5; ++seed) {
    const World world = start("ants", {"seed=" + std::to_string(seed)});
    const WorldField food = world.field("food");
    const double at_start = food.summary().get().sum;
    const auto is_left = [&](Rectangle pile) {
      return std::ranges::max(food.download(pile).get().cells) > 0;
    };
    bool has_emptied_nearest = false;
    while (world.run(25).get() > 0) {
      const WorldSummary now = world.summary().get();
      ASSERT_EQ(now.fields[0].sum + static_cast<double>(now.populations[0].counter("picked_up")), at_start);
      ASSERT_LT(now.steps, 3000);
      if (has_emptied_nearest || is_left({51, 30, 11, 11})) continue;
      has_emptied_nearest = true;
      nearest_first += now.steps <= 350 && is_left({9, 9, 11, 11}) && is_left({2, 58, 11, 11});
    }
    EXPECT_EQ(food.summary().get().sum, 0);
  }
  EXPECT_GE(nearest_first, 3);
}

TEST_F(BundledModels, WolvesKillAsManySheepAsAreEatenAndBothAreAsManyAsInASequentialModel) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  double sheep = 0;
  double wolves = 0;
  for (int seed = 1; seed <= 24; ++seed) {
    const World world = start("wolf_sheep", {"seed=" + std::to_string(seed)});
    world.run(190);
    for (int sample = 0; sample < 31; ++sample) {
      world.run(10);
      const std::vector<PopulationSummary> now = world.summary().get().populations;
      ASSERT_EQ(now[0].counter("eaten"), now[1].counter("kills"));
      sheep += static_cast<double>(now[0].count) / (24 * 31);
      wolves += static_cast<double>(now[1].count) / (24 * 31);
    }
  }
  EXPECT_NEAR(sheep, 159, 15.9);
  EXPECT_NEAR(wolves, 77, 7.7);
}

TEST_F(BundledModels, SchellingsHouseholdsKeepACellEachAndNearlyAllBecomeContent) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  const World world = start("schelling");
  for (const auto& [steps, content, scatter] : {std::tuple{1, 0.72, 0.025}, {10, 0.998, 0.005}}) {
    world.run(steps);
    const AgentTable table = world.population("households").download().get();
    EXPECT_NEAR(static_cast<double>(std::ranges::count(table["is_content"], 1)) / 8000, content, scatter);
    std::set<std::pair<int, int>> cells;
    for (std::size_t i = 0; i < table.size(); ++i) cells.emplace(table.x[i], table.y[i]);
    EXPECT_EQ(cells.size(), 8000);
  }
}

TEST_F(BundledModels, AnEpidemicEndsWhenAllWhoWereInfectedHaveRecovered) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  for (const auto& [transmission, least, most] : {std::tuple{"0", 10, 10}, {"0.3", 500, 600}}) {
    const World world = start("epidemic", {"world.width=48", "world.height=48", "agents.people.count=600",
                                           std::string{"agents.people.transmission="} + transmission});
    EXPECT_LT(world.run(2000).get(), 2000);
    const PopulationSummary people = world.population("people").summary().get();
    EXPECT_THAT(people.counter("infections"), testing::AllOf(testing::Ge(least), testing::Le(most)));
    EXPECT_EQ(people.counter("recoveries"), people.counter("infections"));
  }
}

TEST_F(BundledModels, ATumorGrowsADeadCoreInsideALivingRim) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  // With more uptake, a smaller tumor starves.
  const World world = start("tumor", {"world.width=20", "world.height=20", "world.depth=20",
                                      "agents.cells.region=[8, 8, 8, 4, 4, 4]", "agents.cells.uptake=60"});
  world.run(4000);
  EXPECT_EQ(world.summary().get().digest, 0x8cc292e430ecee52);
  const AgentTable cells = world.population("cells").download().get();
  std::vector<std::pair<float, double>> by_radius;
  for (std::size_t i = 0; i < cells.size(); ++i)
    by_radius.emplace_back(std::hypot(cells.x[i] - 10, cells.y[i] - 10, cells.z[i] - 10),
                           cells["is_dead"][i]);
  std::ranges::sort(by_radius);
  const auto dead_among = [](const auto& some) {
    return std::ranges::count(some, 1, &std::pair<float, double>::second);
  };
  ASSERT_GT(cells.size(), 2000);
  EXPECT_GT(dead_among(std::span{by_radius}.first(100)), 50);
  EXPECT_EQ(dead_among(std::span{by_radius}.last(cells.size() / 2)), 0);
}

TEST_F(BundledModels, MostMothsFindTheSourceButNoneWithoutItsOdor) {
  if (is_simulated()) GTEST_SKIP() << "too long for an interpreter";
  for (const auto& [threshold, least, most] : {std::tuple{"5", 30, 40}, {"1000", 0, 0}}) {
    const World world = start("plume", {std::string{"agents.moths.threshold="} + threshold});
    world.run(1200);
    EXPECT_THAT(world.population("moths").summary().get().counter("landings"),
                testing::AllOf(testing::Ge(least), testing::Le(most)));
  }
}

}  // namespace

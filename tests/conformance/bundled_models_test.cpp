#include <algorithm>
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
      {"physarum", 10, 0x88E448A49883F224},
      {"ants", 60, 0xDBE504EEABF956CC},
      {"foragers", 40, 0xC17450D2E0590D63},
      {"gray_scott", 3, 0x137235869B6DFCDB},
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

}  // namespace

#include <gmock/gmock.h>

#include <cmath>
#include <set>
#include <stigmo/stigmo.hpp>
#include <thread>

#include "embedding/c_scenarios.h"

namespace stigmo {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

constexpr const char* ants_file = STIGMO_SOURCE_DIR "/config/models/ants.toml";

MATCHER_P2(FailsWith, status, text, "") {
  *result_listener << "the message is: " << stigmo_last_error();
  return arg == status && std::string_view{stigmo_last_error()}.find(text) != std::string_view::npos;
}
auto IsRefused(const char* text) { return FailsWith(STIGMO_INPUT_ERROR, text); }

class CInterfaceTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(stigmo_registry_create(nullptr, &registry), STIGMO_OK) << stigmo_last_error();
    ASSERT_EQ(stigmo_grid_create(registry, 2, 2, 0, 0, STIGMO_BOX, 8, &grid), STIGMO_OK);
  }
  ~CInterfaceTest() override {
    stigmo_registry_destroy(registry);
    stigmo_grid_destroy(grid);
    stigmo_world_destroy(world);
    stigmo_model_destroy(model);
  }

  void make_world(const char* file, const std::vector<const char*>& settings = {}) {
    ASSERT_EQ(stigmo_model_load(file, settings.data(), std::ssize(settings), &model), STIGMO_OK)
        << stigmo_last_error();
    ASSERT_EQ(stigmo_model_instantiate(model, registry, &world), STIGMO_OK) << stigmo_last_error();
  }

  stigmo_registry* registry = nullptr;
  stigmo_grid* grid = nullptr;
  stigmo_model* model = nullptr;
  stigmo_world* world = nullptr;
  const double origin[2] = {0, 0};
  float floats[4] = {};
};

TEST_F(CInterfaceTest, AGridGivesWhatItGivesInCpp) {
  CGridResults c{};
  ASSERT_EQ(c_use_grid(registry, &c), STIGMO_OK) << stigmo_last_error();

  const std::vector<Position> places{{1.5, 2.5}, {-1, 7}, {6, 3}};
  std::vector<float> first;
  Walls walls{c_width, c_height, {}};
  for (int i = 0; i < c_cells; ++i) {
    first.push_back(static_cast<float>(i % 5));
    walls.cells.push_back(i % 17 == 0);
  }
  Registry own{"cpu"};
  const PheromoneGrid same{own, {c_width, c_height, 0.5F, 0.125F, Edges::wrap_x, 4}};
  same.upload(first);
  same.set_walls(walls);
  same.deposit(places, {16, 3, 0.25F});
  same.run(3);
  same.set_walls({});
  same.set_rates(0.25F, 0.5F);
  same.set({places[0], places[1]}, {16, 3});
  same.step();

  EXPECT_EQ(c.width, c_width);
  EXPECT_EQ(c.height, c_height);
  EXPECT_EQ((FieldSummary{c.sum, c.min, c.max, c.digest}), same.summary().get());
  EXPECT_THAT(c.cells, ElementsAreArray(same.download().get().cells));
  EXPECT_THAT(c.values, ElementsAreArray(same.get(places).get()));
  EXPECT_THAT(c.uphill, ElementsAreArray(same.uphill(places).get()));
  EXPECT_THAT(c.downhill, ElementsAreArray(same.downhill(places, {7}).get()));
  EXPECT_THAT(c.means, ElementsAreArray(same.window_mean(places, 2).get()));
  const std::vector<Gradient> g = same.gradient(places).get();
  EXPECT_THAT(c.gradients, ElementsAre(g[0].x, g[0].y, g[1].x, g[1].y, g[2].x, g[2].y));
}

TEST_F(CInterfaceTest, AModelGivesWhatItGivesInCpp) {
  CWorldResults c{};
  ASSERT_EQ(c_use_model(registry, ants_file, &c), STIGMO_OK) << stigmo_last_error();

  Registry own{"cpu"};
  const World same = Model::load(ants_file, {"agents.ants.count=40"}).instantiate(own);
  same.run(90);
  EXPECT_THAT((std::array{c.model_steps, c.steps, c.agents}), ElementsAre(90, 90, c_ants));
  EXPECT_EQ(c.stopped, 0);
  EXPECT_EQ(c.digest, same.summary().get().digest);
  EXPECT_EQ(c.trail_digest, same.field("trail").summary().get().digest);
  const AgentTable ants = same.population("ants").download().get();
  EXPECT_THAT(c.ids, ElementsAreArray(ants.ids));
  EXPECT_THAT(c.x, ElementsAreArray(ants.x));
  EXPECT_THAT(c.y, ElementsAreArray(ants.y));
  EXPECT_THAT(c.headings, ElementsAreArray(ants["heading"]));
}

TEST_F(CInterfaceTest, ASeedBreaksTiesAtRandom) {
  const std::vector<double> places(2 * 64, 0.0);
  std::vector<float> headings(64);
  const uint64_t seed = 1;
  ASSERT_EQ(stigmo_grid_uphill(grid, places.data(), 64, nullptr, headings.data()), STIGMO_OK);
  EXPECT_THAT(headings, Each(0));
  ASSERT_EQ(stigmo_grid_uphill(grid, places.data(), 64, &seed, headings.data()), STIGMO_OK);
  EXPECT_THAT((std::set<float>{headings.begin(), headings.end()}), ElementsAre(0, 45, 90));
}

TEST_F(CInterfaceTest, AWorldSaysThatItHasStopped) {
  make_world(ants_file, {"stop.at_most=1e9"});
  int64_t steps = 0;
  int32_t stopped = 0;
  ASSERT_EQ(stigmo_world_run(world, 50), STIGMO_OK);
  ASSERT_EQ(stigmo_world_summary(world, &steps, &stopped, nullptr), STIGMO_OK);
  EXPECT_EQ(steps, 1);
  EXPECT_EQ(stopped, 1);
}

TEST_F(CInterfaceTest, ARegistryHasTheListedEngines) {
  stigmo_registry* three = nullptr;
  int32_t count = 0;
  ASSERT_EQ(stigmo_registry_create("cpu,cpu,cpu", &three), STIGMO_OK);
  EXPECT_EQ(stigmo_registry_engine_count(three, &count), STIGMO_OK);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(stigmo_registry_destroy(three), STIGMO_OK);
  EXPECT_THAT(stigmo_registry_create("abacus", &three), IsRefused("abacus"));
  EXPECT_EQ(three, nullptr);
}

TEST_F(CInterfaceTest, NullPointersAreRefusedByName) {
  make_world(ants_file);
  stigmo_model* other = nullptr;
  const char* const missing = nullptr;
  EXPECT_THAT(stigmo_grid_run(nullptr, 1), IsRefused("stigmo_grid_run: the grid is null"));
  EXPECT_THAT(stigmo_registry_create("cpu", nullptr), IsRefused("new handle is null"));
  EXPECT_THAT(stigmo_registry_engine_count(registry, nullptr), IsRefused("`count` is null"));
  EXPECT_THAT(stigmo_grid_deposit(grid, nullptr, 1, floats), IsRefused("`positions` is null"));
  EXPECT_THAT(stigmo_grid_deposit(grid, origin, 1, nullptr), IsRefused("`amounts` is null"));
  EXPECT_THAT(stigmo_grid_get(grid, origin, 1, nullptr), IsRefused("`values` is null"));
  EXPECT_THAT(stigmo_grid_download(grid, nullptr, 4), IsRefused("`cells` is null"));
  EXPECT_THAT(stigmo_model_load(nullptr, nullptr, 0, &other), IsRefused("`file` is null"));
  EXPECT_THAT(stigmo_model_load(ants_file, &missing, 1, &other), IsRefused("a setting is null"));
  EXPECT_THAT(stigmo_world_agents(world, nullptr, 0, nullptr, nullptr, nullptr), IsRefused("`population`"));
}

TEST_F(CInterfaceTest, EmptyArraysAndDestroyedHandlesMayBeNull) {
  EXPECT_EQ(stigmo_grid_deposit(grid, nullptr, 0, nullptr), STIGMO_OK);
  EXPECT_EQ(stigmo_grid_get(grid, nullptr, 0, nullptr), STIGMO_OK);
  EXPECT_EQ(stigmo_grid_destroy(nullptr), STIGMO_OK);
}

TEST_F(CInterfaceTest, WrongArgumentsAreRefused) {
  make_world(ants_file);
  stigmo_grid* other = nullptr;
  std::vector<double> values(125);
  const double outside[] = {2, NAN};
  EXPECT_THAT(stigmo_grid_create(registry, 2, 2, 0, 0, 4, 8, &other), IsRefused("`edges` is 4"));
  EXPECT_THAT(stigmo_grid_create(registry, -2, 2, 0, 0, 0, 8, &other), IsRefused("-2"));
  EXPECT_THAT(stigmo_grid_run(grid, -1), IsRefused("-1"));
  EXPECT_THAT(stigmo_grid_get(grid, origin, -1, floats), IsRefused("negative"));
  EXPECT_THAT(stigmo_grid_get(grid, origin, INT64_MAX, floats), IsRefused("2^31"));
  EXPECT_THAT(stigmo_grid_deposit(grid, origin, INT64_MAX, floats), IsRefused("2^31"));
  EXPECT_THAT(stigmo_grid_get(grid, outside, 1, floats), IsRefused("not finite"));
  EXPECT_THAT(stigmo_grid_download(grid, floats, 3), IsRefused("the count is 3, but there are 4 cells"));
  EXPECT_THAT(stigmo_world_field(world, "smoke", &other), IsRefused("smoke"));
  EXPECT_THAT(stigmo_world_agent_state(world, "ants", "heading", 3, values.data()), IsRefused("125 agents"));
  EXPECT_THAT(stigmo_world_agent_state(world, "ants", "mood", 125, values.data()), IsRefused("mood"));
}

TEST_F(CInterfaceTest, AHandleOfAnotherKindIsRefused) {
  auto* const mistaken = reinterpret_cast<stigmo_world*>(grid);
  EXPECT_THAT(stigmo_world_run(mistaken, 1), IsRefused("a world was expected, but a grid was given"));
  EXPECT_THAT(stigmo_world_destroy(mistaken), IsRefused("a world was expected"));
}

TEST_F(CInterfaceTest, ObjectsOfADestroyedRegistryGiveAStateError) {
  make_world(ants_file);
  ASSERT_EQ(stigmo_registry_destroy(std::exchange(registry, nullptr)), STIGMO_OK);
  EXPECT_THAT(stigmo_grid_run(grid, 1), FailsWith(STIGMO_STATE_ERROR, "grid"));
  EXPECT_THAT(stigmo_grid_download(grid, floats, 4), FailsWith(STIGMO_STATE_ERROR, "grid"));
  EXPECT_THAT(stigmo_world_run(world, 1), FailsWith(STIGMO_STATE_ERROR, "world"));
}

TEST_F(CInterfaceTest, EachKindOfErrorHasItsStatus) {
  stigmo_grid* huge = nullptr;
  stigmo_registry* absent = nullptr;
  EXPECT_EQ(stigmo_grid_create(registry, 1 << 19, 1 << 19, 0, 0, STIGMO_BOX, 8, &huge), STIGMO_OUT_OF_MEMORY);
  EXPECT_EQ(stigmo_registry_create("cuda:99", &absent), STIGMO_DEVICE_ERROR) << stigmo_last_error();
  make_world(STIGMO_SOURCE_DIR "/config/models/foragers.toml",
             {"agents.foragers.count=50", "agents.foragers.room=50"});
  EXPECT_THAT(stigmo_world_run(world, 500), FailsWith(STIGMO_RULE_ERROR, "room"));
}

TEST_F(CInterfaceTest, SynchronizeReportsQueuedWorkThatFailed) {
  const float most = 1e30F;
  for (int i = 0; i < 2; ++i) ASSERT_EQ(stigmo_grid_deposit(grid, origin, 1, &most), STIGMO_OK);
  EXPECT_NE(stigmo_registry_synchronize(registry), STIGMO_OK);
  EXPECT_THAT(stigmo_last_error(), HasSubstr("deposit"));
}

TEST_F(CInterfaceTest, EachThreadHasItsOwnLastError) {
  stigmo_grid_run(nullptr, 1);
  std::thread{[] {
    EXPECT_STREQ(stigmo_last_error(), "");
    stigmo_world_run(nullptr, 1);
  }}.join();
  EXPECT_THAT(stigmo_last_error(), HasSubstr("the grid is null"));
}

TEST_F(CInterfaceTest, TheLogSinkGetsItsContext) {
  std::string text;
  stigmo_set_log_sink(
      [](int32_t level, const char* message, void* context) {
        if (level == STIGMO_LOG_WARNING) *static_cast<std::string*>(context) += message;
      },
      &text);
  stigmo_grid_set_rates(grid, 1e-7F, 0);
  stigmo_registry_synchronize(registry);
  stigmo_set_log_sink(nullptr, nullptr);
  EXPECT_THAT(text, HasSubstr("its diffusion is below"));
}

TEST(Version, TheLibraryAndTheMacrosAgree) {
  EXPECT_STREQ(stigmo_version(), STIGMO_VERSION);
  static_assert(STIGMO_VERSION_AT_LEAST(0, 0, 999) && STIGMO_VERSION_AT_LEAST(0, 1, 0));
  static_assert(!STIGMO_VERSION_AT_LEAST(STIGMO_VERSION_MAJOR, STIGMO_VERSION_MINOR + 1, 0));
}

}  // namespace
}  // namespace stigmo

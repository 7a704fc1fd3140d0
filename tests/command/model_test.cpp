#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <stigmo/config/model.hpp>
#include <stigmo/objects/files.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;
using testing::Each;
using testing::ElementsAre;

class ModelFile : public testing::Test {
 protected:
  using Settings = std::vector<std::string>;

  Model load(const std::string& text, const Settings& settings = {}) {
    return Model::load(scratch.write("model.toml", text), settings);
  }
  Raster<float> final_values(const Model& model) {
    const World world = model.instantiate(registry);
    run_model(model, world);
    return world.field("a").download().get();
  }
  uint64 digest(const Model& model) { return run_model(model, model.instantiate(registry)).summary.digest; }

  test::Scratch scratch;
  Registry registry{"cpu"};
  /// What is appended starts on line 6.
  const std::string base = "steps = 0\n[world]\nwidth = 5\nheight = 3\n[fields.a]\n";
  const std::string mold = base + "[agents.mold]\nrule = \"physarum\"\ncount = 4\ntrail = \"a\"\n";
};

TEST_F(ModelFile, KeysReachTheField) {
  const Model model =
      load(base + "diffusion = 0.5\nevaporation = 0.5\nneighbors = 4\npaint = {cells = [[0, 1]], value = 16}",
           {"steps=1"});
  EXPECT_THAT(final_values(model).cells, ElementsAre(1, 0, 0, 0, 0, 4, 1, 0, 0, 1, 1, 0, 0, 0, 0));
  EXPECT_THAT(final_values(model.with_settings({"world.edges=box"})).cells,
              ElementsAre(1, 0, 0, 0, 0, 5, 1, 0, 0, 0, 1, 0, 0, 0, 0));
}

TEST_F(ModelFile, IsReadAsPeopleSaveIt) {
  const std::string text =
      "# Caf\xe9\r\nsteps = 1e1\r[world]\r\nwidth = 2.0\nheight = 2\r\n[fields.a]\r\ninitial = 3";
  for (const std::string& saved :
       {text, "\xef\xbb\xbf" + text, test::as_utf16(text), test::as_utf16(text, true)}) {
    EXPECT_EQ(load(saved).steps(), 10);
    EXPECT_THAT(final_values(load(saved)).cells, ElementsAre(3, 3, 3, 3));
  }
}

TEST_F(ModelFile, MistakesAreNamedWithTheirLineAndRemedy) {
  const std::pair<std::string, const char*> cases[] = {
      {base + "evaporation = 10",
       "line 6: fields.a.evaporation must be from 0 to 1, not 10; it is a share, not a percentage: write "
       "0.1"},
      {base + "difusion = 0.1", "line 6: fields.a.difusion: unknown key; did you mean \"diffusion\"?"},
      {base + "loss = 0.1", "choose from diffusion, evaporation"},
      {base + "seed = 1", "belongs at the top"},
      {base + "diffusion = \"0.1\"", "not the text \"0.1\""},
      {base + "diffusion = nan", "finite"},
      {base + "diffusion = 0,5", "line 6: \"diffusion = 0,5\" is not valid TOML; write numbers like 0.5"},
      {base + "initial = map.txt", "put text in quotes"},
      {base + "initial = \"C:\\maps\"", "write paths with /"},
      {base + "initial = \"absent.txt\"", "absent.txt: cannot be opened"},
      {base + "initial = 1e38", "at most 1e+30"},
      {base + "neighbors = 6", "4 or 8"},
      {base + "paint = [{disc = [9, 1, 1], value = 1}]", "fields.a.paint.0.disc.0 must be within the world"},
      {base + "paint = [{rectangle = [3, 1, 4, 2], value = 1}]", "beyond the world of 5 x 3"},
      {base + "sources = [{add = 1, hold = 1}]", "cannot stand beside add"},
      {base + "[fields.A]", "has this name"},
      {base + "[fields.\"../a\"]", "a name has"},
      {base + "[stop]\nquantity = \"a.sum\"",
       "line 7: stop.quantity: \"a.sum\" is unknown; did you mean \"fields.a.sum\"?"},
      {base + "[output]\nevery = 0", "from 1"},
      {base + "[agents.x]\nrule = \"fysarum\"", "did you mean \"physarum\"?"},
      {base + "[cells.x]\nrule = \"physarum\"", "put it under [agents.NAME]"},
      {mold + "sensor_angel = 4",
       "line 10: agents.mold.sensor_angel: unknown key; did you mean \"sensor_angle\"?"},
      {mold + "heading = 90", "state = { heading = ... }"},
      {mold + "rule_name = \"Other\"", "this rule is bundled"},
      {base + "[agents.x]\nrule = \"mouse\"", "nor the path of a file"},
      {mold + "exclusive = 1", "true or false"},
      {"steps = 1\n[fields.a]", "world.width is missing"},
      {"steps = 1\n[fields]\ndiffusion = 1", "[fields.NAME]"},
      {base.substr(10), "steps is missing"},
      {"", "empty"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&] { load(text); }, IsRefusedWith("model.toml", message)) << text;
  }
}

TEST_F(ModelFile, SettingsOverrideAnyKeyButAddNoFieldBySlip) {
  const Model model = load(base + "paint = [{value = 1}]", {"seed = 9", "fields.a.paint.0.value=2"});
  EXPECT_EQ(model.seed(), 9);
  EXPECT_THAT(final_values(model).cells, Each(2));
  EXPECT_EQ(model.with_settings({"fields.b={initial=1}"}).instantiate(registry).fields().size(), 2);
  EXPECT_THAT([&] { model.with_settings({"fields.b.initial=1"}); }, IsRefusedWith("fields has no \"b\""));
  EXPECT_THAT([&] { model.with_settings({"step=1"}); },
              IsRefusedWith("the setting \"step=1\"", "\"steps\"?"));
  EXPECT_THAT([&] { model.with_settings({"steps.x=1"}); }, IsRefusedWith("steps has no \"x\""));
  EXPECT_THAT([&] { model.with_settings({"steps"}); }, IsRefusedWith("KEY=VALUE"));
  EXPECT_THAT([&] { model.with_settings({"steps=1.5"}); }, IsRefusedWith("whole number"));
}

TEST_F(ModelFile, MapsGiveTheSizeMustAgreeAndAreReadOnce) {
  scratch.write("maps/walls.txt", "0 1 0\n0 0 0\n");
  scratch.write("maps/a.csv", "1,2,3\n4,5,6\n");
  scratch.write("maps/small.csv", "1,2\n");
  const Model model = load("steps = 0\nworld.walls = 'maps/walls.txt'\nfields.a.initial = 'maps/a.csv'");
  EXPECT_THAT([&] { model.with_settings({"fields.a.initial=maps/small.csv"}); },
              IsRefusedWith("small.csv", "map is 2 x 1", "world is 3 x 2"));
  remove_all(scratch / "maps");
  EXPECT_EQ(final_values(model.with_settings({"seed=2"})), (Raster<float>{3, 2, {1, 0, 3, 4, 5, 6}}));
}

TEST_F(ModelFile, ShapesArePaintedInOrderAndDiscsCrossJoinedEdges) {
  const Model model = load(
      base + "initial = 1\npaint = [{disc = [0, 0, 1], value = 2}, {rectangle = [1, 0, 2, 2], value = 3}]");
  EXPECT_THAT(final_values(model).cells, ElementsAre(2, 3, 3, 1, 2, 2, 3, 3, 1, 1, 2, 1, 1, 1, 1));
  EXPECT_THAT(final_values(model.with_settings({"world.edges=box"})).cells,
              ElementsAre(2, 3, 3, 1, 1, 2, 3, 3, 1, 1, 1, 1, 1, 1, 1));
}

TEST_F(ModelFile, WallsAreBuiltFromShapesBeforeAgentsArePlaced) {
  const Settings walls{"world.walls=[{rectangle=[0, 0, 5, 2]}, {cells=[[3, 1]], open=true}]"};
  EXPECT_THAT(final_values(load(base + "paint = {value = 1}", walls)).cells,
              ElementsAre(0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1));
  EXPECT_EQ(load(mold, walls).instantiate(registry).summary().get().populations[0].count, 4);
  EXPECT_THAT([&] { load("[world]\nwalls = [{cells = [[0, 0]]}]\n[fields.a]"); },
              IsRefusedWith("a shape needs the world's width and height"));
}

TEST_F(ModelFile, CenteredAgentsStandInTheCentersOfTheSameCells) {
  const auto agents_of = [&](const Settings& settings) {
    return load(mold, settings).instantiate(registry).population("mold").download().get();
  };
  const AgentTable anywhere = agents_of({});
  const AgentTable centered = agents_of({"agents.mold.centered=true"});
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(centered.x[i], floor(anywhere.x[i]) + 0.5F);
    EXPECT_EQ(centered.y[i], floor(anywhere.y[i]) + 0.5F);
  }
  EXPECT_NE(centered.x, anywhere.x);
}

TEST_F(ModelFile, RandomPaintFollowsTheSeed) {
  const Model model = load(base + "paint = [{uniform = [2, 4]}]", {"world.width=1000"});
  const std::vector<float> values = final_values(model).cells;
  EXPECT_THAT(values, Each(testing::AllOf(testing::Ge(2), testing::Le(4))));
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / 3000, 3, 0.05);
  EXPECT_EQ(final_values(model).cells, values);
  EXPECT_NE(final_values(model.with_settings({"seed=1"})).cells, values);
  const std::vector<float> chosen =
      final_values(model.with_settings({"fields.a.paint={choice=[1, 2]}"})).cells;
  EXPECT_THAT(std::set(chosen.begin(), chosen.end()), ElementsAre(1, 2));
}

TEST_F(ModelFile, SourcesFeedAFieldUntilTheStopCondition) {
  const Model model = load(base +
                               "sources = [{cells = [[0, 0]], add = 1}, {cells = [[1, 0]], hold = 5}]\n"
                               "[stop]\nquantity = 'fields.a.sum'\nat_least = 12\n[output]\nevery = 3",
                           {"steps=100"});
  const RunResult result = run_model(model, model.instantiate(registry), {.out = scratch / "out"});
  EXPECT_TRUE(result.summary.stopped);
  EXPECT_EQ(scratch.read("out/stats.csv"),
            "step,fields.a.sum,fields.a.min,fields.a.max\n0,0,0,0\n3,8,0,5\n6,11,0,6\n7,12,0,7\n");
}

TEST_F(ModelFile, HexagonsHaveSixNeighbors) {
  const auto values = final_values(load(base + "diffusion = 0.75\npaint = {cells = [[2, 1]], value = 8}",
                                        {"steps=1", "world.lattice=hexagonal", "world.edges=box"}));
  EXPECT_THAT(values.cells, ElementsAre(0, 0, 1, 1, 0, 0, 1, 2, 1, 0, 0, 0, 1, 1, 0));
}

TEST_F(ModelFile, AGraphsNodesKeepTheirIds) {
  scratch.write("links.txt", "30 10\n30 20\n");
  const Model model = load(
      "steps = 1\nworld.graph = 'links.txt'\n[fields.a]\ndiffusion = 0.5\npaint = {nodes = [30], value = 8}");
  run_model(model, model.instantiate(registry), {.out = scratch / "out"});
  EXPECT_EQ(scratch.read("out/nodes.csv"), "id,a\n10,2\n20,2\n30,4\n");
  EXPECT_THAT([&] { model.with_settings({"fields.a.paint.nodes=[2]"}); },
              IsRefusedWith("an ID that the edge list holds"));
}

TEST_F(ModelFile, OutputIsCompleteAndChangesNoResult) {
  const Model model = load(mold + "region = [1, 1, 1, 1]\nstate = {heading = 90}", {"output.frames=2"});
  run_model(model, model.instantiate(registry), {.out = scratch / "out"});
  EXPECT_THAT(scratch.names("out"), ElementsAre("a.gif", "a.npy", "a.png", "mold.csv", "stats.csv"));
  EXPECT_THAT(scratch.read("out/mold.csv"),
              testing::MatchesRegex("id,x,y,heading\n([0-3],1[.0-9]*,1[.0-9]*,90\n){4}"));

  const Model longer = model.with_settings({"steps=7", "output.every=2"});
  EXPECT_EQ(run_model(longer, longer.instantiate(registry), {.out = scratch / "out"}).summary.digest,
            digest(longer));
  EXPECT_EQ(read_map(scratch / "out/a.npy"), final_values(longer));
}

TEST_F(ModelFile, ARunThatIsEndedWritesTheStepItReached) {
  const Model model = load(base + "sources = {add = 1}", {"steps=100", "output.every=2"});
  const auto before_five = [](int64 step) { return step < 5; };
  EXPECT_EQ(run_model(model, model.instantiate(registry), {scratch / "out", before_five}).summary.steps, 6);
  EXPECT_THAT(read_map(scratch / "out/a.npy").cells, Each(6));
}

TEST_F(ModelFile, AnUnusableFolderIsRefusedBeforeAnyStep) {
  const Model model = load(base, {"steps=3"});
  const World world = model.instantiate(registry);
  create_directories(scratch / "out/a.npy");
  EXPECT_THAT([&] { run_model(model, world, {.out = scratch / "out"}); },
              IsRefusedWith("a.npy in it is a folder"));
  EXPECT_THAT([&] { run_model(model, world, {.out = scratch / "model.toml"}); }, IsRefusedWith("unusable"));
  EXPECT_EQ(world.summary().get().steps, 0);
}

TEST_F(ModelFile, EveryBundledModelRuns) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator{STIGMO_SOURCE_DIR "/config/models"}) {
    if (entry.path().extension() != ".toml") continue;
    const Model model = Model::load(entry.path(), {"steps=2"});
    EXPECT_EQ(run_model(model, model.instantiate(registry)).summary.steps, 2) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_F(ModelFile, EveryRealMapRunsAndKeepsItsTotal) {
  if (!exists(test::samples)) GTEST_SKIP() << "no samples at " << test::samples;
  const Model ones =
      load("steps = 50\nworld = {width = 1, height = 1}\nfields.a = {diffusion = 0.5, initial = 1}");
  const std::tuple<const char*, const char*, double> cases[] = {
      {"fields.a.initial", "sugar-map.txt", 4622},
      {"fields.a.initial", "west_bijou_gully.asc", 1858823.536},
      {"fields.a.initial", "rainfall.asc", 120.8039255},
      {"fields.a.initial", "4_x_3_no_nodata_value.asc", 66},
      {"world.walls", "west_bijou_gully.asc", 43 * 89 - 2739},
      {"world.walls", "maze-32-32-2.map", 32 * 32 - 358},
      {"world.walls", "maze_normal.png", 41 * 41 - 880},
      {"world.graph", "hartford_drug.edgelist", 212}};
  for (const auto& [key, file, total] : cases) {
    const auto values =
        final_values(
            ones.with_settings({"world={}", fmt::format("{}={}", key, (test::samples / file).string())}))
            .cells;
    EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), total, total * 1e-5) << file;
  }
}

TEST_F(ModelFile, ScentInARealMazeFollowsTheCorridorsAndKeepsItsTotal) {
  if (!exists(test::samples)) GTEST_SKIP() << "no samples at " << test::samples;
  const auto maze = test::samples / "maze_normal.png";
  constexpr int steps = 30;
  const Raster<float> scent =
      final_values(load("steps = 30\nworld.edges = 'box'\n[fields.a]\ndiffusion = 0.8\nneighbors = 4\npaint "
                        "= {cells = [[3, 0]], value = 1000}",
                        {"world.walls=" + maze.string()}));
  const Walls walls = read_walls(maze);
  std::set<std::pair<int, int>> reached = {{3, 0}};
  for (int step = 0; step < steps; ++step) {
    for (const auto& [x, y] : std::set{reached}) {
      for (const auto& [to_x, to_y] : {std::pair{x + 1, y}, {x - 1, y}, {x, y + 1}, {x, y - 1}}) {
        if (to_y >= 0 && walls(to_x, to_y) == 0) reached.emplace(to_x, to_y);
      }
    }
  }
  for (int i = 0; i < 41 * 41; ++i) EXPECT_EQ(scent.cells[i] > 0, reached.contains({i % 41, i / 41})) << i;
  EXPECT_NEAR(std::accumulate(scent.cells.begin(), scent.cells.end(), 0.0), 1000, 1e-3);
}

}  // namespace
}  // namespace stigmo

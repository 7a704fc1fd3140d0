// Agents from a table, events and measures, in model files.
#include <stigmo/stigmo.hpp>

#include "command/command.hpp"

namespace stigmo::test {
namespace {

class Events : public Command {
 protected:
  Events() { scratch.write("sheep.csv", "Energy,Y,x\n50,0.5,0.5\n60,1.5,4.5\n,2.5,7.5\n"); }

  Model load(const std::string& rest, const std::vector<std::string>& settings = {}) const {
    return Model::load(scratch.write("model.toml", R"(steps = 6
[world]
width = 8
height = 4
[fields.grass]
[fields.a]
sources = { add = 1 }
[agents.sheep]
rule = "sheep"
from = "sheep.csv"
state = { energy = 70 }
breeding = 0
every = 100
)" + rest),
                       settings);
  }

  World after(int64 steps, const std::string& rest) {
    const World world = load(rest).instantiate(registry);
    world.run(steps).get();
    return world;
  }

  Registry registry;
};

TEST_F(Events, AgentsComeFromATableAndTheStateFillsItsGaps) {
  const AgentTable sheep = after(0, "").population("sheep").download().get();
  EXPECT_THAT(sheep.x, testing::ElementsAre(0.5, 4.5, 7.5));
  EXPECT_THAT(sheep["energy"], testing::ElementsAre(50, 60, 70));
}

TEST_F(Events, ARunsOwnAgentsReadBackExactly) {
  const Model model = load("", {"agents.sheep.every=1", "agents.sheep.breeding=0.3"});
  const World world = model.instantiate(registry);
  run_model(model, world, {.out = scratch / "out"});
  EXPECT_EQ(load("", {"agents.sheep.from=out/sheep.csv"})
                .instantiate(registry)
                .population("sheep")
                .download()
                .get(),
            world.population("sheep").download().get());
}

TEST_F(Events, HappenOnceTheirStepsHaveBeenTakenAndInTheOrderWritten) {
  const std::string events = R"(
[[events]]
at = 4
set = { "fields.a.sources" = { add = 10 } }
[[events]]
at = 2
paint = { field = "a", value = 50 }
[[events]]
at = 2
paint = { field = "a", cells = [[0, 0]], value = 100 }
[[events]]
at = 5
set.fields.a.evaporation = 0.5
)";
  for (const auto& [steps, expected] : {std::pair{1, 1}, {2, 100}, {4, 102}, {5, 112}, {6, 61}})
    EXPECT_EQ(after(steps, events).field("a").download().get()(0, 0), expected) << steps;
}

TEST_F(Events, RemoveAndSpawnAgentsAndMoveWalls) {
  const std::string events = R"(
[[events]]
at = 0
remove = { population = "sheep", where = { energy = [55, 65] } }
[[events]]
at = 2
spawn = { population = "sheep", count = 4, region = [2, 3, 1, 1] }
[[events]]
at = 3
remove = { population = "sheep", rectangle = [2, 3, 1, 1], count = 3 }
[[events]]
at = 4
walls = [{ rectangle = [0, 0, 8, 4] }, { rectangle = [2, 3, 1, 1], open = true }]
)";
  EXPECT_THAT(after(0, events).population("sheep").download().get().ids, testing::ElementsAre(0, 2));
  EXPECT_THAT(after(2, events).population("sheep").download().get().ids,
              testing::ElementsAre(0, 2, 3, 4, 5, 6));
  EXPECT_EQ(after(3, events).summary().get().populations[0].count, 3);
  EXPECT_EQ(after(6, events).summary().get().fields[0].sum, 6);
}

TEST_F(Events, AreNeitherLostNorDoubledByACheckpointAtAnyStepOrByGoingBack) {
  const Model model = load(R"(
[[events]]
at = 2
set = { "agents.sheep.gain" = 9, "fields.a.diffusion" = 0.5 }
walls = { cells = [[3, 3]] }
spawn = { population = "sheep", count = 2 }
[[events]]
at = 4
paint = { field = "grass", uniform = [0, 2] }
)",
                           {"agents.sheep.every=1"});
  const uint64 unbroken = run_model(model, model.instantiate(registry)).summary.digest;
  const World used = model.instantiate(registry);
  for (int step = 1; step <= 6; ++step) {
    const Model first = model.with_settings({"steps=" + std::to_string(step)});
    run_model(first, first.instantiate(registry), {.checkpoint = scratch / "saved"});
    for (const World& world : {model.instantiate(registry), used})
      EXPECT_EQ(run_model(model, world, {.resume = scratch / "saved"}).summary.digest, unbroken) << step;
  }
}

TEST_F(Events, MayDifferFromACheckpointsOnlyAfterItsStep) {
  load("[[events]]\nat = 4\npaint = { field = 'a', value = 0 }\n");
  ASSERT_EQ(call("run model.toml --set steps=3 --checkpoint saved").status, 0);
  EXPECT_THAT(call("run model.toml --resume saved --set events.0.at=5").out,
              testing::HasSubstr("field a: sum 32,"));
  expect_failure("run model.toml --resume saved --set events.0.at=3", 2,
                 "only events after step 3 may differ");
}

TEST_F(Events, AMisspeltKeyOrColumnIsRefusedWithASuggestion) {
  for (const auto& [event, hint] : std::initializer_list<std::pair<std::string, const char*>>{
           {"spwan = {}", "spawn"},
           {"set = { 'agents.sheep.gian' = 1 }", "gain"},
           {"set = { 'agents.shep.gain' = 1 }", "sheep"},
           {"set = { 'fields.a.evaporaton' = 1 }", "evaporation"},
           {"paint = { field = 'gras', value = 1 }", "grass"},
           {"remove = { population = 'sheep', where = { enrgy = 1 } }", "energy"},
           {"spawn = { population = 'sheep', cuont = 1 }", "count"}}) {
    EXPECT_THAT([&] { load("[[events]]\nat = 99\n" + event); },
                IsRefusedWith("line 16", "did you mean", hint))
        << event;
  }
  EXPECT_THAT([&] { load("[[events]]\nat = 1\nset = { 'world.width' = 9 }"); },
              IsRefusedWith("only a field's rates"));
  EXPECT_THAT([&] { load("[[events]]\nat = 1\nset = { 'fields.a.diffusion' = 9 }"); },
              IsRefusedWith("line 16", "from 0 to 1"));
  scratch.write("sheep.csv", "x,y,enrgy\n1,1,1\n");
  EXPECT_THAT([&] { load(""); }, IsRefusedWith("sheep.csv", "enrgy", "did you mean", "energy"));
}

TEST_F(Events, MeasuresGoToTheStatisticsAlsoWhenAddedOnResuming) {
  load("[output]\nevery = 3\n");
  ASSERT_EQ(call("run model.toml --set steps=3 --checkpoint saved").status, 0);
  EXPECT_THAT(
      call("run model.toml --resume saved --out out --json --set output.measures=agents.sheep.energy.mean")
          .out,
      testing::HasSubstr("\"agents.sheep.energy.mean\": 59.0"));
  EXPECT_THAT(scratch.read("out/stats.csv"),
              testing::ContainsRegex(",agents.sheep.energy.mean\n0,[^\n]*,\n3,[^\n]*,\n6,[^\n]*,59\n"));
}

TEST_F(Events, ATableSweepsRowsWithReplicatesAndResumes) {
  load(
      "[[events]]\nat = 2\nset = { 'fields.a.sources' = { add = 0 } }\n[output]\nmeasures = "
      "'agents.sheep.energy.max'\n");
  scratch.write("design.csv", "\xef\xbb\xbf;events.0.at;agents.sheep.state.energy\r\n0;1;80,5\r\n1;4;90\r\n");
  ASSERT_EQ(call("sweep model.toml --table design.csv --out swept").status, 0);
  EXPECT_THAT(call("sweep model.toml --table design.csv --replicates 2 --out swept --resume").out,
              testing::HasSubstr("4 of 4 runs"));
  for (const char* row : {"\n0,[0-9]+,1,80.5,ok,6,[0-9a-f]+,32,[^\n]*,79.5,0,\n",
                          "\n3,[0-9]+,4,90,ok,6,[0-9a-f]+,128,[^\n]*,89,0,\n"})
    EXPECT_THAT(scratch.read("swept/runs.csv"), testing::ContainsRegex(row));
  scratch.write("design.csv", "events.0.at,agents.sheep.state.energy\n1,80.5\n4,91\n");
  expect_failure("sweep model.toml --table design.csv --out swept --resume", 2, "has changed");
  scratch.write("design.csv", "agents.sheep.gian\n1\n");
  expect_failure("sweep model.toml --table design.csv --out other", 2, "gain");
  scratch.write("design.csv", "steps,fields.a.diffusion\n1,0.5\n2,7\n1,0.1\n");
  expect_failure("sweep model.toml --table design.csv --out other", 2, "row 2 of the table");
  scratch.write("design.csv", "steps,fields.a.diffusion\n1,0.5\n2\n");
  expect_failure("sweep model.toml --table design.csv --out other", 2, "line 3");
}

}  // namespace
}  // namespace stigmo::test

// Tests of the command as a process, with arguments, standard streams, signals and an exit status.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <nlohmann/json.hpp>
#include <stigmo/objects/files.hpp>

#include "command/command.hpp"

namespace stigmo {
namespace {

using nlohmann::json;
using test::Command;
using testing::ElementsAre;
using testing::HasSubstr;

TEST_F(Command, RunPrintsOneJsonValueAndWritesItsFiles) {
  const Outcome outcome = call("run --set steps=5 model.toml --json --out new/folder");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, HasSubstr("using the CPU"));
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result["steps"], 5);
  EXPECT_EQ(result["fields"], json::parse(R"({"a": {"sum": 30, "min": 5, "max": 5}})"));
  EXPECT_EQ(result["agents"], json::object());
  EXPECT_THAT(scratch.names("new/folder"), ElementsAre("a.npy", "a.png", "stats.csv"));
  EXPECT_THAT(call("run model.toml --set steps=5 --devices cpu,cpu").out,
              HasSubstr("digest " + result["digest"].get<std::string>()));
}

TEST_F(Command, ATraceHasEachEnginesTasksUnderItsLabel) {
  scratch.write("trace.json", std::string(1 << 20, 'x'));
  ASSERT_EQ(call("run model.toml --devices cpu,cpu --split", "export STIGMO_TRACE=trace.json;").status, 0);
  std::map<int, std::string> engines;
  std::set<std::string> at_work;
  const json trace = json::parse(scratch.read("trace.json"));
  for (const json& event : trace["traceEvents"]) {
    if (event["name"] == "process_name") engines[event["pid"]] = event["args"]["name"];
    if (event["name"] == "world #1" && event["ph"] == "X" && event["dur"] > 0)
      at_work.insert(engines[event["pid"]]);
  }
  EXPECT_THAT(at_work, ElementsAre("cpu (engine 0)", "cpu (engine 1)"));

  const Outcome untraced = call("run model.toml", "export STIGMO_TRACE=no/such/folder;");
  EXPECT_EQ(untraced.status, 0);
  EXPECT_THAT(untraced.errors, HasSubstr("cannot write the trace to no/such/folder"));
}

TEST_F(Command, JsonHoldsEachPopulationsCountAndCounters) {
  const json result =
      json::parse(call("run '" STIGMO_SOURCE_DIR "/config/models/ants.toml' --set steps=1 --json").out);
  EXPECT_EQ(result["agents"], json::parse(R"({"ants": {"count": 125, "picked_up": 0, "delivered": 0}})"));
}

TEST_F(Command, WrongInputExitsWith2AndWritesNothing) {
  scratch.write("ragged.csv", "1,2,3\n4,5\n");
  expect_failure("", 2, "Usage");
  expect_failure("walk", 2, "walk");
  expect_failure("run", 2, "MODEL");
  expect_failure("run absent.toml --out out", 2, "absent.toml");
  expect_failure("run model.toml --devices gpu --out out", 2, "gpu");
  expect_failure("run model.toml --set fields.a.evaporation=10 --out out", 2, "not a percentage");
  expect_failure("run model.toml --set fields.a.initial=ragged.csv --out out", 2, "ragged.csv: line 2");
  expect_failure("run model.toml --set steps=1e15 --out model.toml/out", 2, "unusable");
  EXPECT_FALSE(exists(scratch / "out"));
}

TEST_F(Command, AWordThatItDoesNotKnowIsAnsweredWithWhatWouldBeRight) {
  expect_failure("swep model.toml", 2, "did you mean \"sweep\"?");
  expect_failure("model.toml", 2, "stigmo run");
  expect_failure("run model.toml --device cpu", 2, "did you mean \"--devices\"?");
  expect_failure("run model.toml --steps=10", 2, "--set steps=N");
  expect_failure("run model.toml --set steps=1 seed=2", 2, "one KEY=VALUE");
  expect_failure("run model.toml --set a.diffusion=1", 2, "starts with \"fields.a\"");
  expect_failure("sweep model.toml --vary 'steps=[1,2]' --out out", 2, "without brackets");
  EXPECT_EQ(call("run --help").status, 0);
  EXPECT_THAT(call("--version").out, testing::StartsWith("stigmo "));
}

TEST_F(Command, ARuleThatDividesByZeroEndsItWithAMessage) {
  scratch.write("ant.hpp", R"(
    struct Ant { int age; struct Env { int life = 0; int span = 7; };
                 void step(stigmo::Self&, const Env& env) { age = env.span / env.life; } };
    STIGMO_AGENT(Ant, state(age), env(life, span));)");
  const Outcome outcome =
      call("run model.toml --set 'agents.ants={rule=\"ant.hpp\", count=1}'", "export STIGMO_CACHE=cache;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("in step 1, agent 0 of population \"ants\" divided by 0"));
}

TEST_F(Command, CheckFindsABadIndexAndLeavesAPostMortem) {
  scratch.write("ant.hpp", R"(
    struct Ant { int age; float level; struct Env {};
                 void step(stigmo::Self&, const Env&) { const float levels[] = {4, 5}; level = levels[age++]; } };
    STIGMO_AGENT(Ant, state(age, level));)");
  const Outcome outcome = call(
      "run model.toml --check --out out --set world.fine_positions=true --set "
      "'agents.ants={rule=\"ant.hpp\", count=1}'",
      "export STIGMO_CACHE=cache;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors,
              testing::AllOf(HasSubstr("in step 3, agent 0"), HasSubstr("index outside its array"),
                             HasSubstr("ant.hpp:3"), HasSubstr("age = 2, level = 5")));
  EXPECT_THAT(scratch.read("out/post-mortem/ants.csv"),
              testing::AllOf(testing::StartsWith("id,x,y,age,level,x_remainder,y_remainder\n0,"),
                             testing::EndsWith(",2,5,0,0\n")));
}

TEST_F(Command, ASweepGivesEachWarningOnce) {
  const Outcome outcome =
      call("sweep model.toml --set 'fields.slow={evaporation=1e-7}' --replicates 5 --out out");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("evaporation is below"));
  EXPECT_EQ(outcome.errors.find("evaporation is below"), outcome.errors.rfind("evaporation is below"));
}

TEST_F(Command, AParameterThatIsNamedLikeAKeyOfItsTableIsRefused) {
  scratch.write("ant.hpp", R"(
    struct Ant { struct Env { int count = 7; }; void step(stigmo::Self&, const Env&) {} };
    STIGMO_AGENT(Ant, env(count));)");
  const Outcome outcome =
      call("run model.toml --set 'agents.ants={rule=\"ant.hpp\", count=1}'", "export STIGMO_CACHE=cache;");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("rename the member"));
}

TEST_F(Command, ASweepWarnsOfAShapeInAWallOnceForAllItsRuns) {
  scratch.write("walls.csv", "1,0,0\n0,0,0\n");
  const Outcome outcome = call(
      "sweep model.toml --set world.walls=walls.csv --set 'fields.a.sources.cells=[[0,0]]' --replicates 3 "
      "--out out");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("holds no open cell"));
  EXPECT_EQ(outcome.errors.find("no open cell"), outcome.errors.rfind("no open cell"));
}

TEST_F(Command, AMissingGpuOrTooLittleMemoryExitsWith1) {
  expect_failure("run model.toml --devices cuda", 1, "no CUDA device");
  expect_failure("run model.toml --set fields.a={} --set world.width=5e5 --set world.height=5e5", 1,
                 "memory");
}

TEST_F(Command, AFailedWriteExitsWith1AndKeepsTheOldFile) {
  scratch.write("out/a.npy", "old");
  const Outcome outcome = call("run model.toml --set world.width=9000 --out out", "ulimit -f 8;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("cannot write out/a.npy"));
  EXPECT_EQ(scratch.read("out/a.npy"), "old");
  EXPECT_THAT(scratch.names("out"), ElementsAre("a.npy", "stats.csv"));
}

TEST_F(Command, ATerminalShowsProgressAndCtrlCWritesTheStepReached) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) GTEST_SKIP() << "no pseudo-terminal";
  const pid_t child =
      start(std::string{"run model.toml --set steps=1e12 --set world.width=2000 --json --out out 2>"} +
            ptsname(terminal));
  std::string shown;
  pollfd output{terminal, POLLIN, 0};
  for (char letter = 0; !shown.ends_with(" left") && shown.size() < 1000 && poll(&output, 1, 60'000) == 1 &&
                        read(terminal, &letter, 1) == 1;)
    shown += letter;
  kill(child, SIGINT);
  const Outcome outcome = finish(child);
  close(terminal);

  EXPECT_THAT(shown, testing::ContainsRegex("steps/s .* left"));
  ASSERT_EQ(outcome.status, 130);
  const int steps = json::parse(outcome.out)["steps"];
  EXPECT_GT(steps, 0);
  EXPECT_THAT(read_map(scratch / "out/a.npy").cells, testing::Each(steps));
  EXPECT_THAT(scratch.read("out/stats.csv"), HasSubstr("\n" + std::to_string(steps) + ","));
  EXPECT_THAT(scratch.names("out"), ElementsAre("a.npy", "a.png", "stats.csv"));
}

TEST_F(Command, EveryBenchmarkRunsAndFindsItsResultRight) {
  const Outcome outcome = call("bench --small --json --devices cpu,cpu");
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  std::map<std::string, json> headlines;
  for (const json& row : json::parse(outcome.out)) {
    EXPECT_EQ(row["checked"], true) << row;
    EXPECT_TRUE(row["ms"].is_number() && row["baseline_ms"].is_number() && row["baseline"].is_string())
        << row;
    headlines.emplace(row["case"], row);
  }
  EXPECT_EQ(headlines["step"]["bytes_per_cell"], 8);
  EXPECT_EQ(headlines["spread"]["engine_1_share"], 0.5);
  expect_failure("bench step stpe", 2, "the cases are step, run");
}

TEST_F(Command, ABenchmarkCanBeScaledUp) {
  const json rows = json::parse(call("bench step grids --small --scale 9 --json --devices cpu").out);
  EXPECT_EQ(rows.front()["work"], "144x144 torus");
  EXPECT_EQ(rows.front()["bytes_per_cell"], 8);
  EXPECT_EQ(rows.back()["work"], "a tick of 54 grids of 16x16");
  expect_failure("bench --scale 0", 2, "--scale");
}

TEST_F(Command, DevicesListsEveryEngine) {
  const json list = json::parse(call("devices --devices cpu,cpu --json").out);
  ASSERT_EQ(list.size(), 2);
  EXPECT_EQ(list[1]["kind"], "cpu");
  EXPECT_GT(list[1]["memory_bytes"], 0);
  EXPECT_EQ(list[1]["peer_access"].size(), 2);
  EXPECT_THAT(call("devices --devices cpu,cpu").out,
              testing::AllOf(HasSubstr("engine 1: cpu"), HasSubstr("peer access")));
}

}  // namespace
}  // namespace stigmo

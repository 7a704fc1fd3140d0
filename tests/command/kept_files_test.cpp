// What output may replace or remove, and what it may not.
#include <stigmo/config/model.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/writers.hpp>
#include <thread>

#include "command/command.hpp"

namespace stigmo {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class KeptFiles : public test::Command {
 protected:
  /// The call must be refused before it changes `file`.
  void expect_kept(const std::string& file, const std::string& arguments, const char* message) {
    const std::string before = scratch.read(file);
    const Outcome outcome = call(arguments, "export STIGMO_CACHE=cache;");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(message)) << arguments;
    EXPECT_EQ(scratch.read(file), before) << arguments;
  }

  const std::string map = "1,0,0\n0,0,1\n";
};

TEST_F(KeptFiles, ACheckpointReplacesOnlyACheckpointOrAnEmptyFile) {
  scratch.write("thesis.txt", "Chapter 1");
  create_symlink("model.toml", scratch / "link");
  create_hard_link(scratch / "model.toml", scratch / "twin");
  expect_kept("model.toml", "run model.toml --checkpoint ./model.toml", "it is the model file");
  expect_kept("model.toml", "run model.toml --checkpoint link", "it is the model file");
  expect_kept("twin", "run model.toml --checkpoint twin", "it is not a checkpoint");
  expect_kept("thesis.txt", "run model.toml --checkpoint thesis.txt", "it is not a checkpoint");

  Registry registry{"cpu"};
  const World world = Model::load(scratch / "model.toml").instantiate(registry);
  EXPECT_THAT([&] { save_checkpoint(world, scratch / "thesis.txt"); },
              test::IsRefusedWith("not a checkpoint"));
  EXPECT_EQ(scratch.read("thesis.txt"), "Chapter 1");
  save_checkpoint(world, scratch.write("empty", ""));
  save_checkpoint(world, scratch.write("damaged", scratch.read("empty").substr(0, 40)));
  EXPECT_EQ(scratch.read("damaged"), scratch.read("empty"));
}

TEST_F(KeptFiles, OutputReplacesNoMapHoweverEitherIsSpelt) {
  scratch.write("out/nodes.csv", "1,2\n2,3\n");
  write_npy(scratch / "out/a.npy", {3, 2, {1, 0, 0, 0, 0, 1}});
  create_directory_symlink("out", scratch / "alias");
  create_symlink("alias/a.npy", scratch / "link.csv");
  for (const std::string rest : {"out/a.npy --out out", "out/a.npy --out alias/",
                                 "out/a.npy --out new/../out", "link.csv --out \"$PWD/out\""})
    expect_kept("out/a.npy", "run model.toml --set fields.a.initial=" + rest, "a.npy: it is an input");
  expect_kept("out/a.npy", "run model.toml --set world.walls=out/a.npy --out out", "it is an input");
  expect_kept("out/nodes.csv", "run model.toml --set 'world={graph=\"out/nodes.csv\"}' --out out",
              "it is an input");
  scratch.write("stats.csv", scratch.read("model.toml"));
  expect_kept("stats.csv", "run stats.csv --out .", "it is the model file");
  EXPECT_THAT(scratch.names("out"), ElementsAre("a.npy", "nodes.csv"));
}

TEST_F(KeptFiles, OutputReplacesNothingThatARuleIncludes) {
  scratch.write("ants.csv", "3, 4\n");
  scratch.write("table.hpp", "constexpr int sizes[] = {\n#include \"ants.csv\"\n};\n");
  scratch.write("ant.hpp", R"(#include "table.hpp"
    struct Ant { int size; struct Env {}; void step(stigmo::Self&, const Env&) { size = sizes[1]; } };
    STIGMO_AGENT(Ant, state(size));)");
  expect_kept("ants.csv", "run model.toml --set 'agents.ants={rule=\"ant.hpp\", count=1}' --out .",
              "it is an input");
}

TEST_F(KeptFiles, OutputReplacesNothingThatARuleImports) {
  scratch.write("tuning/__init__.py", "");
  scratch.write("ant.py", R"(import stigmo, tuning
@stigmo.agent
class Ant:
    size: int
    def step(self, me, env):
        self.size = 3
)");
  expect_kept("tuning/__init__.py",
              "run model.toml --set 'agents.ants={rule=\"ant.py\", count=1}' --checkpoint tuning/__init__.py",
              "it is an input");
}

TEST_F(KeptFiles, OutputReplacesNoCheckpointOfItsRun) {
  expect_failure("run model.toml --checkpoint out/stats.csv --out out", 2, "it is the checkpoint");
  ASSERT_EQ(call("run model.toml --checkpoint out/a.png").status, 0);
  expect_kept("out/a.png", "run model.toml --resume out/a.png --out out", "it is the checkpoint to resume");
}

TEST_F(KeptFiles, OutputMayLieBesideInputsAndReplaceLinksToThemOrAnotherVariantsInput) {
  scratch.write("map.csv", map);
  create_symlink("map.csv", scratch / "a.npy");
  create_hard_link(scratch / "map.csv", scratch / "a.png");
  EXPECT_EQ(call("run model.toml --set fields.a.initial=map.csv --out . --checkpoint state").status, 0);
  EXPECT_EQ(scratch.read("map.csv"), map);

  Registry registry{"cpu"};
  const Model model = Model::load(scratch / "model.toml");
  const Model continued = model.with_settings({"fields.a.initial=" + (scratch / "a.npy").string()});
  EXPECT_NO_THROW(run_model(model, model.instantiate(registry), {scratch.folder()}));
  EXPECT_THAT([&] { run_model(continued, continued.instantiate(registry), {scratch.folder()}); },
              test::IsRefusedWith("it is an input"));
}

TEST_F(KeptFiles, ASweepReplacesNoInputOfAnyRun) {
  scratch.write("out/series/1.csv", map);
  const std::string sweep = "sweep model.toml --vary fields.a.initial=0,out/series/1.csv --out out";
  expect_kept("out/series/1.csv", sweep + " --series", "1.csv: it is an input");
  scratch.write("out/sweep.txt", scratch.read("model.toml"));
  expect_kept("out/sweep.txt", "sweep out/sweep.txt --out out", "it is the model file");
  EXPECT_THAT(scratch.names("out"), ElementsAre("series", "sweep.txt"));
  EXPECT_EQ(call(sweep).status, 0);
}

TEST_F(KeptFiles, ARerunRemovesThePartialFilesOfAKilledRunButNotThoseOfALiveOne) {
  const pid_t child = start("run model.toml --set steps=1e15 --set output.frames=2 --out out");
  for (int waits = 0; (!exists(scratch / "out") || scratch.names("out").size() < 2) && waits < 60'000;
       ++waits)
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  EXPECT_EQ(call("run model.toml --out out").status, 0);
  EXPECT_THAT(scratch.names("out"),
              ElementsAre(HasSubstr("partial"), HasSubstr("partial"), "a.npy", "a.png", "stats.csv"));
  kill(child, SIGKILL);
  finish(child);

  // Release 0.1.0 named them by their process.
  const std::string live = ".stigmo-" + std::to_string(getpid()) + "-0.partial";
  for (const std::string& name :
       {live, ".stigmo-" + std::to_string(child) + "-0.partial", std::string{".mine.partial"}})
    scratch.write("out/" + name, "half");
  EXPECT_EQ(call("run model.toml --out out").status, 0);
  EXPECT_THAT(scratch.names("out"), ElementsAre(".mine.partial", live, "a.npy", "a.png", "stats.csv"));
}

TEST_F(KeptFiles, ASweepAndTheNextWriterOfAFileRemoveWhatAKillLeft) {
  const auto abandon = [&](const std::string& name) {
    std::filesystem::path left = detail::OutputFile{scratch / name}.partial().path();
    std::ofstream{left} << "half";
    return left;
  };
  create_directories(scratch / "out/series");
  const std::vector left{abandon("out/other.csv"), abandon("out/series/9.csv"), abandon("b.npy")};
  EXPECT_EQ(call("sweep model.toml --series --out out").status, 0);
  write_npy(scratch / "b.npy", {1, 1, {0}});
  for (const std::filesystem::path& file : left) EXPECT_FALSE(exists(file)) << file;
}

}  // namespace
}  // namespace stigmo

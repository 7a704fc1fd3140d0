// The command under kills and full disks. STIGMO_KILLS sets the number of kills.
#include <random>
#include <stigmo/objects/checkpoint.hpp>
#include <thread>

#include "command/command.hpp"

namespace stigmo {
namespace {

using testing::HasSubstr;

class Durability : public test::Command {
 protected:
  Durability() {
    scratch.write(
        "mold.toml",
        "steps = 20\noutput.every = 7\nworld = {width = 48, height = 48}\nfields.trail.diffusion = 0.5\n"
        "agents.mold = {rule = 'physarum', count = 300}\n");
  }

  /// Signals the command at a random moment after it has made some progress.
  template <class Measure>
  Outcome interrupt(const std::string& arguments, int signal, Measure progress) {
    const auto before = progress();
    const pid_t child = start(arguments);
    for (int waits = 0; progress() == before && waits < 60'000; ++waits)
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    std::this_thread::sleep_for(std::chrono::microseconds{random() % 20'000});
    kill(child, signal);
    return finish(child);
  }
  int64 saved_step() const {
    return exists(scratch / "state") ? inspect_checkpoint(scratch / "state").steps : 0;
  }
  std::string digest_of(const std::string& arguments) {
    const Outcome outcome = call("run mold.toml " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return outcome.out.substr(outcome.out.find("digest ") + 7, 16);
  }

  const int kills = std::getenv("STIGMO_KILLS") != nullptr ? std::atoi(std::getenv("STIGMO_KILLS")) : 5;
  std::mt19937 random{6};
};

TEST_F(Durability, ARunThatIsKilledAgainAndAgainEndsAsTheUnbrokenOne) {
  // The statistics of the small world outweigh its state, so most of its checkpoints are appended.
  for (const std::string world :
       {"", "--set 'world={width=2, height=2}' --set agents.mold.count=1 --set output.every=1 "}) {
    remove(scratch / "state");
    const std::string endless =
        "run mold.toml " + world + "--set steps=1e12 --checkpoint state --checkpoint-every 1";
    for (int round = 0; round < kills; ++round) {
      const std::string resume = round > 0 ? " --resume state" : "";
      ASSERT_EQ(interrupt(endless + resume, SIGKILL, [&] { return saved_step(); }).status, -1);
    }
    const std::string steps = world + "--set steps=" + std::to_string(saved_step() + 10);
    EXPECT_EQ(digest_of(steps + " --resume state --checkpoint state --out resumed"),
              digest_of(steps + " --out unbroken"));
    EXPECT_EQ(scratch.read("resumed/stats.csv"), scratch.read("unbroken/stats.csv"));
    EXPECT_FALSE(exists(scratch / ".state.partial"));
  }
}

TEST_F(Durability, CtrlCAndSigtermWriteALastCheckpoint) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string out = "out" + std::to_string(signal);
    const Outcome outcome = interrupt("run mold.toml --set steps=1e12 --checkpoint state --out " + out,
                                      signal, [&] { return exists(scratch / out); });
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_THAT(outcome.out, testing::StartsWith(std::to_string(saved_step()) + " steps"));
    EXPECT_THAT(outcome.out,
                HasSubstr(digest_of("--resume state --set steps=" + std::to_string(saved_step()))));
  }
}

TEST_F(Durability, AFullDiskKeepsTheLastCheckpoint) {
  const std::string digest = digest_of("--checkpoint state");
  const Outcome outcome =
      call("run mold.toml --set steps=30 --resume state --checkpoint state", "ulimit -f 4;");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("cannot write state"));
  EXPECT_FALSE(exists(scratch / ".state.partial"));
  EXPECT_EQ(digest_of("--resume state"), digest);
}

TEST_F(Durability, ASweepLosesAndDoublesNoRowThroughKillsCtrlCAndAFullDisk) {
  const std::string sweep =
      "sweep mold.toml --devices cpu,cpu --vary agents.mold.turn_angle=-30,45 --resume --replicates ";
  const std::string endless = sweep + "1000000 --out out";
  const Outcome full = call(endless, "ulimit -f 4;");
  EXPECT_EQ(full.status, 1);
  EXPECT_THAT(full.errors, HasSubstr("cannot write out/runs.csv"));
  EXPECT_THAT(scratch.read("out/runs.csv"), testing::EndsWith(",\n"));
  for (int round = 0; round <= kills; ++round) {
    const std::string before = scratch.read("out/runs.csv");
    const Outcome outcome = interrupt(endless, round < kills ? SIGKILL : SIGINT,
                                      [&] { return file_size(scratch / "out/runs.csv"); });
    ASSERT_EQ(outcome.status, round < kills ? -1 : 130) << outcome.errors;
    ASSERT_TRUE(scratch.read("out/runs.csv").starts_with(before.substr(0, before.rfind('\n'))));
  }

  int64 last_run = 0;
  for (const std::string& line : scratch.lines("out/runs.csv"))
    last_run = std::max<int64>(last_run, std::atoll(line.c_str()));
  const std::string enough = sweep + std::to_string(last_run / 2 + 3);
  EXPECT_EQ(call(enough + " --out out").status, 0);
  EXPECT_EQ(call(enough + " --out unbroken").status, 0);
  EXPECT_EQ(scratch.lines("out/runs.csv"), scratch.lines("unbroken/runs.csv"));
}

TEST_F(Durability, RunWithARowsSeedAndValuesGivesItsDigestAndAFailedRunExitsWith1) {
  const Outcome outcome = call(
      "sweep --vary agents.mold.turn_angle=-30 mold.toml --vary agents.mold.deposit=2,1e29 --set steps=9 "
      "--out out");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "2 of 2 runs in out/runs.csv\n");
  EXPECT_THAT(outcome.errors, HasSubstr("run 1: in step"));
  const std::string row = *scratch.lines("out/runs.csv").begin();
  const std::string seed = row.substr(2, row.find(',', 2) - 2);
  EXPECT_THAT(
      row,
      HasSubstr(
          ",-30,2,ok,9," +
          digest_of("--set steps=9 --set agents.mold.turn_angle=-30 --set agents.mold.deposit=2 --set seed=" +
                    seed)));

  expect_failure("sweep mold.toml", 2, "--out");
  expect_failure("sweep mold.toml --out out", 2, "already");
  expect_failure("run mold.toml --checkpoint-every 5", 2, "--checkpoint");
  expect_failure("run mold.toml --resume mold.toml", 2, "not a Stigmo checkpoint");
}

}  // namespace
}  // namespace stigmo

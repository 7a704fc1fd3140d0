// Files that release 0.1.0 wrote, and the results that it reached without a break.
#include <stigmo/config/model.hpp>
#include <stigmo/objects/checkpoint.hpp>

#include "command/command.hpp"

namespace stigmo {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class StoredByRelease : public test::Command {
 protected:
  StoredByRelease() {
    copy(STIGMO_SOURCE_DIR "/tests/stored/data/0.1.0", scratch.folder(),
         std::filesystem::copy_options::recursive);
  }

  World loaded(const std::string& name) {
    World world = Model::load(scratch / "run/model.toml").instantiate(registry);
    load_checkpoint(world, scratch / ("run/" + name));
    return world;
  }

  Registry registry{"cpu"};
};

TEST_F(StoredByRelease, CheckpointsHoldTheStateThatWasSavedAndGoOnToTheSameEnd) {
  const std::tuple<const char*, int64, uint64> cases[] = {{"ranks.ckpt", 10, 0x5afb7ed4fb3b59f9},
                                                          {"command.ckpt", 14, 0xc3e8f149a6dc7a02},
                                                          {"library.ckpt", 17, 0x963cd1c26fe8fb32}};
  for (const auto& [name, steps, digest] : cases) {
    const World world = loaded(name);
    EXPECT_EQ(world.summary().get().steps, steps) << name;
    EXPECT_EQ(world.summary().get().digest, digest) << name;
    world.run(30 - steps);
    EXPECT_EQ(world.summary().get().digest, 0xa3cd6ca3d71493ea) << name;
  }
}

TEST_F(StoredByRelease, ACheckpointHasItsCountersBirthsAndColumnsOfEveryType) {
  const WorldSnapshot state = loaded("library.ckpt").snapshot().get();
  const WorldSnapshot::Population& ants = state.populations.at(0);
  const WorldSnapshot::Population& foragers = state.populations.at(1);
  EXPECT_THAT(ants.counters, ElementsAre(CounterValue{"picked_up", 21}, CounterValue{"delivered", 17}));
  EXPECT_THAT(ants.agents["has_food"], ElementsAre(1, 0, 1, 1, 1, 0));
  EXPECT_THAT(ants.agents["nest_y"], ElementsAre(0.5, 0.5, 5.5, 1.5, 1.5, 8.5));
  EXPECT_THAT(foragers.counters, ElementsAre(CounterValue{"born", 12}, CounterValue{"starved", 1}));
  EXPECT_THAT(foragers.agents.ids, ElementsAre(1, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16));
  EXPECT_THAT(foragers.agents["age"], ElementsAre(21, 12, 12, 10, 8, 8, 6, 3, 2, 2, 1, 1, 1));
  EXPECT_EQ(foragers.next_id, 17);
}

TEST_F(StoredByRelease, CheckpointsKeepTheirNotes) {
  EXPECT_EQ(inspect_checkpoint(scratch / "run/library.ckpt").notes,
            (CheckpointNotes{{"weather", "dry"},
                             {"bytes", std::string{"\0\xff\r\n", 4}},
                             {"empty", ""},
                             {"caf\xc3\xa9", "two\nlines"}}));
  CheckpointNotes notes = inspect_checkpoint(scratch / "run/command.ckpt").notes;
  const std::string unbroken = scratch.read("run/unbroken_stats.csv");
  EXPECT_EQ(notes.size(), 2);
  EXPECT_THAT(notes["model"], HasSubstr("agents.foragers.birth_wealth = 14\n"));
  EXPECT_THAT(notes["stats.csv"], testing::StartsWith(unbroken.substr(0, unbroken.find("\n16,")) + "\n14,"));
}

TEST_F(StoredByRelease, TheCommandResumesACheckpointInPlaceAndWritesTheUnbrokenStatistics) {
  for (const std::string file : {"run/command.ckpt", "run/ranks.ckpt"}) {
    const std::string resume = "run run/model.toml --resume " + file;
    const std::string save = " --set steps=21 --checkpoint-every 2 --checkpoint " + file;
    EXPECT_EQ(call(resume + save).status, 0);
    const Outcome outcome = call(resume + " --out out");
    EXPECT_THAT(outcome.out, HasSubstr("digest a3cd6ca3d71493ea")) << outcome.errors;
    EXPECT_EQ(scratch.read("out/stats.csv"), scratch.read("run/unbroken_stats.csv")) << file;
  }
}

TEST_F(StoredByRelease, AHalfFinishedSweepKeepsItsRowsAndEndsWithTheUnbrokenRowsAndSeries) {
  const std::string before = scratch.read("sweep/half/runs.csv");
  const Outcome outcome = call(
      "sweep sweep/model.toml --vary agents.walkers.deposit=0.5,1e29,2 --vary world.edges=torus,box "
      "--replicates 2 --series --out sweep/half --resume",
      "export STIGMO_CACHE=cache;");
  EXPECT_THAT(outcome.out, HasSubstr("12 of 12 runs"));
  EXPECT_THAT(outcome.errors, HasSubstr("4 failed"));
  EXPECT_THAT(scratch.read("sweep/half/runs.csv"), testing::StartsWith(before));

  // The wording of an error may change between releases.
  const auto rows_without_errors = [&](const std::string& folder) {
    std::multiset<std::string> rows;
    for (const std::string& row : scratch.lines(folder + "/runs.csv"))
      rows.insert(row.substr(0, row.find('"')));
    return rows;
  };
  EXPECT_EQ(rows_without_errors("sweep/half"), rows_without_errors("sweep/unbroken"));
  ASSERT_EQ(scratch.names("sweep/half/series"), scratch.names("sweep/unbroken/series"));
  for (const std::string& name : scratch.names("sweep/unbroken/series"))
    EXPECT_EQ(scratch.read("sweep/half/series/" + name), scratch.read("sweep/unbroken/series/" + name))
        << name;
}

}  // namespace
}  // namespace stigmo

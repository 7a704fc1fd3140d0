#include <stigmo/config/model.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/writers.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;
using testing::ElementsAre;

class Checkpoint : public testing::Test {
 protected:
  RunResult run(const std::vector<std::string>& settings, const RunOptions& options) {
    const Model changed = model.with_settings(settings);
    return run_model(changed, changed.instantiate(registry), options);
  }
  auto loading(std::string_view bytes) {
    return [this, path = scratch.write("other", bytes)] { load_checkpoint(world, path); };
  }

  const std::filesystem::path data = STIGMO_SOURCE_DIR "/tests/data";
  test::Scratch scratch;
  const std::filesystem::path file = scratch / "state";
  Registry registry{"cpu"};
  const Model model = Model::load(data / "version_1.toml");
  const World world = model.instantiate(registry);
};

TEST_F(Checkpoint, Version1StillOpensAndResumes) {
  const std::filesystem::path old = data / "version_1.ckpt";
  load_checkpoint(world, old);
  const WorldSnapshot state = world.snapshot().get();
  EXPECT_EQ(state.steps, 5);
  EXPECT_THAT(state.fields[1].values.cells, testing::IsSupersetOf({1.40625F, 16.875F}));
  EXPECT_EQ(state.populations[0].counters[1], (CounterValue{"delivered", 2}));
  EXPECT_THAT(state.populations[0].agents["nest_x"], ElementsAre(2.5, 2.5, 3.5));
  EXPECT_THAT(state.populations[1].agents.y, ElementsAre(1.8266339F, 0.27166462F));
  EXPECT_THAT(state.populations[1].agents["age"], ElementsAre(5, 72));
  EXPECT_EQ(run({"steps=8"}, {.out = scratch / "out", .resume = old}).summary.steps, 8);
  EXPECT_THAT(scratch.read("out/stats.csv"), testing::HasSubstr("\n3,"));
}

TEST_F(Checkpoint, AnyChangedBitOrLengthIsRefusedAndChangesNothing) {
  const WorldSnapshot first = world.snapshot().get();
  const World saved = model.instantiate(registry);
  saved.run(4);
  save_checkpoint(saved, file, {{"weather", "dry"}});
  const std::string bytes = scratch.read("state");
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    ASSERT_THAT(loading(changed), IsRefusedWith("other", "damaged")) << at;
    ASSERT_THAT(loading(bytes.substr(0, at)), IsRefusedWith(at < 8 ? "not a Stigmo checkpoint" : "cut short"))
        << at;
  }
  EXPECT_THAT(loading(bytes + '\0'), IsRefusedWith("too long"));
  EXPECT_THAT(loading(std::string{bytes}.replace(8, 1, "\4")), IsRefusedWith("version 4", "newer"));
  EXPECT_THAT([&] { load_checkpoint(world, scratch.folder()); }, IsRefusedWith("directory"));
  EXPECT_EQ(world.snapshot().get(), first);

  loading(bytes)();
  EXPECT_EQ(world.snapshot().get(), saved.snapshot().get());
  EXPECT_EQ(inspect_checkpoint(file).notes, (CheckpointNotes{{"weather", "dry"}}));
}

TEST_F(Checkpoint, AWorldThatIsSetUpOtherwiseRefusesIt) {
  save_checkpoint(world, file);
  const auto load_into = [&](const char* setting) {
    load_checkpoint(model.with_settings({setting}).instantiate(registry), file);
  };
  EXPECT_THAT([&] { load_into("world.width=9"); }, IsRefusedWith("does not fit", "4 × 3"));
  EXPECT_THAT([&] { load_into("fields.heat={}"); }, IsRefusedWith("does not fit", "heat"));
}

TEST_F(Checkpoint, AWorldOfManyBatchesOfRowsAndAgentsComesBackWhole) {
  const World large = Model::load(STIGMO_SOURCE_DIR "/config/models/physarum.toml",
                                  {"world.width=700", "world.height=900", "agents.mold.count=100000"})
                          .instantiate(registry);
  large.run(1);
  save_checkpoint(large, file);
  const uint64 digest = large.summary().get().digest;
  large.run(1);
  load_checkpoint(large, file);
  EXPECT_EQ(large.summary().get().digest, digest);
  EXPECT_THAT(scratch.names(), ElementsAre("state"));
}

TEST_F(Checkpoint, OneThatAnotherRunIsWritingIsRefused) {
  const detail::OutputFile other{file, detail::OutputFile::Writers::one};
  EXPECT_THAT([&] { save_checkpoint(world, file); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("another run")));
  EXPECT_THAT(scratch.names(), ElementsAre(".state.partial"));
}

TEST_F(Checkpoint, AResumedRunHasTheDigestAndStatisticsOfTheUnbrokenOne) {
  const std::string stop = "stop={quantity='agents.ants.picked_up', at_least=2}";
  for (const std::vector<std::string>& variant : {std::vector<std::string>{}, {stop}}) {
    const auto until = [&](int steps) {
      std::vector<std::string> settings = variant;
      settings.push_back("steps=" + std::to_string(steps));
      return settings;
    };
    const WorldSummary unbroken = run(until(20), {.out = scratch / "unbroken"}).summary;
    EXPECT_EQ(unbroken.stopped, !variant.empty());
    for (const int cut : {0, 1, 6, 7, 20}) {
      run(until(cut), {.checkpoint = file, .checkpoint_every = 4});
      run(until(std::max(cut, 11)), {.checkpoint = file, .resume = file});
      EXPECT_EQ(run(until(20), {.out = scratch / "resumed", .resume = file}).summary.digest, unbroken.digest)
          << cut;
      EXPECT_EQ(scratch.read("resumed/stats.csv"), scratch.read("unbroken/stats.csv")) << cut;
    }
  }
}

TEST_F(Checkpoint, OneIsWrittenAtEachIntervalAndWhenTheCallerEndsTheRun) {
  std::set<int64> seen;
  const auto keep_going = [&](int64 step) {
    if (exists(file)) seen.insert(inspect_checkpoint(file).steps);
    return step < 9;
  };
  run({"steps=99"}, {.keep_going = keep_going, .checkpoint = file, .checkpoint_every = 4});
  EXPECT_THAT(seen, ElementsAre(4, 8));
  EXPECT_EQ(inspect_checkpoint(file).steps, 9);
}

TEST_F(Checkpoint, ResumingRefusesAnotherModelButNotAnotherSpelling) {
  const std::string map =
      "fields.trail.initial=" + scratch.write("map.csv", "1,2,3,4\n1,2,3,4\n1,2,3,4\n").string();
  run({map}, {.checkpoint = file});
  const auto resuming = [&](const std::string& setting) {
    return [=, this] { run({map, setting}, {.out = scratch / "out", .resume = file}); };
  };
  EXPECT_THAT(resuming("fields.trail.diffusion=0.25"),
              IsRefusedWith("fields.trail.diffusion is 0.5 there and 0.25 here"));
  EXPECT_THAT(resuming("seed=2"), IsRefusedWith("another model", "seed"));
  EXPECT_THAT(resuming("agents.ants.wiggle=1"), IsRefusedWith("agents.ants.wiggle is 40 there"));
  EXPECT_THAT(resuming("fields.food.paint.value=7"), IsRefusedWith("fields.food.paint"));
  EXPECT_THAT(
      resuming("fields.trail.initial=" + scratch.write("zero.csv", "1,2,3,4\n1,2,3,4\n1,2,3,0\n").string()),
      IsRefusedWith("initial"));
  EXPECT_THAT(resuming("steps=2"), IsRefusedWith("at step 5, past the model's 2"));
  EXPECT_FALSE(exists(scratch / "out"));
  for (const char* same :
       {"agents.ants.wiggle=40.0", "agents.ants.trail=trail", "agents.ants.room=99", "output.every=1"})
    EXPECT_NO_THROW(resuming(same)()) << same;
}

TEST_F(Checkpoint, AnUnusableFileIsRefusedBeforeTheFirstStep) {
  for (const auto& path : {scratch.folder(), scratch / "absent/state"})
    EXPECT_THAT([&] { run_model(model, world, {.checkpoint = path}); },
                IsRefusedWith("cannot write", path.string()));
  EXPECT_THAT([&] { run_model(model, world, {.checkpoint_every = 2}); }, IsRefusedWith("need a file"));
  EXPECT_EQ(world.summary().get().steps, 0);
}

}  // namespace
}  // namespace stigmo

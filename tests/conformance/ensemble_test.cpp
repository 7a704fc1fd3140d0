// Checkpoints and sweeps on every kind of engine, against plain runs on the CPU.
#include <stigmo/config/sweep.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/summaries.hpp>

#include "support/conformance.hpp"

namespace stigmo {
namespace {

class Ensemble : public test::Conformance {
 protected:
  test::Scratch scratch;
  Registry cpu{"cpu"};
  /// Births, deaths, takes, claims, deposits and a cell rule.
  const Model model = Model::load(scratch.write("busy.toml", R"(
    steps = 9
    world = {width = 11, height = 7}
    fields = {trail = {diffusion = 0.4, evaporation = 0.1}, sugar = {}, capacity = {initial = 3}}
    cells.regrowth = {rule = "regrowth", stock = "sugar"}
    agents.mold = {rule = "physarum", count = 9, sensor_distance = 2, exclusive = true}
    agents.foragers = {rule = "foragers", count = 9, room = 128, endowment = 6, birth_wealth = 7, most_vision = 1, lifespan = 9}
  )"));

  uint64 plain_digest(const Model& plain) { return run_model(plain, plain.instantiate(cpu)).summary.digest; }
};

TEST_F(Ensemble, ARunThatMovesToTheCpuAndBackByCheckpointsHasThePlainDigest) {
  const std::filesystem::path file = scratch / "state";
  for (int leg = 0; Registry * place : {&registry, &cpu, &registry}) {
    const World world = model.instantiate(*place);
    if (leg++ > 0) load_checkpoint(world, file);
    world.run(3);
    save_checkpoint(world, file);
  }
  const World last = model.instantiate(cpu);
  load_checkpoint(last, file);
  const WorldSummary summary = last.summary().get();
  EXPECT_EQ(summary.digest, plain_digest(model));
  EXPECT_GT(summary.populations[0].counter("born"), 0);
}

TEST_F(Ensemble, WorldsOfAnySizesAndPartsHaveTheSameSummariesTogetherAsAlone) {
  std::vector<World> worlds;
  for (const char* change : {"seed=1", "world.width=70", "agents={}", "agents.mold.count=0"}) {
    worlds.push_back(
        model.with_settings({change}).instantiate(registry, {.placement = Placement::on(engine)}));
    worlds.back().run(2);
  }
  const std::vector<WorldSummary> together = detail::summarize_together(worlds);
  ASSERT_EQ(together.size(), worlds.size());
  for (std::size_t i = 0; i < worlds.size(); ++i) {
    const WorldSummary alone = worlds[i].summary().get();
    EXPECT_EQ(together[i].digest, alone.digest) << i;
    EXPECT_TRUE(std::ranges::equal(together[i].fields, alone.fields)) << i;
    EXPECT_EQ(together[i].populations, alone.populations) << i;
  }
}

TEST_F(Ensemble, EachRowOfASweepHasThePlainDigestWhateverBefallsTheOtherRuns) {
  const Sweep sweep{model.with_settings({"stop={quantity='fields.trail.sum', at_least=200}"}),
                    {{"agents.mold.deposit", {"1", "9", "1e29"}}},
                    2};
  std::vector<SweepRow> rows(6);
  const SweepResult result =
      run_sweep(registry, sweep, {.on_row = [&](const SweepRow& row) { rows.at(row.run) = row; }});
  EXPECT_EQ(result.rows, 6);
  EXPECT_EQ(result.failed, 2);
  for (const int64 run : {0, 1, 3, 4}) {
    EXPECT_EQ(rows[run].summary.digest, plain_digest(sweep.model(run))) << run;
    EXPECT_EQ(rows[run].summary.stopped, run % 3 == 1) << run;
  }
  EXPECT_THAT(rows[5].error, testing::HasSubstr("overflowed"));
  registry.synchronize_all();
  EXPECT_EQ(registry.object_count(), 0);
}

}  // namespace
}  // namespace stigmo

// The keys and the output of models whose rules name populations and measures.
#include <fmt/format.h>

#include <stigmo/config/model.hpp>

#include "command/command.hpp"

namespace stigmo {
namespace {

using testing::HasSubstr;

class EncounterModel : public test::Command {
 protected:
  EncounterModel() {
    scratch.write("model.toml", fmt::format(R"(steps = 3
[world]
width = 6
height = 5
[fields.trail]
[fields.density]
[agents.traders]
rule = '{0}'
rule_name = "Trader"
count = 12
[cells.census]
rule = '{0}'
rule_name = "Census"
counted = "traders"
added = "agents.traders.targets[1].max"
)",
                                            STIGMO_SOURCE_DIR "/tests/conformance/encounter_rules.hpp"));
  }

  Model load(const std::vector<std::string>& settings) const {
    return Model::load(scratch / "model.toml", settings);
  }

  Registry registry{"cpu"};
};

TEST_F(EncounterModel, ACellRulesCountersAreInEveryOutput) {
  const Outcome run = call("run model.toml --out out --json");
  EXPECT_THAT(run.out, HasSubstr("\"found\": 36"));
  EXPECT_THAT(scratch.read("out/stats.csv"), HasSubstr("cells.census.started,cells.census.found"));
  EXPECT_THAT(scratch.read("out/traders.csv"), HasSubstr("wealth,targets[0],targets[1],targets[2],has_won"));
  EXPECT_THAT(call("run model.toml").out, HasSubstr("cells census: started 30, found 36\n"));
  ASSERT_EQ(call("sweep model.toml --vary agents.traders.count=2,5 --out sweep").status, 0);
  EXPECT_THAT(scratch.read("sweep/runs.csv"),
              testing::AllOf(HasSubstr("cells.census.found"), HasSubstr(",30,15")));
}

/// The rule has a header of its own, because checked code is slow to compile.
TEST_F(EncounterModel, ACheckedCellRuleSeesAgentsAndCounts) {
  scratch.write("tally.hpp", R"(#include <stigmo/kernels/rule.hpp>
    struct Tally {
      struct Env { stigmo::PopulationRef<> people; stigmo::Counter found; };
      void step(stigmo::CellSelf& here, const Env& env) const {
        here.count(env.found, here.agents_here(env.people).count());
      }
    };
    STIGMO_CELL_RULE(Tally, env(people, found));)");
  EXPECT_THAT(call("run model.toml --check --set 'agents={people={rule=\"epidemic\", count=12}}' "
                   "--set 'cells={tally={rule=\"tally.hpp\"}}'")
                  .out,
              HasSubstr("cells tally: found 36\n"));
}

TEST_F(EncounterModel, AnArrayIsGivenAsAList) {
  const World world = load({"agents.traders.state={targets = [4, 5, 6]}"}).instantiate(registry);
  EXPECT_THAT(world.population("traders").download().get()["targets[2]"], testing::Each(6));
}

TEST_F(EncounterModel, MistakesAreNamedWithTheirKey) {
  const std::pair<const char*, const char*> cases[] = {
      {"cells.census.counted=trader", "did you mean \"traders\""},
      {"cells.census.counted=3", "cells.census.counted"},
      {"cells.census.added=agents.traders.welth.sum", "did you mean \"agents.traders.wealth.sum\""},
      {"agents.traders.state={targets = [4, 5]}", "a list of 3 values"},
      {"agents.wolves={rule = 'wolves', count = 1}", "none named \"sheep\""},
      {"agents.wolves={rule = 'wolves', count = 1, sheep = 'traders'}",
       "the rule Sheep, and population \"traders\" has the rule Trader"},
      {"fields.trail.paint={value = 1, chance = 50}", "from 0 to 1"}};
  for (const auto& mistake : cases)
    EXPECT_THAT([&] { load({mistake.first}).instantiate(registry); }, test::IsRefusedWith(mistake.second))
        << mistake.first;
}

TEST_F(EncounterModel, PaintByChanceLeavesTheOtherCellsAsTheyWere) {
  const World world = load({"world.width=100", "world.height=100",
                            "fields.mix={initial = 1, paint = {choice = [2, 3], chance = 0.2}}"})
                          .instantiate(registry);
  const std::vector<float> cells = world.field("mix").download().get().cells;
  for (const auto& [value, count] : {std::pair{1, 8000}, {2, 1000}, {3, 1000}})
    EXPECT_NEAR(std::ranges::count(cells, value), count, 150);
}

TEST_F(EncounterModel, AModelWithJumpsStaysWholeAndSaysSo) {
  const Outcome run =
      call("run " STIGMO_SOURCE_DIR "/config/models/schelling.toml --set steps=1 --split --devices cpu,cpu");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.errors, HasSubstr("\"households\" jumps anywhere in the world, so the world stays whole"));
}

}  // namespace
}  // namespace stigmo

#include <algorithm>
#include <stigmo/config/sweep.hpp>

#include "support/conformance.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;
using testing::ElementsAre;
using testing::HasSubstr;

class SweepTest : public testing::Test {
 protected:
  Sweep sweep_of(const std::vector<std::string>& texts, int64 replicates = 1) const {
    std::vector<Variation> variations(texts.size());
    std::transform(texts.begin(), texts.end(), variations.begin(), Variation::parse);
    return {model, variations, replicates};
  }
  std::vector<SweepCell> values_of(const std::string& text) const {
    const Sweep sweep = sweep_of({text});
    std::vector<SweepCell> values(sweep.size());
    for (int64 run = 0; run < sweep.size(); ++run) values[run] = sweep.cells({run})[2];
    return values;
  }
  std::multiset<std::string> lines(const std::string& folder) const {
    return scratch.lines(folder + "/runs.csv");
  }

  test::Scratch scratch;
  const std::filesystem::path out = scratch / "out";
  Registry registry{"cpu,cpu"};
  const Model model = Model::load(scratch.write("model.toml", R"(
    steps = 7
    output.every = 3
    world = {width = 6, height = 5}
    fields = {trail = {diffusion = 0.5}, food = {initial = 2}}
    agents.a = {rule = "physarum", count = 4, sensor_distance = 2}
  )"));
};

TEST_F(SweepTest, RangesCountInExactDecimalsAndListsRespectBrackets) {
  using Whole = int64;
  EXPECT_THAT(values_of("fields.trail.diffusion=0.1:0.35:0.1, 1"), ElementsAre(0.1, 0.2, 0.3, Whole{1}));
  EXPECT_THAT(values_of("fields.trail.evaporation=1e-5:3e-5:1e-5"), ElementsAre(1e-5, 2e-5, 3e-5));
  EXPECT_THAT(values_of("fields.food.initial=1:-1:-1"), ElementsAre(Whole{1}, Whole{0}, Whole{-1}));
  EXPECT_THAT(values_of("steps=1_000:1_001"), ElementsAre(Whole{1000}, Whole{1001}));
  EXPECT_THAT(values_of("agents.a.region=[0,0,1,1],[1,1,2,2]"),
              ElementsAre(SweepCell{"[0,0,1,1]"}, SweepCell{"[1,1,2,2]"}));
  EXPECT_THAT(Variation::parse("k='a,b',it's,c").values, ElementsAre("'a,b'", "it's", "c"));
}

TEST_F(SweepTest, WrongKeysValuesAndSizesAreRefusedAtOnce) {
  const auto making = [&](const std::vector<std::string>& texts, int64 replicates = 1) {
    return [=, this] { sweep_of(texts, replicates); };
  };
  EXPECT_THAT(making({"steps"}), IsRefusedWith("KEY=A,B,C"));
  EXPECT_THAT(making({"steps=1,,2"}), IsRefusedWith("empty"));
  EXPECT_THAT(making({"fields.trail.difusion=0,1"}), IsRefusedWith("difusion", "diffusion"));
  EXPECT_THAT(making({"steps=1,2", "fields.trail.diffusion=0:2:0.5"}), IsRefusedWith("diffusion=2"));
  for (const char* range : {"steps=1:1:9", "steps=1:9:0", "steps=9:1", "steps=1:9:1:1"})
    EXPECT_THAT(making({range}), IsRefusedWith("FIRST:LAST:STEP")) << range;
  EXPECT_THAT(making({"steps=1:1e300"}), IsRefusedWith("15 digits"));
  EXPECT_THAT(making({"steps=1", "steps=2"}), IsRefusedWith("twice"));
  EXPECT_THAT(making({"seed=1,2"}, 2), IsRefusedWith("either"));
  EXPECT_THAT(making({}, 0), IsRefusedWith("at least 1"));
  EXPECT_THAT(making({"steps=1:1e6"}, INT64_MAX), IsRefusedWith("at most"));
}

TEST_F(SweepTest, SeedsAreDistinctAndFollowFromTheModelsSeedAndTheRun) {
  const Sweep sweep = sweep_of({"steps=1:10"}, 100);
  const Sweep other{model.with_settings({"seed=1"}), {}, 1000};
  std::set<uint64> seeds;
  for (int64 run = 0; run < 1000; ++run) seeds.insert({sweep.seed(run), other.seed(run)});
  EXPECT_EQ(seeds.size(), 2000);
  EXPECT_LT(*seeds.rbegin(), 1e15);
  EXPECT_EQ(sweep.model(12).seed(), sweep_of({}, 13).seed(12));
  EXPECT_EQ(sweep.model(12).steps(), 3);
  EXPECT_EQ(sweep_of({"seed=5,9", "steps=1,2"}).model(2).seed(), 9);
}

TEST_F(SweepTest, TheTableHasEveryRulesCountersAndNoNameTwice) {
  const Sweep sweep = sweep_of({"agents.a={rule='physarum', count=1},{rule='ants', count=1}", "steps=0",
                                "agents.a.count=2", "seed=3"});
  run_sweep(registry, sweep, {out});
  const std::multiset<std::string> table = lines("out");
  EXPECT_THAT(
      table,
      ElementsAre(
          testing::MatchesRegex(
              R"(0,3,".rule='physarum', count=1.",0,2,ok,0,[0-9a-f]{16},60,2,2,0,0,0,2,,,0,)"),
          testing::EndsWith(",2,0,0,0,"),
          "run,seed,agents.a,steps,agents.a.count,status,final.steps,digest,fields.food.sum,fields.food.min,"
          "fields.food.max,fields.trail.sum,fields.trail.min,fields.trail.max,final.agents.a.count,"
          "agents.a.picked_up,agents.a.delivered,stopped,error"));
}

TEST_F(SweepTest, ValuesThatDoNotGoTogetherOrDoNotFitFailOnlyTheirOwnRuns) {
  Registry small{"cpu", {.memory_limit = 1 << 20}};
  // A world 2000 wide takes over half of the memory, so it must wait for the others.
  const Sweep sweep =
      sweep_of({"world.width=3,2000,90000", "agents.a.region=[0,0,1,1],[4,0,1,1]", "world.height=16"}, 3);
  std::map<int64, std::string> errors;
  const SweepResult result = run_sweep(
      small, sweep, {.out = out, .on_row = [&](const SweepRow& row) { errors[row.run] = row.error; }});
  EXPECT_EQ(result.rows, 18);
  EXPECT_EQ(result.failed, 9);
  EXPECT_THAT(errors[7], HasSubstr("region"));
  EXPECT_THAT(errors[10], HasSubstr("out of memory"));
  EXPECT_EQ(run_sweep(small, sweep, {.out = out, .resume = true}).failed, 9);
}

TEST_F(SweepTest, ASeriesIsThatRunsStatisticsFile) {
  const Sweep sweep =
      sweep_of({"stop={quantity='fields.trail.sum', at_least=70},{quantity='fields.trail.sum', at_least=1e9}",
                "steps=0,6,7"});
  run_sweep(registry, sweep, {.out = out, .series = true});
  for (int64 run = 0; run < sweep.size(); ++run) {
    run_model(sweep.model(run), sweep.model(run).instantiate(registry), {scratch / "alone"});
    EXPECT_EQ(scratch.read("out/series/" + std::to_string(run) + ".csv"), scratch.read("alone/stats.csv"))
        << run;
  }
}

TEST_F(SweepTest, NeitherAStuckEngineNorAnEndlessRunHoldsUpTheOtherRows) {
  test::Gate gate{registry.engine(1)};
  const int64 held = registry.engine(1).info().processors;
  const Sweep sweep = sweep_of({"steps=1e15,1:" + std::to_string(held + 20)});
  std::set<int64> done;
  const auto keep_going = [&, is_open = false](int64 rows) mutable {
    if (rows >= 20 && !std::exchange(is_open, true)) gate.open();
    return rows < sweep.size() - 1;
  };
  run_sweep(registry, sweep,
            {.on_row = [&](const SweepRow& row) { done.insert(row.run); }, .keep_going = keep_going});
  EXPECT_EQ(done.size(), sweep.size() - 1);
  EXPECT_FALSE(done.contains(0));
}

TEST_F(SweepTest, ACallbackThatThrowsEndsTheSweep) {
  const auto on_row = [](const SweepRow&) { throw std::logic_error{"mine"}; };
  EXPECT_THROW(run_sweep(registry, sweep_of({}, 1'000'000'000), {.on_row = on_row}), std::logic_error);
}

TEST_F(SweepTest, ResumingFromAnyLengthOfTheTableGivesTheWholeSweep) {
  const Sweep sweep = sweep_of({"agents.a.deposit=1,1e29"}, 2);
  run_sweep(registry, sweep, {out});
  const std::string text = scratch.read("out/runs.csv");
  const std::multiset<std::string> whole = lines("out");
  ASSERT_EQ(whole.size(), 5);
  for (std::size_t length = 0; length <= text.size();
       length += text[length + 1] == '\n' || text[length] == '\n' ? 1 : 23) {
    scratch.write("out/runs.csv", text.substr(0, length));
    EXPECT_EQ(run_sweep(registry, sweep, {.out = out, .resume = true}).failed, 2);
    ASSERT_EQ(lines("out"), whole) << length;
  }
  run_sweep(registry, sweep_of({"agents.a.deposit=1,1e29"}, 3), {.out = out, .resume = true});
  EXPECT_THAT(lines("out"), testing::AllOf(testing::SizeIs(7), testing::IsSupersetOf(whole)));
}

TEST_F(SweepTest, ResumingRefusesAnotherSweepAndKeepsItsRows) {
  const std::string row = "0,0,0,0,0,0\n";
  const std::string maps =
      "fields.food.initial=1," + scratch.write("map.csv", row + row + row + row + row).string();
  const Sweep sweep = sweep_of({maps}, 2);
  const auto resuming = [&](const Sweep& other) {
    return [=, this] { run_sweep(registry, other, {.out = out, .resume = true}); };
  };
  run_sweep(registry, sweep, {.out = out, .on_row = [&](const SweepRow&) {
                                EXPECT_THAT(resuming(sweep), IsRefusedWith("another one is running"));
                              }});
  const std::string text = scratch.read("out/runs.csv");

  EXPECT_THAT([&] { run_sweep(registry, sweep, {out}); }, IsRefusedWith("has a runs.csv already"));
  EXPECT_THAT(resuming({model.with_settings({"steps=8"}), {Variation::parse(maps)}, 2}),
              IsRefusedWith("steps is 7 there and 8 here"));
  EXPECT_THAT(resuming(sweep_of({"fields.food.initial=1,0"}, 2)), IsRefusedWith("vary.0"));
  EXPECT_THAT(resuming(sweep_of({maps})), IsRefusedWith("more replicates"));
  scratch.write("map.csv", row + row + row + row + "0,0,0,0,0,1\n");
  EXPECT_THAT(resuming({Model::load(scratch / "model.toml"), {Variation::parse(maps)}, 2}),
              IsRefusedWith("has changed"));
  EXPECT_EQ(scratch.read("out/runs.csv"), text);

  scratch.write("out/runs.csv", text + text.substr(text.find('\n') + 1));
  EXPECT_THAT(resuming(sweep), IsRefusedWith("line 6", "repeats run"));
  scratch.write("out/runs.csv", text + "total,4\n");
  EXPECT_THAT(resuming(sweep), IsRefusedWith("line 6", "not a row"));
  scratch.write("out/sweep.txt", "stigmo sweep, version 2\n");
  EXPECT_THAT(resuming(sweep), IsRefusedWith("newer"));
}

}  // namespace
}  // namespace stigmo

// Undefined behavior in a rule on a CPU fails the run, and leaves the process alive.
#include <csignal>
#include <stigmo/stigmo.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

constexpr const char* sloppy_rules = R"(#include <stigmo/kernels/rule.hpp>
  struct Sloppy {
    int level;
    struct Env { stigmo::StockRef food; int slip = 0; int zero = 0; };
    static int descend(int depth) { volatile int floor[64] = {depth}; return depth < 0 ? 0 : descend(depth + 1) + floor[0]; }
    void start(const stigmo::Self&, const Env& env) { level = 5 / (env.slip - 9); }
    void step(stigmo::Self& me, const Env& env) {
      me.take(env.food, 1);
      level = 1 + me.pick("level", 1);
      if (me.tick() != 2 || me.id() < 700) return;
      const int levels[] = {1, 2, env.zero};
      if (env.slip == 1) level = level / env.zero;
      if (env.slip == 2) level = *reinterpret_cast<const int*>(64L + env.zero);
      if (env.slip == 3) level = descend(env.zero);
      if (env.slip == 4) level = levels[level + 2];
      if (env.slip == 5) level = int(1e20f * level);
      if (env.slip == 6) level += 2147483647 - env.zero;
      if (env.slip == 7) level = 1 << (40 + env.zero);
      if (env.slip == 10) __builtin_abort();
    }
    void settle(stigmo::Self& me, const Env& env) { if (env.slip == 8 && me.tick() == 2) level = me.pick("level", 2); }
  };
  STIGMO_AGENT(Sloppy, state(level), env(food, slip, zero));
  struct Divider {
    struct Env { stigmo::FieldRef food; };
    void step(stigmo::CellSelf& here, const Env& env) const { here.set(env.food, 1 % (here.cell().y % 30 < 9 || here.tick() < 1)); }
  };
  STIGMO_CELL_RULE(Divider, env(food));)";

class RuleTrap : public testing::Test {
 protected:
  /// A world whose agents lie in memory in descending order of ID.
  static World sloppy_world(Registry& registry, int slip, WorldOptions options = {}) {
    options.width = options.height = 60;
    const World world{registry, options};
    world.add_field("food", {.diffusion = 0.5F}).fill(100);
    SpawnOptions agents{.count = 3000};
    for (uint64 id = 3000; id > 0;) agents.agents.ids.push_back(--id);
    world.spawn("sloppy", Rule::from_text(sloppy_rules, "Sloppy"), agents, {{"slip", slip}});
    return world;
  }

  /// The run's error message, after the names of the world and its engine.
  static std::string error_of(const World& world) try {
    world.run(50).get();
    return "none";
  } catch (const RuleError& error) {
    const std::string message = error.what(), engine = world.engine().info().label + ": ";
    return message.substr(message.find(engine)).substr(engine.size());
  }

  Registry registry{"cpu"};
};

using testing::AllOf;
using testing::HasSubstr;

TEST_F(RuleTrap, NamesTheStepAndTheLowestAgentAndLeavesTheWorldReadable) {
  const std::string agent = "in step 3, agent 700 of population \"sloppy\" ";
  EXPECT_THAT(
      error_of(sloppy_world(registry, 1)),
      AllOf(HasSubstr(agent + "divided by 0"), HasSubstr("rule.hpp:12"), HasSubstr("with level = 1")));
  EXPECT_THAT(error_of(sloppy_world(registry, 3)),
              HasSubstr(agent + "used a bad index or pointer, or called itself"));
  EXPECT_THAT(error_of(sloppy_world(registry, 9)),
              HasSubstr("at its start, agent 0 of population \"sloppy\" divided by 0"));

  const World world = sloppy_world(registry, 2);
  EXPECT_THAT(error_of(world), HasSubstr(agent + "used a bad index or pointer"));
  const World sound = sloppy_world(registry, 0);
  sound.run(2);
  EXPECT_EQ(world.summary().get().digest, sound.summary().get().digest);
}

TEST_F(RuleTrap, IsTheSameErrorInStrips) {
  Registry strips{"cpu,cpu,cpu"};
  for (const int slip : {1, 2})
    EXPECT_EQ(error_of(sloppy_world(strips, slip, {.split = true})), error_of(sloppy_world(registry, slip)));
  for (const bool split : {false, true}) {
    const World world = sloppy_world(strips, 0, {.split = split});
    world.add_cell_rule("divider", Rule::from_text(sloppy_rules, "Divider"));
    EXPECT_THAT(error_of(world), HasSubstr("in step 2, cell (0, 9) of cell rule \"divider\" divided by 0"));
  }
}

TEST_F(RuleTrap, ChecksFindWhatWouldPassInSilenceAndChangeNoResult) {
  const auto checked_error = [&](int slip) {
    return error_of(sloppy_world(registry, slip, {.check = true}));
  };
  EXPECT_THAT(checked_error(4),
              AllOf(HasSubstr("agent 700"), HasSubstr("index outside"), HasSubstr("rule.hpp:15")));
  EXPECT_THAT(checked_error(5), AllOf(HasSubstr("cannot hold"), HasSubstr("rule.hpp:16")));
  EXPECT_THAT(checked_error(6), HasSubstr("overflowed a signed"));
  EXPECT_THAT(checked_error(7), HasSubstr("shifted"));
  EXPECT_THAT(checked_error(8),
              AllOf(HasSubstr("in step 3, agent 0"), HasSubstr("twice"), HasSubstr("key \"level\"")));

  const auto digest = [&](bool check) {
    const World world = sloppy_world(registry, 0, {.check = check});
    world.run(5);
    return world.summary().get().digest;
  };
  EXPECT_EQ(digest(true), digest(false));
}

TEST_F(RuleTrap, FailsOnlyItsOwnRunOfASweepAndACrashNamesTheRun) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const test::Scratch scratch;
  scratch.write("sloppy.hpp", sloppy_rules);
  const auto model_file =
      scratch.write("model.toml",
                    "steps = 5\nworld = { width = 9, height = 9 }\n[fields.food]\n"
                    "[agents.a]\nrule = 'sloppy.hpp'\nrule_name = 'Sloppy'\ncount = 701\n");
  const auto sweep_over = [&](std::vector<std::string> slips) {
    return run_sweep(registry, Sweep{Model::load(model_file), {{"agents.a.slip", std::move(slips)}}});
  };
  const SweepResult result = sweep_over({"0", "1", "2", "0"});
  EXPECT_EQ(result.rows, 4);
  EXPECT_EQ(result.failed, 2);
  EXPECT_EXIT(sweep_over({"10"}), testing::KilledBySignal(SIGABRT),
              "crashed with SIGABRT during run 0 of the sweep");
}

TEST_F(RuleTrap, LeavesOtherSignalsToTheProgramsOwnHandler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fault_outside_a_rule = [&] {
    std::signal(SIGSEGV, [](int) { std::_Exit(7); });
    if (error_of(sloppy_world(registry, 2)) != "none") std::raise(SIGSEGV);
  };
  EXPECT_EXIT(fault_outside_a_rule(), testing::ExitedWithCode(7), "");
}

}  // namespace
}  // namespace stigmo

// Rules that are compiled at run time.
#include <stigmo/objects/world.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;

class RuleHeader : public testing::Test {
 protected:
  RuleHeader() { setenv("STIGMO_CACHE", (scratch / "cache").c_str(), 1); }
  ~RuleHeader() override { unsetenv("STIGMO_CACHE"); }

  test::Scratch scratch;
};

TEST_F(RuleHeader, IsCompiledOnceAndAgainWhenSomethingThatItIncludesChanges) {
  const auto header = scratch.write("a \"rule\" $(here)/drift.hpp", R"(
    #include <stigmo/kernels/rule.hpp>
    #include "speed.hpp"
    struct Drift {
      struct Env { float speed = usual_speed; };
      void step(stigmo::Self& me, const Env& env) { me.move(0, env.speed); }
    };
    STIGMO_AGENT(Drift, env(speed), reach(speed));)");
  const auto speed_with = [&](const char* text) {
    std::ofstream{header.parent_path() / "speed.hpp"} << text;
    return Rule::from_file(header).parameters().at(0).initial;
  };
  EXPECT_EQ(speed_with("constexpr float usual_speed = 2;"), 2);
  EXPECT_EQ(speed_with("constexpr float usual_speed = 3;"), 3);
  const auto written = last_write_time(scratch / "cache");
  EXPECT_EQ(speed_with("constexpr float usual_speed = 2;"), 2);
  EXPECT_EQ(last_write_time(scratch / "cache"), written);
  EXPECT_THAT([&] { Rule::from_file(header, "Ant"); }, IsRefusedWith("no rule \"Ant\"; choose from Drift"));
}

TEST_F(RuleHeader, StateMayNotShadowAnAgentsPosition) {
  const Rule rule = Rule::from_text(R"(#include <stigmo/kernels/rule.hpp>
    struct Ant { float x; struct Env {}; void step(stigmo::Self&, const Env&) {} };
    STIGMO_AGENT(Ant, state(x));)");
  Registry registry{"cpu"};
  const World world{registry, {.width = 1, .height = 1}};
  EXPECT_THAT([&] { world.spawn("ants", rule, {}); }, IsRefusedWith("has \"x\" already"));
}

/// Compiles an ant whose members are on line 3, its functions on line 4 and its declaration on line 5.
auto compiling_ant(const std::string& members, const std::string& functions) {
  return [=] {
    Rule::from_text("#include <stigmo/kernels/rule.hpp>\nstruct Ant { struct Env {};\n" + members + '\n' +
                    functions + " };\nSTIGMO_AGENT(Ant, state(heading));");
  };
}

TEST_F(RuleHeader, AMistakeIsReportedAtTheAuthorsOwnLineWithWhatWouldBeRight) {
  EXPECT_THAT([] { Rule::from_text("\n#include <cmath>"); }, IsRefusedWith("rule.hpp:2", "stigmo::sqrt"));
  EXPECT_THAT(compiling_ant("float heading, forgotten;", "void step(stigmo::Self&, const Env&) {}"),
              IsRefusedWith("rule.hpp:5", "list every data member"));
  EXPECT_THAT(compiling_ant("float heading;", "void step(stigmo::Self& me, const Env&) { me.chance(0.5f); }"),
              testing::AllOf(IsRefusedWith("rule.hpp:4", "me.chance(\"turn\""),
                             testing::Not(IsRefusedWith("observer.hpp"))));
  EXPECT_THAT([&] { Rule::from_file(scratch / "none.hpp"); }, IsRefusedWith("none.hpp", "no such file"));
}

TEST_F(RuleHeader, WhatWouldSilentlyGoWrongIsRefused) {
  EXPECT_THAT(compiling_ant("float heading;", "void step(stigmo::Self me, const Env&) { me.move(0, 1); }"),
              IsRefusedWith("rule.hpp:5", "void step(stigmo::Self& me"));
  EXPECT_THAT(
      compiling_ant("float heading; static inline int total = 0;",
                    "void step(stigmo::Self&, const Env&) { heading = stigmo::max(1.0f * ++total, 2); }"),
      IsRefusedWith("cannot share the variable Ant::total", "Counter"));
}

}  // namespace
}  // namespace stigmo

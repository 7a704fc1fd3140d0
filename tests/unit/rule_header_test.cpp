// Rules that are compiled at run time.
#include <stigmo/objects/world.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

using test::IsRefusedWith;

class RuleHeader : public testing::Test {
 protected:
  test::ScratchWithCache scratch;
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

constexpr const char* char_rule = R"(#include <stigmo/kernels/rule.hpp>
  struct Ant { struct Env { int level = char(200); }; void step(stigmo::Self&, const Env&) {} };
  STIGMO_AGENT(Ant, env(level));)";

TEST_F(RuleHeader, HasOneEntryHoweverItsPathIsSpeltAndADamagedOneIsRebuilt) {
  const auto header = scratch.write("rules/ant.hpp", char_rule);
  std::filesystem::create_directory_symlink(scratch / "rules", scratch / "link");
  const auto libraries = [&] {
    std::vector<std::string> names;
    std::ranges::copy_if(scratch.names("cache"), std::back_inserter(names),
                         [](const std::string& name) { return name.find(".so") != name.npos; });
    return names;
  };
  // Compiles in another process, since this one must not have the library loaded when the file is truncated.
  EXPECT_EXIT((Rule::from_file(header), std::_Exit(0)), testing::ExitedWithCode(0), "");
  const std::string library = "cache/" + libraries().at(0);
  const std::string whole = scratch.read(library);
  scratch.write(library, whole.substr(0, whole.size() / 2));
  scratch.write(library + ".draft-1", "");
  last_write_time(scratch / (library + ".draft-1"),
                  std::filesystem::file_time_type::clock::now() - std::chrono::days{2});

  for (const auto& path :
       {header, scratch / "link/ant.hpp", scratch / "rules/../rules/./ant.hpp", relative(header)})
    EXPECT_EQ(Rule::from_file(path).name(), "Ant");
  EXPECT_EQ(libraries().size(), 1);
  EXPECT_EQ(scratch.read(library).size(), whole.size());
}

TEST_F(RuleHeader, IsNotKeptWhereAGroupCanWrite) {
  create_directory(scratch / "cache");
  permissions(scratch / "cache", std::filesystem::perms{0770});
  EXPECT_THAT([] { Rule::from_text(char_rule); }, IsRefusedWith("STIGMO_CACHE", "group"));
}

TEST_F(RuleHeader, HasASignedCharWhereTheCompilersOwnIsUnsigned) {
  const auto compiler = scratch.write("arm-like", "#!/bin/sh\nexec c++ -funsigned-char \"$@\"\n");
  permissions(compiler, std::filesystem::perms::owner_all);
  const test::ScopedVariable chosen{"STIGMO_CXX", compiler};
  EXPECT_EQ(Rule::from_text(char_rule).parameters().at(0).initial, -56);
}

TEST_F(RuleHeader, ATenthClauseIsRefused) {
  const auto compile = [] {
    Rule::from_text(R"(#include <stigmo/kernels/rule.hpp>
      struct Ant { struct Env {}; void step(stigmo::Self&, const Env&) {} void settle(stigmo::Self&, const Env&) {} };
      STIGMO_AGENT(Ant, state(), env(), reach(1), claims(), births(), jumps(), , , , reach(9));)");
  };
  EXPECT_THAT(compile, IsRefusedWith("at most nine clauses"));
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

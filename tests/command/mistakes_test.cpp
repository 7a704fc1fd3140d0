// Mistakes that must get a short message which names the cause.
#include <fmt/format.h>

#include <stigmo/config/sweep.hpp>
#include <thread>

#include "command/command.hpp"

namespace stigmo {
namespace {

using testing::HasSubstr;

class Mistakes : public test::Command {
 protected:
  static std::string repeated(const std::string& part, int count) {
    std::string text;
    for (int index = 0; index < count; ++index) text += part;
    return text;
  }
  static auto is_refused_briefly(const char* message = "") {
    return testing::ThrowsMessage<InputError>(testing::AllOf(
        HasSubstr(message),
        testing::ResultOf([](const std::string& text) { return text.size(); }, testing::Lt(1500))));
  }
  auto loading(const std::string& text, const std::vector<std::string>& settings = {}) {
    return [=, this] { Model::load(scratch.write("wrong.toml", text), settings); };
  }

  const std::string base = scratch.read("model.toml");
};

TEST_F(Mistakes, NestingOfAnyKindIsRefusedWhenItIsTooDeep) {
  const std::string key = repeated("a.", 40'000) + "a";
  const std::string values[] = {"{" + key + " = 1}", repeated("[", 40'000),
                                repeated("{a = ", 200) + "1" + repeated("}", 200),
                                R"(["\\", '\', """a"""", {)" + key + " = 1}]"};
  for (const std::string& line :
       {key + " = 1", "[" + key + "]", "[[" + key + "]]", repeated("'a' . ", 40'000) + "a = 1"})
    EXPECT_THAT(loading(base + line), is_refused_briefly("line 7"));
  EXPECT_THAT(loading(base, {"fields." + key + "=1"}), is_refused_briefly("nested too deeply"));
  for (const std::string& value : values) {
    EXPECT_THAT(loading(base + "paint = " + value), is_refused_briefly("nested too deeply"));
    EXPECT_THAT(loading(base, {"stop=" + value}), is_refused_briefly("nested too deeply"));
    EXPECT_THAT([&] { Sweep::load(scratch / "model.toml", {{"stop", {value}}}); },
                is_refused_briefly("too deeply"));
  }
  EXPECT_THAT(loading(base, {"steps=1\n" + key + "=1"}), is_refused_briefly("whole number"));
  scratch.write("deep.toml", key + " = 1");
  expect_failure("run deep.toml", 2, "nested too deeply");
}

TEST_F(Mistakes, DotsAndBracketsInTextCommentsAndNumbersAreNoNesting) {
  const std::string name = repeated("[.", 30) + "csv";
  scratch.write(name, "1,2,3\n4,5,6\n");
  for (const std::string quote : {"'", "\"", "'''", "\"\"\""})
    EXPECT_NO_THROW(loading(fmt::format("{0}# {1}\ninitial = {2}{1}{2}", base, name, quote))()) << quote;
  EXPECT_NO_THROW(loading(base + "paint = {choice = [" + repeated("0.5, ", 100) + "]}",
                          {"fields.a.initial=" + repeated("./", 30) + name})());
}

TEST_F(Mistakes, NoMessageEchoesALongKeyOrValueWhole) {
  const std::string word(200'000, 'k');
  const std::string quoted = '"' + word + '"';
  const std::string mold = "[agents.b]\ncount = 1\nrule = ";
  const std::string endings[] = {word + " = 1",
                                 word,
                                 word + " = 1\n" + word + " = 2",
                                 "[" + word + "]",
                                 "[fields." + word + "]",
                                 "diffusion = " + quoted,
                                 "initial = " + quoted,
                                 "[stop]\nquantity = " + quoted,
                                 mold + quoted,
                                 mold + "'" + word + ".hpp'",
                                 mold + "'physarum'\ntrail = " + quoted,
                                 mold + "'physarum'\nstate." + word + " = 1"};
  for (const std::string& ending : endings) EXPECT_THAT(loading(base + ending), is_refused_briefly());
  for (const std::string& setting : {word, word + "=1", "world." + word + "=1", "world.walls=" + word})
    EXPECT_THAT(loading(base, {setting}), is_refused_briefly());
  EXPECT_THAT(loading(base + "[fields." + word + "]", {"fields.b.c=1"}), is_refused_briefly());
  EXPECT_THAT(loading(base + word + " = 1", {"fields.a." + word + ".b=1"}), is_refused_briefly());
  EXPECT_THAT([&] { Model::load(word); }, is_refused_briefly("too long"));
  const std::string zeros(200'000, '0');
  for (const std::string& text :
       {word, word + "=1", "steps=" + word, "steps=9:" + zeros + "1", "steps=1:1e" + zeros + "300"})
    EXPECT_THAT([&] { Sweep::load(scratch / "model.toml", {Variation::parse(text)}); }, is_refused_briefly());

  for (const std::string option :
       {"", "--", "--out ", "--checkpoint ", "--resume ", "--devices ", "--checkpoint-every "}) {
    const Outcome outcome = call("run model.toml " + option + word.substr(0, 50'000));
    EXPECT_EQ(outcome.status, 2) << option;
    EXPECT_LT(outcome.errors.size(), 1500) << option;
  }
}

TEST_F(Mistakes, AShareAboveOneMayBeARateAsWellAsAPercentage) {
  EXPECT_THAT(loading(base + "diffusion = 2.5"),
              test::IsRefusedWith("if it is a rate or a coefficient, divide it among 3 or more shorter steps",
                                  "if it means 2.5%, write 0.025"));
  EXPECT_THAT(loading(base + "diffusion = 400"),
              testing::ThrowsMessage<InputError>(testing::EndsWith("among 400 or more shorter steps")));
}

TEST_F(Mistakes, AKeyThatOnlyASweepGivesIsNotMissing) {
  scratch.write("open.toml", "world.height = 2\nfields.trail = {}\nagents.a = {rule = 'physarum'}");
  // The first width does not fit the first region.
  const std::string varied =
      " --vary steps=1 --vary world.width=2,4 --vary agents.a.count=3 "
      "--vary agents.a.region=[2,0,1,1],[0,0,1,1]";
  EXPECT_EQ(call("sweep open.toml --out open" + varied).out, "4 of 4 runs in open/runs.csv\n");
  expect_failure("sweep open.toml --out other --vary world.width=4,5 --vary steps=1", 2,
                 "agents.a.count is missing");
}

TEST_F(Mistakes, ASweepThatGivesAKeyHasTheRowsOfOneThatOverridesIt) {
  scratch.write("open.toml", base.substr(base.find('\n')));
  EXPECT_EQ(call("sweep open.toml --vary steps=1,2 --replicates 2 --out open").status, 0);
  EXPECT_EQ(call("sweep model.toml --vary steps=1,2 --replicates 2 --out whole").status, 0);
  EXPECT_EQ(scratch.lines("open/runs.csv"), scratch.lines("whole/runs.csv"));
}

TEST_F(Mistakes, TheFirstCtrlCSaysWhatItWaitsForBeforeTheStepEnds) {
  scratch.write("slow.hpp", R"(
    struct Slow { float sum; struct Env {};
                  void step(stigmo::Self&, const Env&) { for (volatile int turn = 0; turn == 0;) sum += 1; } };
    STIGMO_AGENT(Slow, state(sum));)");
  const auto wait_until = [](const std::function<bool()>& is_so) {
    for (int waits = 0; !is_so() && waits < 60'000; ++waits)
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
  };
  const pid_t child =
      start("run model.toml --set 'agents.a2={rule=\"slow.hpp\", count=1}' --out out --checkpoint state",
            "export STIGMO_CACHE=cache;");
  wait_until([&] { return exists(scratch / "out"); });
  kill(child, SIGINT);
  wait_until([&] { return scratch.read("stderr").find("Ctrl-C") != std::string::npos; });
  kill(child, SIGKILL);
  EXPECT_THAT(
      finish(child).errors,
      HasSubstr(
          "waiting for the step under way to end, then saving the checkpoint, then writing the output"));
}

}  // namespace
}  // namespace stigmo

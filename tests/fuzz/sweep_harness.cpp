#include <stigmo/config/sweep.hpp>

#include "fuzz/harness.hpp"
#include "support/scratch.hpp"

namespace stigmo::test {
namespace {

/// Resumes a finished sweep whose runs.csv has been replaced.
class SweepHarness final : public Harness {
 public:
  SweepHarness() { run_sweep(registry_, sweep_, {.out = scratch_ / "finished"}); }

  std::vector<std::string> seeds() override {
    const std::string table = scratch_.read("finished/runs.csv");
    return {table, table.substr(0, table.size() - 9), table.substr(0, table.find('\n') + 1)};
  }

  bool accepts(std::string_view bytes) override {
    const std::filesystem::path out = scratch_ / "fuzzed";
    remove_all(out);
    // Half the inputs come with only the files that every release has written.
    for (const std::string& name : scratch_.names("finished")) {
      if (name == "sweep.txt" || bytes.size() % 2 == 0)
        scratch_.write("fuzzed/" + name, scratch_.read("finished/" + name));
    }
    scratch_.write("fuzzed/runs.csv", bytes);
    try {
      require(run_sweep(registry_, sweep_, {.out = out, .resume = true}).rows == sweep_.size(),
              "a resumed sweep ends with a row for each run");
      return true;
    } catch (const InputError&) {
      require(scratch_.read("fuzzed/runs.csv") == bytes, "a refused runs.csv stays as it was");
      return false;
    }
  }

 private:
  Scratch scratch_;
  Registry registry_{"cpu"};
  Sweep sweep_{Model::load(scratch_.write(
                   "model.toml", "steps = 1\nworld = {width = 2, height = 2}\n[fields.a]\ninitial = 1\n")),
               {{"fields.a.evaporation", {"0.25", "0.5"}}, {"world.edges", {"box", "torus"}}}};
};

}  // namespace

std::unique_ptr<Harness> sweep_harness() { return std::make_unique<SweepHarness>(); }

}  // namespace stigmo::test

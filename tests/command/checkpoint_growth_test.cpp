// Checkpoints of a run whose statistics outweigh its state.
#include <stigmo/config/model.hpp>
#include <stigmo/objects/checkpoint.hpp>

#include "support/scratch.hpp"

namespace stigmo {
namespace {

class GrowingCheckpoint : public testing::Test {
 protected:
  /// Calls `look` after each checkpoint but the last.
  void run(int64 steps, int64 every, const std::function<void(int64 step)>& look = {}) {
    const Model longer = model.with_settings({"steps=" + std::to_string(steps)});
    const auto keep_going = [&, next = every](int64 step) mutable {
      if (look && step == next && exists(file) && inspect_checkpoint(file).steps == step) {
        next += every;
        look(step);
      }
      return true;
    };
    run_model(longer, longer.instantiate(registry),
              {.keep_going = keep_going, .checkpoint = file, .checkpoint_every = every});
  }

  std::string statistics_after(const std::filesystem::path& resume) {
    run_model(model, model.instantiate(registry), {.out = scratch / "out", .resume = resume});
    return scratch.read("out/stats.csv");
  }

  /// The file before and after a save that appended to it, and the step of the earlier.
  std::tuple<std::string, std::string, int64> one_append() {
    std::tuple<std::string, std::string, int64> found;
    std::string before;
    run(60, 5, [&](int64 step) {
      const std::string now = scratch.read("state");
      if (!before.empty() && now.starts_with(before)) found = {before, now, step - 5};
      before = now;
    });
    return found;
  }

  test::Scratch scratch;
  const std::filesystem::path file = scratch / "state";
  Registry registry{"cpu"};
  const Model model = Model::load(scratch.write(
      "model.toml",
      "steps = 70\noutput.every = 1\nworld = {width = 2, height = 2}\nfields.trail.evaporation = 0.1\n"
      "agents.mold = {rule = 'physarum', count = 2, sensor_distance = 1}"));
};

TEST_F(GrowingCheckpoint, TheBytesWrittenGrowInStepWithTheStepsAndTheFileStaysSmall) {
  const auto bytes_written = [&](int64 steps) {
    std::size_t total = 0;
    std::string before;
    run(steps, 20, [&](int64 /*step*/) {
      const std::string now = scratch.read("state");
      total += now.size() - (now.starts_with(before) ? before.size() : 0);
      EXPECT_LT(now.size(), 2 * inspect_checkpoint(file).notes["stats.csv"].size() + 2000);
      before = now;
    });
    return total;
  };
  const std::size_t shorter = bytes_written(400);
  EXPECT_GT(shorter, 400 * 20);
  EXPECT_LT(bytes_written(1600), 5 * shorter);  // writing each anew would take 15 times as much
}

TEST_F(GrowingCheckpoint, ACopyOfAnyOneResumesToTheUnbrokenStatistics) {
  const std::string unbroken = statistics_after("");
  int copies = 0;
  run(70, 5, [&](int64 step) {
    EXPECT_EQ(statistics_after(scratch.write("copy", scratch.read("state"))), unbroken) << step;
    ++copies;
  });
  EXPECT_EQ(copies, 13);
  EXPECT_EQ(scratch.read("state")[8], 1) << "the last is of version 1";
}

TEST_F(GrowingCheckpoint, AnAppendThatEndsAtAnyByteLeavesTheStateBeforeIt) {
  const auto [before, after, step] = one_append();
  ASSERT_GT(step, 0);
  const CheckpointNotes notes = inspect_checkpoint(scratch.write("cut", before)).notes;
  // A save writes the first 32 bytes of its segment last.
  std::string unfinished = after;
  unfinished.replace((before.size() + 31) / 32 * 32, 32, 32, '\0');
  for (std::size_t length = before.size(); length <= after.size(); ++length) {
    const CheckpointInfo info = inspect_checkpoint(scratch.write("cut", unfinished.substr(0, length)));
    ASSERT_EQ(info.steps, step) << length;
    ASSERT_EQ(info.notes, notes) << length;
  }
  EXPECT_EQ(statistics_after(scratch / "cut"), statistics_after(""));
  testing::internal::CaptureStderr();
  EXPECT_EQ(inspect_checkpoint(scratch.write("cut", after.substr(0, after.size() - 1))).steps, step);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("cut short"));
  EXPECT_EQ(inspect_checkpoint(scratch.write("cut", after)).steps, step + 5);
}

TEST_F(GrowingCheckpoint, AChangedBitInAnAppendedStateIsRefused) {
  const auto [before, after, step] = one_append();
  ASSERT_GT(step, 0);
  const World world = model.instantiate(registry);
  const std::size_t start = (before.size() + 31) / 32 * 32;
  for (std::size_t at = start; at < after.size(); ++at) {
    if (at >= start + 16 && at < start + 24)
      continue;  // a larger header length reads as a file that was cut short
    std::string changed = after;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    ASSERT_THAT([&] { load_checkpoint(world, scratch.write("other", changed)); },
                test::IsRefusedWith("damaged"))
        << at;
  }
}

TEST_F(GrowingCheckpoint, OneThatIsMovedOrLinkedElsewhereStaysAsItWas) {
  const std::string unbroken = statistics_after("");
  run(70, 2, [&](int64 step) {
    const std::filesystem::path kept = scratch / std::to_string(step);
    if (step % 8 == 0) rename(file, kept);
    if (step % 8 == 4) create_hard_link(file, kept);
  });
  for (int64 step = 4; step < 70; step += 4) {
    EXPECT_EQ(inspect_checkpoint(scratch / std::to_string(step)).steps, step);
    EXPECT_EQ(statistics_after(scratch / std::to_string(step)), unbroken);
  }
}

}  // namespace
}  // namespace stigmo

#include <cstring>
#include <stigmo/config/model.hpp>
#include <stigmo/objects/checkpoint.hpp>
#include <stigmo/objects/detail/checksum.hpp>
#include <stigmo/objects/detail/step_paths.hpp>

#include "split/split.hpp"

namespace stigmo {
namespace {

/// Each rank has a folder of its own, so only rank 0 can see what it saves.
class SplitCheckpoint : public test::SplitTest {
 protected:
  static Model mold(int64 width, int64 count) {
    return Model::load(STIGMO_SOURCE_DIR "/config/models/physarum.toml",
                       {"world.width=" + std::to_string(width), "world.height=301",
                        "agents.mold.count=" + std::to_string(count), "fields.trail.paint={uniform=[0, 1]}"});
  }

  test::Scratch scratch;
};

TEST_F(SplitCheckpoint, SharesOfSeveralBatchesComeBackWhole) {
  if (test::Simulation::available()) GTEST_SKIP() << "too large for the simulated driver";
  const Model model = mold(3000, 140'000);
  const World split = model.instantiate(*registry, {.split = true});
  std::vector<int32> seams = detail::seams_of(split).layers;
  for (int32& seam : seams) seam /= 2;
  detail::move_seams(split, seams);
  save_checkpoint(split, scratch / "state");
  split.run(1);
  for (int32& seam : seams) seam += 100;
  detail::move_seams(split, seams);
  load_checkpoint(split, scratch / "state");
  EXPECT_EQ(split.summary().get().digest, model.instantiate(cpu).summary().get().digest);
}

TEST_F(SplitCheckpoint, AgentsFarApartThatShareAnIdAreRefused) {
  const Model model = mold(4, 2);
  const World whole = model.instantiate(cpu);
  WorldSnapshot state = whole.snapshot().get();
  state.populations[0].agents.y = {0.5F, 300.5F};
  whole.restore(state).get();
  save_checkpoint(whole, scratch / "state");

  // The file ends with agent 1: its ID, x, y and heading, and their checksum.
  std::string bytes = scratch.read("state");
  const std::size_t record = bytes.size() - 24;
  bytes[record] = 0;
  uint64 key = 0;
  std::memcpy(&key, &bytes[24], sizeof key);
  const auto sum = static_cast<uint32>(detail::checksum({&bytes[record], 20}, key + record));
  std::memcpy(&bytes[record + 20], &sum, sizeof sum);

  const World split = model.instantiate(*registry, {.split = true});
  EXPECT_THAT([&] { load_checkpoint(split, scratch.write("twins", bytes)); },
              test::IsRefusedWith("two agents", "have the ID 0"));
}

}  // namespace
}  // namespace stigmo

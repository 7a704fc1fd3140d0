#include <stigmo/config/sweep.hpp>

#include "split/split.hpp"

namespace stigmo::test {
namespace {

class SharedSweep : public SplitTest {
 protected:
  /// Half of its runs outgrow their room.
  static Sweep foragers(int64 replicates) {
    const Model model = Model::load(STIGMO_SOURCE_DIR "/config/models/foragers.toml",
                                    {"steps=1", "agents.foragers.count=8", "agents.foragers.room=8"});
    return {model, {{"agents.foragers.birth_wealth", {"1", "80"}}}, replicates};
  }

  bool is_last_rank() const { return registry->rank() == registry->rank_count() - 1; }
};

TEST_F(SharedSweep, RankZeroHearsOfEveryRowAsOneProcessWould) {
  const Sweep sweep = foragers(6);
  const auto rows_on = [&](Registry& engines) {
    std::map<int64, std::vector<SweepCell>> rows;
    const auto on_row = [&](const SweepRow& row) { rows[row.run] = sweep.cells(row); };
    const SweepResult result = run_sweep(engines, sweep, {.on_row = on_row});
    EXPECT_EQ(result.rows, 12);
    EXPECT_EQ(result.failed, 6);
    return rows;
  };
  const auto rows = rows_on(*registry);
  EXPECT_TRUE(registry->rank() == 0 ? rows == rows_on(cpu) : rows.empty());
}

TEST_F(SharedSweep, AStalledEngineOnAnyRankHoldsUpOnlyTheRunsThatItHasTaken) {
  Engine& slow = registry->engine(registry->engine_count() - 1);
  const Sweep sweep = foragers(20);
  std::promise<void> release;
  std::optional<Future<bool>> stall;
  if (is_last_rank()) {
    stall = slow.submit([released = release.get_future()] {
      return released.wait_for(std::chrono::minutes{1}) == std::future_status::ready;
    });
  }
  const auto keep_going = [&](int64 rows) {
    if (rows >= sweep.size() - slow.info().processors) release = {};
    return true;
  };
  EXPECT_EQ(run_sweep(*registry, sweep, {.keep_going = keep_going}).rows, sweep.size());
  EXPECT_TRUE(!stall || stall->get());
}

TEST_F(SharedSweep, TheRunsOfADeviceThatFaultsOnAnyRankGoToTheOthers) {
  STIGMO_NEEDS_SIMULATION();
  if (is_last_rank()) simulation.set("FAULT_LAUNCH", 3);
  std::set<int64> runs;
  const auto on_row = [&](const SweepRow& row) { runs.insert(row.run); };
  const SweepResult result = run_sweep(*registry, foragers(12), {.on_row = on_row});
  EXPECT_EQ(result.rows, 24);
  EXPECT_EQ(result.failed, 12);
  EXPECT_EQ(runs.size(), registry->rank() == 0 ? 24 : 0);
  int failed_engines = 0;
  for (std::size_t i = 0; i < registry->engine_count(); ++i)
    failed_engines += registry->engine(i).has_failed();
  EXPECT_EQ(failed_engines, is_last_rank() ? 1 : 0);
}

TEST_F(SharedSweep, AnyRankCanEndItAndAnEngineThatStopsEndsItOnAll) {
  const Sweep endless = foragers(1 << 28);
  const auto keep_going = [&](int64 rows) { return !is_last_rank() || rows == 0; };
  EXPECT_GT(run_sweep(*registry, endless, {.keep_going = keep_going}).rows, 0);
  if (is_last_rank()) registry->engine(0).stop();
  EXPECT_THAT([&] { run_sweep(*registry, endless); }, ThrowsMessage<StateError>(HasSubstr("stopped")));
}

}  // namespace
}  // namespace stigmo::test

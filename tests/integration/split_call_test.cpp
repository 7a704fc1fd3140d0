// A call on a split object, in which one engine rank fails while others may still read its memory.
#include <stigmo/engine/detail/communicator.hpp>

#include "engines.hpp"

namespace stigmo::test {
namespace {

using namespace std::chrono_literals;
using SplitCall = EnginesTest;

TEST_F(SplitCall, AFailedOneKeepsTheLeadersPartUntilEveryEngineRankHasEnded) {
  if (engine_count() < 2) GTEST_SKIP() << "needs several engines";
  std::vector<detail::Executor*> executors;
  executors.reserve(engine_count());
  for (std::size_t i = 0; i < engine_count(); ++i) executors.push_back(&executor_of(engine(i)));
  const std::size_t last = engine_count() - 1;
  for (std::size_t failing = 0; failing < last; ++failing) {
    SCOPED_TRACE("failing engine rank " + std::to_string(failing));
    std::promise<void> gate;
    const std::shared_future<void> opened = gate.get_future();
    std::vector<detail::RankJob> jobs;
    for (const detail::EngineRank& engine_rank : detail::EngineRank::make_communicator(executors, nullptr)) {
      const std::size_t index = engine_rank.index_here();
      jobs.push_back({engine_rank,
                      {{detail::writes(std::make_shared<detail::Resource>(*executors[index], "a part"))}},
                      [=](detail::Device& /*device*/) {
                        if (index == failing) throw InputError{"a part went wrong"};
                        if (index == last) opened.wait();
                      }});
    }
    const std::weak_ptr leaders_part = jobs[0].plan.uses[0].resource;
    const auto outcome = std::make_shared<detail::Outcome<void>>();
    submit_together(std::move(jobs), outcome);

    const Future<void> call{outcome};
    EXPECT_FALSE(call.wait_for(100ms));
    EXPECT_FALSE(leaders_part.expired());
    gate.set_value();
    EXPECT_THAT([&] { call.get(); }, ThrowsMessage<InputError>(HasSubstr("a part went wrong")));
    EXPECT_TRUE(leaders_part.expired());
  }
}

}  // namespace
}  // namespace stigmo::test

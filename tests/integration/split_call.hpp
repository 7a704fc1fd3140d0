#pragma once

#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/scheduler/registry.hpp>

namespace stigmo::test {

struct QueuedCall {
  Future<void> done;
  std::weak_ptr<detail::Resource> leaders_part;  ///< only the call keeps it alive
};

/// Queues `work` on every engine, as a call on a split object does.
inline QueuedCall call_on_every_engine(
    const Registry& registry, const std::function<void(const detail::EngineRank&, detail::Device&)>& work) {
  std::vector<detail::Executor*> executors(registry.engine_count());
  for (std::size_t i = 0; i < executors.size(); ++i) executors[i] = &executor_of(registry.engine(i));
  std::vector<detail::RankJob> jobs;
  for (const detail::EngineRank& engine_rank : detail::EngineRank::make_communicator(executors, nullptr)) {
    const auto part = std::make_shared<detail::Resource>(*executors[engine_rank.index()], "a part");
    jobs.push_back({engine_rank, {{detail::writes(part)}}, std::bind_front(work, engine_rank)});
  }
  const auto outcome = std::make_shared<detail::Outcome<void>>();
  QueuedCall call{Future<void>{outcome}, jobs[0].plan.uses[0].resource};
  submit_together(std::move(jobs), outcome);
  return call;
}

}  // namespace stigmo::test

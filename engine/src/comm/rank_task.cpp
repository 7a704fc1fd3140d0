// The tasks that one call on a split object queues on its engine ranks.
#include <fmt/format.h>

#include <future>

#include "comm/communicator.hpp"
#include "memory/peer_copy.hpp"

namespace stigmo::detail {
namespace {

using Ending = std::shared_future<std::shared_ptr<Event>>;

/// One engine rank's task. Other engine ranks may be waiting for it, so it always reports its end or its
/// error to them, even if it never runs.
class RankTask final : public Task {
 public:
  RankTask(RankJob job, std::shared_ptr<Completion> outcome)
      : engine_rank_{std::move(job.engine_rank)}, work_{std::move(job.work)} {
    plan = std::move(job.plan);
    plan.keeps_place = true;
    completion = std::move(outcome);
  }

  ~RankTask() override {
    if (has_run_) return;
    try {
      for (const Use& use : plan.uses) use.resource->check();
      executor().check();
      throw StateError{fmt::format("the part on {} was left out of a call", executor().info().name)};
    } catch (...) {
      give_up(std::current_exception());
    }
  }

  Executor& executor() const {
    return *engine_rank_.communicator().rank_state(engine_rank_.index()).executor;
  }
  Ending ending() { return end_.get_future().share(); }

  void end_with(std::vector<Ending> all) { endings_ = std::move(all); }

  /// The task is finished only when the call's other tasks in this process are. Until then, another device
  /// may be reading this device's memory.
  void conclude() override {
    for (const Ending& ending : endings_) {
      try {
        await(ending.get());
      } catch (...) {
        if (engine_rank_.leads()) throw;
      }
    }
  }

  void run(Device& device) override try {
    has_run_ = true;
    engine_rank_.communicator().check(engine_rank_.index());
    work_(device);
    engine_rank_.communicator().flush_messages();
    end_.set_value(device.record(Stream::compute));
  } catch (const DeviceFault&) {
    give_up(std::make_exception_ptr(
        DeviceError{Failure{std::current_exception(), executor().info().name}.message()}));
    throw;
  } catch (...) {
    give_up(std::current_exception());
    for (const Stream stream : {Stream::upload, Stream::download}) device.synchronize(stream);
    if (engine_rank_.leads()) throw;  // only the leader reports the error
  }

 private:
  void give_up(const std::exception_ptr& error) {
    engine_rank_.communicator().fail(engine_rank_.index(), error);
    end_.set_exception(error);
  }

  EngineRank engine_rank_;
  std::function<void(Device&)> work_;
  std::promise<std::shared_ptr<Event>> end_;
  std::vector<Ending> endings_;
  bool has_run_ = false;
};

}  // namespace

void submit_together(std::vector<RankJob> jobs, std::shared_ptr<Completion> outcome) {
  std::vector<std::unique_ptr<RankTask>> tasks;
  std::vector<Ending> endings;
  for (RankJob& job : jobs) {
    tasks.push_back(
        std::make_unique<RankTask>(std::move(job), std::exchange(outcome, std::make_shared<Completion>())));
    endings.push_back(tasks.back()->ending());
  }
  const std::lock_guard lock{rendezvous_order()};
  for (std::unique_ptr<RankTask>& task : tasks) {
    task->end_with(endings);
    Executor& executor = task->executor();
    executor.enqueue(std::move(task));
  }
}

}  // namespace stigmo::detail

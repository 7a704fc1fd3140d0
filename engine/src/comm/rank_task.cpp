// The tasks that one call on a split object queues on its engine ranks.
#include <fmt/format.h>

#include <future>

#include "comm/communicator.hpp"
#include "executor/process.hpp"
#include "memory/peer_copy.hpp"
#include "runs/stepper.hpp"

namespace stigmo::detail {
namespace {

using Ending = std::shared_future<std::shared_ptr<Event>>;

/// A call's tasks block their threads while they wait for each other. So none starts until all in this
/// process are ready, and an engine serves its other objects meanwhile.
class StartBarrier {
 public:
  explicit StartBarrier(std::vector<std::shared_ptr<Executor>> executors)
      : executors_{std::move(executors)}, missing_{executors_.size()} {}

  void arrive() {
    if (--missing_ != 0) return;
    for (const auto& executor : executors_) {
      if (!is_thread_of(*executor)) executor->wake();
    }
  }
  bool is_complete() const { return missing_ == 0; }

 private:
  std::vector<std::shared_ptr<Executor>> executors_;
  std::atomic<std::size_t> missing_;
};

const std::shared_ptr<Executor>& executor_of_rank(const EngineRank& engine_rank) {
  return engine_rank.communicator().rank_state(engine_rank.index()).executor;
}

/// One engine rank's task. Other engine ranks may be waiting for it, so it always reports its end or its
/// error to them, even if it never runs.
class RankTask final : public Task {
 public:
  RankTask(RankJob job, std::shared_ptr<Completion> outcome, std::shared_ptr<StartBarrier> barrier)
      : engine_rank_{std::move(job.engine_rank)},
        work_{std::move(job.work)},
        stepper_{std::move(job.stepper)},
        barrier_{std::move(barrier)} {
    plan = std::move(job.plan);
    plan.is_collective = true;
    completion = std::move(outcome);
  }

  ~RankTask() override {
    if (has_ended_) {
      await_all_tasks();  // a failed task is not concluded, but its memory must last just as long
      return;
    }
    arrive();
    try {
      for (const Use& use : plan.uses) use.resource->check();
      executor().check();
      throw StateError{fmt::format("the part on {} was left out of a call", executor().info().label)};
    } catch (...) {
      give_up(std::current_exception());
    }
  }

  Executor& executor() const { return *executor_of_rank(engine_rank_); }
  Ending ending() { return end_.get_future().share(); }

  void end_with(std::vector<Ending> all) { endings_ = std::move(all); }

  void conclude() override {
    const std::exception_ptr error = await_all_tasks();
    if (error && engine_rank_.leads()) std::rethrow_exception(error);
  }

  bool can_go_on() override {
    arrive();
    return barrier_->is_complete();
  }
  bool is_finished() const override { return has_ended_; }
  Stepper* stepper() override { return stepper_.get(); }

  void run(Device& device) override try { take_turn(device); } catch (const DeviceFault&) {
    break_off(std::make_exception_ptr(
        DeviceError{Failure{std::current_exception(), executor().info().label}.message()}));
    throw;
  } catch (...) {
    break_off(std::current_exception());
    if (engine_rank_.leads()) throw;  // only the leader reports the error
  }

 private:
  /// If this throws, the device's copies have ended. It waits for them after a fault too, which may be a
  /// peer's.
  void take_turn(Device& device) try {
    Communicator& communicator = engine_rank_.communicator();
    const int32 self = engine_rank_.index();
    communicator.check(self);
    work_(device);
    communicator.flush_messages(self);
    if (stepper_ && !stepper_->has_ended()) return;
    // A peer that fails may never wait for the copies that were staged for it.
    device.wait(Stream::compute, std::exchange(communicator.rank_state(self).last_staged, {}));
    end_.set_value(device.record(Stream::compute));
    has_ended_ = true;
  } catch (...) {
    for (const Stream stream : {Stream::upload, Stream::download}) device.synchronize(stream);
    throw;
  }

  /// Waits until all of the call's tasks in this process have ended, since until then another device may be
  /// reading this one's memory. Returns the first error among them. A second call does nothing.
  std::exception_ptr await_all_tasks() noexcept {
    std::exception_ptr first_error;
    for (const Ending& ending : std::exchange(endings_, {})) {
      try {
        await(ending.get());
      } catch (...) {
        if (!first_error) first_error = std::current_exception();
      }
    }
    return first_error;
  }

  void arrive() {
    if (!std::exchange(has_arrived_, true)) barrier_->arrive();
  }

  /// Gives up in the middle of the work, when transfers may be on their way.
  void break_off(const std::exception_ptr& error) {
    Communicator& communicator = engine_rank_.communicator();
    communicator.stop_receiving(engine_rank_.index());
    give_up(error);
    communicator.stop_sending(engine_rank_.index());
  }

  void give_up(const std::exception_ptr& error) {
    has_ended_ = true;
    engine_rank_.communicator().fail(engine_rank_.index(), error);
    end_.set_exception(error);
  }

  EngineRank engine_rank_;
  std::function<void(Device&)> work_;
  std::shared_ptr<Stepper> stepper_;
  std::shared_ptr<StartBarrier> barrier_;
  std::promise<std::shared_ptr<Event>> end_;
  std::vector<Ending> endings_;
  bool has_arrived_ = false;
  bool has_ended_ = false;
};

}  // namespace

void submit_together(std::vector<RankJob> jobs, std::shared_ptr<Completion> outcome) {
  std::vector<std::shared_ptr<Executor>> executors;
  executors.reserve(jobs.size());
  for (const RankJob& job : jobs) executors.push_back(executor_of_rank(job.engine_rank));
  const auto barrier = std::make_shared<StartBarrier>(std::move(executors));
  std::vector<std::unique_ptr<RankTask>> tasks;
  std::vector<Ending> endings;
  for (RankJob& job : jobs) {
    tasks.push_back(std::make_unique<RankTask>(
        std::move(job), std::exchange(outcome, std::make_shared<Completion>()), barrier));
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

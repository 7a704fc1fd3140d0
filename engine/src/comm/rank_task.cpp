// One call's tasks on the members of a team.
#include <fmt/format.h>

#include <future>

#include "memory/peer_copy.hpp"
#include "comm/communicator.hpp"

namespace stigmo::detail {
namespace {

using Ending = std::shared_future<std::shared_ptr<Event>>;

/// A member's share of the call. The others may be waiting for it, so it never ends without a word to them.
class MemberTask final : public Task {
 public:
  MemberTask(MemberJob job, std::shared_ptr<Completion> outcome)
      : member_{std::move(job.member)}, work_{std::move(job.work)} {
    plan = std::move(job.plan);
    plan.keeps_place = true;
    completion = std::move(outcome);
  }

  ~MemberTask() override {
    if (has_run_) return;
    try {
      for (const Use& use : plan.uses) use.resource->check();
      executor().check();
      throw StateError{fmt::format("the part on {} was left out of a call", executor().info().name)};
    } catch (...) {
      give_up(std::current_exception());
    }
  }

  Executor& executor() const { return *member_.team().seat(member_.index()).executor; }
  Ending ending() { return end_.get_future().share(); }

  void end_with(std::vector<Ending> all) { endings_ = std::move(all); }

  /// The task is over only when all are: until then another device may be reading this one's memory.
  void conclude() override {
    for (const Ending& ending : endings_) {
      try {
        await(ending.get());
      } catch (...) {
        if (member_.leads()) throw;
      }
    }
  }

  void run(Device& device) override try {
    has_run_ = true;
    member_.team().check(member_.index());
    work_(device);
    member_.team().finish_posting();
    end_.set_value(device.record(Lane::compute));
  } catch (const DeviceFault&) {
    give_up(std::make_exception_ptr(
        DeviceError{Failure{std::current_exception(), executor().info().name}.message()}));
    throw;
  } catch (...) {
    give_up(std::current_exception());
    for (const Lane lane : {Lane::upload, Lane::download}) device.synchronize(lane);
    if (member_.leads()) throw;  // once is enough to tell of it
  }

 private:
  void give_up(const std::exception_ptr& error) {
    member_.team().quit(member_.index(), error);
    end_.set_exception(error);
  }

  Member member_;
  std::function<void(Device&)> work_;
  std::promise<std::shared_ptr<Event>> end_;
  std::vector<Ending> endings_;
  bool has_run_ = false;
};

}  // namespace

void submit_together(std::vector<MemberJob> jobs, std::shared_ptr<Completion> outcome) {
  std::vector<std::unique_ptr<MemberTask>> tasks;
  std::vector<Ending> endings;
  for (MemberJob& job : jobs) {
    tasks.push_back(
        std::make_unique<MemberTask>(std::move(job), std::exchange(outcome, std::make_shared<Completion>())));
    endings.push_back(tasks.back()->ending());
  }
  const std::lock_guard lock{meeting_order()};
  for (std::unique_ptr<MemberTask>& task : tasks) {
    task->end_with(endings);
    Executor& executor = task->executor();
    executor.enqueue(std::move(task));
  }
}

}  // namespace stigmo::detail

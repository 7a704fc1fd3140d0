#include "executor/issuer.hpp"

#include "executor/process.hpp"
#include "executor/trace.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t most_tasks_in_flight = 64;

std::size_t lane_index(Lane lane) { return static_cast<std::size_t>(lane); }

std::string failure_context(const std::string& engine_name, const TaskPlan& plan) {
  if (plan.uses.empty()) return engine_name;
  const auto written =
      std::find_if(plan.uses.begin(), plan.uses.end(), [](auto& use) { return use.is_written; });
  return (written == plan.uses.end() ? plan.uses.front() : *written).resource->name() + " on " + engine_name;
}

}  // namespace

Issuer::Issuer(Device& device, Health& health, Backlog& backlog)
    : device_{device},
      engine_name_{device.info().name},
      health_{health},
      watcher_{engine_name_, health, backlog} {}

void Issuer::issue(std::unique_ptr<Task> task) {
  const Lane lane = task->plan.lane;
  if (lane != Lane::compute) close_flight();
  if (prepare(*task)) {
    try {
      const TraceRange range{task->plan.uses.empty() ? "task" : task->plan.uses[0].resource->name().c_str()};
      const InsidePlannedTask inside{!task->plan.uses_anything};
      task->run(device_);
    } catch (...) {
      fail(*task, std::current_exception());
    }
  }
  if (board(std::move(task)) || flight_.tasks.size() >= most_tasks_in_flight) close_flight(lane);
}

void Issuer::join_batch(std::vector<std::unique_ptr<Task>> runs) {
  const TraceRange range{"batch"};
  std::vector<RunTask*> ready;
  for (auto& task : runs) {
    if (prepare(*task)) {
      ready.push_back(task.release()->as_small_run());  // owned again when it ends, as each one does
    } else {
      board(std::move(task));
    }
  }
  const InsidePlannedTask inside{true};
  batch_.join(ready);
}

void Issuer::finish_batch() {
  const TraceRange range{"batch"};
  const InsidePlannedTask inside{true};
  batch_.finish([&](std::span<const EndedRun> ended) {
    const InsidePlannedTask between{false};
    bool must_close = false;
    for (const auto& [run, error] : ended) {
      if (error) fail(*run, error);
      must_close |= board(std::unique_ptr<Task>{run});
    }
    if (must_close || flight_.tasks.size() >= most_tasks_in_flight) close_flight();
  });
}

bool Issuer::prepare(Task& task) {
  if (flight_.start == Clock::time_point{}) flight_.start = Clock::now();
  task.failure = health_.fault();
  for (const Use& use : task.plan.uses) {
    if (!task.failure && !use.is_post_mortem) task.failure = use.resource->failure();
  }
  if (task.failure) return false;
  try {
    for (const Use& use : task.plan.uses) use.resource->check_readable();
    order_lanes(task.plan);
  } catch (...) {
    fail(task, std::current_exception());
  }
  return !task.failure;
}

void Issuer::fail(Task& task, const std::exception_ptr& error) {
  task.failure = std::make_shared<Failure>(error, failure_context(engine_name_, task.plan));
  try {
    std::rethrow_exception(error);
  } catch (const DeviceFault&) {
    health_.report_fault(task.failure);
    task.failure = health_.fault();
  } catch (...) {
    return;
  }
}

bool Issuer::board(std::unique_ptr<Task> task) {
  const TaskPlan& plan = task->plan;
  if (task->failure) spread(task->failure, plan);
  // What moves between lanes gets an event right after each use, so that a copy waits for no later kernel.
  for (const Use& use : plan.uses) {
    if (use.resource->changes_lanes_) moving_.push_back(use.resource);
  }
  flight_.is_awaited |= task->completion.use_count() > 1;
  const bool closes = flight_.is_awaited || task->failure || plan.staged_bytes != 0 ||
                      plan.lane != Lane::compute || !moving_.empty();
  flight_.tasks.push_back(std::move(task));
  return closes;
}

void Issuer::close_flight(Lane lane) {
  if (flight_.tasks.empty()) return;
  try {
    flight_.end = device_.record(lane);
  } catch (const DeviceError&) {
    health_.report_fault(std::make_shared<Failure>(std::current_exception(), engine_name_));
  }
  for (const auto& resource : moving_) resource->last_use_ = flight_.end;
  moving_.clear();
  watcher_.watch(std::exchange(flight_, {}));
}

void Issuer::order_lanes(const TaskPlan& plan) {
  // Each lane and each event is waited for once, and following a whole lane covers its events.
  std::array<bool, lane_count> follows = lanes_to_follow_for_user(plan);
  for (const Use& use : plan.uses) {
    const Resource& resource = *use.resource;
    if (resource.lane_ != plan.lane && !resource.last_use_) follows[lane_index(resource.lane_)] = true;
  }
  for (const Lane lane : {Lane::compute, Lane::upload, Lane::download}) {
    if (follows[lane_index(lane)]) device_.wait(plan.lane, device_.record(lane));
  }

  const Event* awaited = nullptr;
  for (const Use& use : plan.uses) {
    Resource& resource = *use.resource;
    if (resource.lane_ == plan.lane) continue;
    if (!follows[lane_index(resource.lane_)] && resource.last_use_.get() != awaited) {
      device_.wait(plan.lane, resource.last_use_);
      awaited = resource.last_use_.get();
    }
    resource.lane_ = plan.lane;
    resource.changes_lanes_ = true;
  }
}

std::array<bool, lane_count> Issuer::lanes_to_follow_for_user(const TaskPlan& plan) {
  std::array<bool, lane_count> follows{};
  if (plan.uses_anything) {
    follows = std::exchange(is_ahead_of_user_, {});
    is_behind_user_.fill(true);
  } else if (plan.lane != Lane::compute) {
    follows[lane_index(Lane::compute)] = std::exchange(is_behind_user_[lane_index(plan.lane)], false);
    is_ahead_of_user_[lane_index(plan.lane)] = true;
  }
  return follows;
}

void Issuer::spread(const std::shared_ptr<Failure>& failure, const TaskPlan& plan) {
  health_.report(failure);
  for (const Use& use : plan.uses) {
    if (!use.is_written || use.resource->failed_) continue;
    use.resource->failure_ = failure;
    use.resource->failed_ = true;
  }
}

}  // namespace stigmo::detail

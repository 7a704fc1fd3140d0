#include "issuer.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t most_tasks_in_flight = 64;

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
  const TaskPlan& plan = task->plan;
  const Lane lane = plan.lane;
  if (lane != Lane::compute) close_flight();
  task->failure = run(*task);
  if (task->failure) spread(task->failure, plan);

  // What moves between lanes gets an event right after each use, so that a copy waits for no later kernel.
  std::vector<std::shared_ptr<Resource>> moving;
  for (const Use& use : plan.uses) {
    if (use.resource->changes_lanes_) moving.push_back(use.resource);
  }
  flight_.is_awaited = task->completion.use_count() > 1;
  const bool closes = flight_.is_awaited || task->failure || plan.staged_bytes != 0 ||
                      lane != Lane::compute || !moving.empty() ||
                      flight_.tasks.size() + 1 == most_tasks_in_flight;
  flight_.tasks.push_back(std::move(task));
  if (!closes) return;
  const auto end = close_flight(lane);
  for (const auto& resource : moving) resource->last_use_ = end;
}

std::shared_ptr<Event> Issuer::close_flight(Lane lane) {
  if (flight_.tasks.empty()) return nullptr;
  std::shared_ptr<Event> end;
  try {
    end = device_.record(lane);
  } catch (const DeviceError&) {
    health_.report_fault(std::make_shared<Failure>(std::current_exception(), engine_name_));
  }
  flight_.end = end;
  watcher_.watch(std::exchange(flight_, {}));
  return end;
}

std::shared_ptr<Failure> Issuer::run(Task& task) {
  if (auto fault = health_.fault()) return fault;
  for (const Use& use : task.plan.uses) {
    if (auto failure = use.resource->failure()) return failure;
  }
  try {
    for (const Use& use : task.plan.uses) use.resource->check();
    order_lanes(task.plan);
    task.run(device_);
    return nullptr;
  } catch (const DeviceFault&) {
    health_.report_fault(
        std::make_shared<Failure>(std::current_exception(), failure_context(engine_name_, task.plan)));
    return health_.fault();
  } catch (...) {
    return std::make_shared<Failure>(std::current_exception(), failure_context(engine_name_, task.plan));
  }
}

void Issuer::order_lanes(const TaskPlan& plan) {
  const auto follow = [&](Lane other) { device_.wait(plan.lane, device_.record(other)); };
  for (const Use& use : plan.uses) {
    Resource& resource = *use.resource;
    if (resource.lane_ == plan.lane) continue;
    resource.last_use_ ? device_.wait(plan.lane, resource.last_use_) : follow(resource.lane_);
    resource.lane_ = plan.lane;
    resource.changes_lanes_ = true;
  }

  if (plan.uses_anything) {
    for (const Lane lane : {Lane::upload, Lane::download}) {
      if (std::exchange(is_ahead_of_user_[static_cast<int>(lane)], false)) follow(lane);
    }
    is_behind_user_.fill(true);
  } else if (plan.lane != Lane::compute) {
    if (std::exchange(is_behind_user_[static_cast<int>(plan.lane)], false)) follow(Lane::compute);
    is_ahead_of_user_[static_cast<int>(plan.lane)] = true;
  }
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

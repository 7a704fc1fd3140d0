#include "executor/issuer.hpp"

#include "executor/process.hpp"
#include "executor/trace.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t max_tasks_in_submission = 64;

std::size_t stream_index(Stream stream) { return static_cast<std::size_t>(stream); }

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
  const Stream stream = task->plan.stream;
  if (stream != Stream::compute) close_submission();
  if (prepare(*task)) {
    try {
      const TraceRange range{task->plan.uses.empty() ? "task" : task->plan.uses[0].resource->name().c_str()};
      const InsidePlannedTask inside{!task->plan.uses_anything};
      task->run(device_);
    } catch (...) {
      fail(*task, std::current_exception());
    }
  }
  if (add_to_submission(std::move(task)) || submission_.tasks.size() >= max_tasks_in_submission)
    close_submission(stream);
}

void Issuer::join_batch(std::vector<std::unique_ptr<Task>> runs) {
  const TraceRange range{"batch"};
  std::vector<RunTask*> ready;
  for (auto& task : runs) {
    if (prepare(*task)) {
      ready.push_back(task.release()->as_small_run());  // finish_batch owns it again when it ends
    } else {
      add_to_submission(std::move(task));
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
      must_close |= add_to_submission(std::unique_ptr<Task>{run});
    }
    if (must_close || submission_.tasks.size() >= max_tasks_in_submission) close_submission();
  });
}

bool Issuer::prepare(Task& task) {
  if (submission_.start == Clock::time_point{}) submission_.start = Clock::now();
  task.failure = health_.fault();
  for (const Use& use : task.plan.uses) {
    if (!task.failure && !use.is_post_mortem) task.failure = use.resource->failure();
  }
  if (task.failure) return false;
  try {
    for (const Use& use : task.plan.uses) use.resource->check_readable();
    order_streams(task.plan);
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

bool Issuer::add_to_submission(std::unique_ptr<Task> task) {
  const TaskPlan& plan = task->plan;
  if (task->failure) propagate_failure(task->failure, plan);
  // A resource that is used on several streams gets an event right after each use, so that a copy of it does
  // not wait for later kernels.
  for (const Use& use : plan.uses) {
    if (use.resource->changes_streams_) multi_stream_resources_.push_back(use.resource);
  }
  submission_.is_awaited |= task->completion.use_count() > 1;
  const bool closes = submission_.is_awaited || task->failure || plan.staged_bytes != 0 ||
                      plan.stream != Stream::compute || !multi_stream_resources_.empty();
  submission_.tasks.push_back(std::move(task));
  return closes;
}

void Issuer::close_submission(Stream stream) {
  if (submission_.tasks.empty()) return;
  try {
    submission_.end = device_.record(stream);
  } catch (const DeviceError&) {
    health_.report_fault(std::make_shared<Failure>(std::current_exception(), engine_name_));
  }
  for (const auto& resource : multi_stream_resources_) resource->last_use_ = submission_.end;
  multi_stream_resources_.clear();
  watcher_.watch(std::exchange(submission_, {}));
}

void Issuer::order_streams(const TaskPlan& plan) {
  // Each stream and each event is waited for once. Waiting for a whole stream covers that stream's events.
  std::array<bool, stream_count> follows = streams_to_follow_for_user(plan);
  for (const Use& use : plan.uses) {
    const Resource& resource = *use.resource;
    if (resource.stream_ != plan.stream && !resource.last_use_)
      follows[stream_index(resource.stream_)] = true;
  }
  for (const Stream stream : {Stream::compute, Stream::upload, Stream::download}) {
    if (follows[stream_index(stream)]) device_.wait(plan.stream, device_.record(stream));
  }

  const Event* awaited = nullptr;
  for (const Use& use : plan.uses) {
    Resource& resource = *use.resource;
    if (resource.stream_ == plan.stream) continue;
    if (!follows[stream_index(resource.stream_)] && resource.last_use_.get() != awaited) {
      device_.wait(plan.stream, resource.last_use_);
      awaited = resource.last_use_.get();
    }
    resource.stream_ = plan.stream;
    resource.changes_streams_ = true;
  }
}

std::array<bool, stream_count> Issuer::streams_to_follow_for_user(const TaskPlan& plan) {
  std::array<bool, stream_count> follows{};
  if (plan.uses_anything) {
    follows = std::exchange(is_ahead_of_user_, {});
    is_behind_user_.fill(true);
  } else if (plan.stream != Stream::compute) {
    follows[stream_index(Stream::compute)] = std::exchange(is_behind_user_[stream_index(plan.stream)], false);
    is_ahead_of_user_[stream_index(plan.stream)] = true;
  }
  return follows;
}

void Issuer::propagate_failure(const std::shared_ptr<Failure>& failure, const TaskPlan& plan) {
  health_.report(failure);
  for (const Use& use : plan.uses) {
    if (!use.is_written || use.resource->failed_) continue;
    use.resource->failure_ = failure;
    use.resource->failed_ = true;
  }
}

}  // namespace stigmo::detail

#include "executor/issuer.hpp"

#include "executor/process.hpp"
#include "executor/trace.hpp"
#include "runs/stepper.hpp"

namespace stigmo::detail {
namespace {

constexpr std::size_t max_tasks_in_submission = 64;
/// Beside this much work an event costs little, and it lets the watcher measure that work.
constexpr double max_seconds_in_submission = 250e-6;
/// Chunks that the host has measured need a submission only to be charged to their object.
constexpr double max_measured_seconds_in_submission = 25e-3;

std::size_t stream_index(Stream stream) { return static_cast<std::size_t>(stream); }

std::string failure_context(const std::string& engine_name, const TaskPlan& plan) {
  if (plan.uses.empty()) return engine_name;
  const auto written =
      std::find_if(plan.uses.begin(), plan.uses.end(), [](auto& use) { return use.is_written; });
  return (written == plan.uses.end() ? plan.uses.front() : *written).resource->name() + " on " + engine_name;
}

}  // namespace

Issuer::Issuer(Device& device, const DeviceInfo& info, Health& health, Backlog& backlog, BusyClock& busy,
               std::function<void()> wake)
    : device_{device},
      info_{info},
      health_{health},
      busy_{busy},
      watcher_{info, health, backlog, busy, std::move(wake)} {}

double Issuer::take_turn(Task& task) {
  // A GPU's time is known only for a whole submission, so a large run shares none with another object.
  const bool is_large_run = task.stepper() && !task.stepper()->batching.object && device_.is_asynchronous();
  if (task.plan.stream != Stream::compute || ((is_large_run || sole_object_) && task.subject != sole_object_))
    close_submission();
  if (is_large_run) sole_object_ = task.subject;
  if (!prepare(task)) return 0;
  const bool has_gpu_alone = is_large_run && submission_.chunk_seconds == 0 && !watcher_.has_chunks();
  Turn turn = run(task, time_);
  // The host has then seen how long the chunk took, and the GPU would idle while it tells the watcher.
  turn.is_measured = has_gpu_alone && turn.steps != 0 && task.stepper()->waits_for_device();
  return note(task, turn);
}

Turn Issuer::run(Task& task, Clock::time_point start, Clock::duration duration) const {
  const TaskPlan& plan = task.plan;
  const Resource* const named =
      task.subject || plan.uses.empty() ? task.subject : plan.uses[0].resource.get();
  const TraceRange range{info_, named ? named->name().c_str() : plan.is_fence ? "synchronize" : "task"};
  const bool is_planned = !plan.uses_anything && !plan.runs_users_code;
  const InsidePlannedTask inside{is_planned};
  const Account::Scope scope{is_planned && task.subject ? task.subject->account() : Account::none()};
  WaitForPeer::take_waited();
  Turn turn{start};
  try {
    do {
      task.run(device_);
      if (const Stepper* stepper = task.stepper()) turn.steps += stepper->last_steps();
      turn.end = Clock::now();
    } while (turn.end - turn.start < duration && !task.is_finished());
  } catch (...) {
    turn.error = std::current_exception();
    turn.end = Clock::now();
  }
  turn.waited = WaitForPeer::take_waited();
  return turn;
}

double Issuer::note(Task& task, const Turn& turn) {
  if (turn.error) fail(task, turn.error);
  open_submission();
  time_ = std::max(time_, turn.end);
  submission_.waited += turn.waited;
  const double host_seconds = seconds_of(turn.end - turn.start - turn.waited);
  double device_seconds = 0;
  int64 steps_done = 0;
  if (turn.is_measured) {
    task.stepper()->note_finished(host_seconds);
  } else if (turn.steps != 0 && device_.is_asynchronous()) {
    device_seconds = expected_seconds(task.stepper()->step_time().seconds(), turn.steps);
    if (!task.is_finished()) steps_done = task.stepper()->progress().steps_issued;
  }
  add_share(task, host_seconds, device_seconds, turn.steps, steps_done);
  const bool may_stay_open = turn.is_measured && open_seconds_ < max_measured_seconds_in_submission;
  if (!task.failure && !task.is_finished() && !may_stay_open) close_if_due();
  return max(host_seconds, device_seconds);
}

void Issuer::add_share(Task& task, double host_seconds, double device_seconds, int64 steps,
                       int64 steps_done) {
  std::vector<TimeShare>& shares = submission_.shares;
  if (shares.empty() || shares.back().object != task.subject)
    shares.push_back({task.subject, task.account, 0});
  TimeShare& share = shares.back();
  share.host_seconds += host_seconds;
  share.steps += steps;
  share.tasks += task.stepper() ? 0 : 1;
  if (steps_done != 0) {
    share.progress = &task.stepper()->progress();
    share.steps_done = steps_done;
  }
  submission_.chunk_seconds += device_seconds;
  open_seconds_ += max(host_seconds, device_seconds);
}

void Issuer::open_submission() {
  if (!std::exchange(is_open_, true)) busy_.begin(time_);
}

bool Issuer::prepare(Task& task) {
  open_submission();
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
  task.failure = std::make_shared<Failure>(error, failure_context(info_.label, task.plan));
  try {
    std::rethrow_exception(error);
  } catch (const DeviceFault&) {
    health_.report_fault(task.failure);
    task.failure = health_.fault();
  } catch (...) {
    return;
  }
}

void Issuer::finish(std::unique_ptr<Task> task) {
  open_submission();
  const TaskPlan& plan = task->plan;
  if (task->failure) propagate_failure(task->failure, plan);
  // A resource that is used on several streams gets an event right after each use, so that a copy of it does
  // not wait for later kernels. A skipped task may be on another stream than the resource's last use, and its
  // event then says nothing about that use.
  for (const Use& use : plan.uses) {
    const auto& order = use.resource->order_;
    if (order.changes_streams && order.stream == plan.stream) multi_stream_resources_.push_back(use.resource);
  }
  submission_.is_awaited |= task->completion.use_count() > 1;
  const Stream stream = plan.stream;
  must_close_ |= submission_.is_awaited || task->failure || plan.staged_bytes != 0 ||
                 stream != Stream::compute || !multi_stream_resources_.empty();
  submission_.tasks.push_back(std::move(task));
  close_if_due(stream);
}

void Issuer::close_if_due(Stream stream) {
  if (keeps_open_) return;
  const bool is_full = submission_.tasks.size() >= max_tasks_in_submission;
  submission_.is_full = is_full && submission_.chunk_seconds == 0;
  if (must_close_ || is_full || open_seconds_ >= max_seconds_in_submission) close_submission(stream);
}

std::shared_ptr<Event> Issuer::close_submission(Stream stream) {
  if (!std::exchange(is_open_, false)) return nullptr;
  std::shared_ptr<Event> end;
  try {
    submission_.end = end = device_.record(stream);
  } catch (const DeviceError&) {
    health_.report_fault(std::make_shared<Failure>(std::current_exception(), info_.label));
  }
  for (const auto& resource : multi_stream_resources_) resource->last_use_ = end;
  multi_stream_resources_.clear();
  must_close_ = false;
  open_seconds_ = 0;
  sole_object_ = nullptr;
  watcher_.watch(std::exchange(submission_, {}));
  return end;
}

void Issuer::order_streams(const TaskPlan& plan) {
  // Each stream and each event is waited for once. Waiting for a whole stream covers that stream's events.
  std::array<bool, stream_count> follows = streams_to_follow_for_user(plan);
  for (const Use& use : plan.uses) {
    const Resource& resource = *use.resource;
    if (resource.order_.stream != plan.stream && !resource.last_use_)
      follows[stream_index(resource.order_.stream)] = true;
  }
  for (const Stream stream : {Stream::compute, Stream::upload, Stream::download}) {
    if (follows[stream_index(stream)]) device_.wait(plan.stream, device_.record(stream));
  }

  const Event* awaited = nullptr;
  for (const Use& use : plan.uses) {
    Resource& resource = *use.resource;
    if (resource.order_.stream == plan.stream) continue;
    if (!follows[stream_index(resource.order_.stream)] && resource.last_use_.get() != awaited) {
      device_.wait(plan.stream, resource.last_use_);
      awaited = resource.last_use_.get();
    }
    resource.order_.stream = plan.stream;
    resource.order_.changes_streams = true;
  }
}

std::array<bool, stream_count> Issuer::streams_to_follow_for_user(const TaskPlan& plan) {
  std::array<bool, stream_count> follows{};
  if (plan.uses_anything || plan.reads_any_buffer) {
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

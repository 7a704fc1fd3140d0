#include <fmt/format.h>

#include <cmath>
#include <future>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "executor/executor_state.hpp"
#include "executor/spin.hpp"
#include "executor/trace.hpp"

namespace stigmo::detail {
namespace {

StateError stopped_error(const DeviceInfo& info) {
  wait_if_task_is_exiting();
  return StateError{fmt::format("engine {} has been stopped", info.label)};
}

void synchronize_streams(Device& device) {
  for (const Stream stream : {Stream::upload, Stream::download, Stream::compute}) device.synchronize(stream);
}

struct FenceTask final : Task {
  void run(Device& device) override {
    if (work) work(device);
  }
  bool awaits(Task& earlier) const override { return is_awaited(earlier); }

  std::function<bool(Task&)> is_awaited;
  std::function<void(Device&)> work;
};

}  // namespace

Executor::Executor(uint64 memory_limit) : state_{std::make_unique<State>(memory_limit)} {}

Executor::~Executor() {
  // The executor thread holds a reference, so that thread is ending by now, and may be the caller.
  if (state_->thread.joinable()) state_->thread.detach();
}

std::shared_ptr<Executor> Executor::start(const std::string& device_name, MakeDevice make_device,
                                          const EngineOptions& options) {
  if (!(options.weight > 0 && std::isfinite(options.weight)))
    throw InputError{fmt::format("an engine's weight is {}, but must be finite and above 0", options.weight)};
  const std::string name = options.label.empty() ? device_name : options.label;
  const std::chrono::milliseconds time_limit = options.start_time_limit;
  static std::once_flag exit_is_handled;
  std::call_once(exit_is_handled, stop_engines_at_exit);

  std::shared_ptr<Executor> executor{new Executor{options.memory_limit}};
  std::promise<std::shared_ptr<Failure>> started;
  auto outcome = started.get_future();
  auto serve = [executor, name, make = std::move(make_device), started = std::move(started)]() mutable {
    become_engine_thread("stigmo executor", executor.get());
    State& state = *executor->state_;
    try {
      state.device = make();
      state.info = state.device->info();
      state.issuer.emplace(*state.device, state.info, state.health, state.backlog, state.busy,
                           [&state] { state.queue.wake(); });
    } catch (...) {
      state.device.reset();
      started.set_value(std::make_shared<Failure>(std::current_exception(), "cannot start " + name));
      return;
    }
    started.set_value(nullptr);
    state.queue.serve(*state.issuer);
    executor->tear_down();
  };
  std::thread thread = start_thread([&] { return std::thread{std::move(serve)}; });

  if (!is_ready_within(outcome, time_limit)) {
    executor->begin_stop();
    thread.detach();
    throw DeviceError{fmt::format("cannot start {}: its driver gave no answer within the time limit of {} ms",
                                  name, time_limit.count())};
  }
  if (const auto failure = outcome.get()) {
    thread.join();
    failure->raise();
  }
  executor->state_->thread = std::move(thread);
  DeviceInfo& info = executor->state_->info;
  info.weight = options.weight;
  info.label = name;
  add_live_executor(executor, info.label);
  log(LogLevel::info, fmt::format("started {}: {}", info.label, info.model));
  return executor;
}

void Executor::tear_down() {
  state_->issuer.reset();
  flush_trace();
  state_->queue.serve_disposals();
  for (const auto& failure : state_->health.take_unread()) {
    log(LogLevel::warning, "stopping with an error that nobody read: " + failure->message());
  }
  const std::unique_lock lock{state_->device_mutex};
  state_->allocations.release_all(*state_->device);
  state_->device.reset();
  state_->has_stopped = true;
}

void Executor::stop_from_within() {
  if (!state_->issuer) return;  // the exit comes from a destructor that tear_down has called
  state_->issuer.reset();       // first, since the watcher refers to unfinished runs
  state_->queue.drop_tasks();
  tear_down();
}

bool Executor::has_stopped() const { return state_->has_stopped; }

const DeviceInfo& Executor::info() const { return state_->info; }

void Executor::check() const {
  refuse_in_forked_child(state_->process);
  if (state_->queue.is_closed() && !is_thread_of(*this)) throw stopped_error(info());
  if (const auto fault = state_->health.fault()) fault->raise();
}

bool Executor::has_failed() const { return state_->health.fault() != nullptr; }

bool Executor::wait_for_capacity_of(const Account* subject, std::chrono::nanoseconds limit) {
  refuse_in_forked_child(state_->process);
  return is_engine_thread() || state_->backlog.wait_for_capacity(subject, limit);
}

void Executor::enqueue(std::unique_ptr<Task> task) {
  for (Use& use : task->plan.uses) {
    if (use.is_written) {
      use.resource->check();
    } else {
      use.is_post_mortem = use.resource->check_readable();
    }
  }
  check();
  task->subject = task->plan.subject();
  if (task->subject) task->account = task->subject->account().get();
  state_->backlog.add(*task);
  if (state_->queue.post(task)) return;
  state_->backlog.remove({&task, 1});
  throw stopped_error(info());
}

void Executor::wake() noexcept { state_->queue.wake(); }

void Executor::dispose(std::function<void()> release, bool is_users_code) noexcept {
  if (state_->process != process_generation()) return;  // the parent will free it
  Disposal disposal{std::move(release), is_users_code};
  if (!state_->queue.post(disposal)) disposal.release();
}

std::shared_ptr<Resource> Executor::shared(const std::string& key,
                                           const std::function<std::shared_ptr<Resource>()>& make) {
  const auto find = [&]() -> std::shared_ptr<Resource> {
    const auto known = state_->shared.find(key);
    auto resource = known == state_->shared.end() ? nullptr : known->second.lock();
    return resource && !resource->is_freed() && !resource->failure() ? resource : nullptr;
  };
  check();
  const Account::Scope scope{Account::none()};
  // `make` may wait for this engine, so an executor thread must not wait for the lock. It makes an unshared
  // resource instead.
  std::unique_lock lock{state_->shared_mutex, std::defer_lock};
  if (!is_engine_thread()) {
    lock.lock();
  } else if (!lock.try_lock()) {
    return make();
  }
  if (auto resource = find()) return resource;
  std::erase_if(state_->shared, [](const auto& entry) { return entry.second.expired(); });
  auto resource = make();
  state_->shared[key] = resource;
  return resource;
}

void Executor::with_device(const std::function<void(Device&)>& use) {
  refuse_in_forked_child(state_->process);
  const std::shared_lock lock{state_->device_mutex};
  if (!state_->device) throw stopped_error(info());
  use(*state_->device);
}

MemoryStats Executor::memory() {
  uint64 reserved = 0;
  uint64 free = 0;
  try {
    with_device([&](Device& device) {
      reserved = device.reserved_bytes();
      free = device.free_bytes();
    });
  } catch (const DeviceFault&) {
    state_->health.report_fault(std::make_shared<Failure>(std::current_exception(), info().label));
  }
  MemoryStats stats = state_->allocations.stats();
  stats.cached = reserved - std::min(reserved, stats.in_use);
  const uint64 limit = state_->allocations.limit();
  stats.available = has_failed() ? 0 : free + stats.cached;
  if (limit != 0) stats.available = std::min(stats.available, limit - stats.in_use);
  return stats;
}

uint64 Executor::bytes_in_use() const { return state_->allocations.stats().in_use; }

EngineActivity Executor::activity() const {
  EngineActivity activity = state_->backlog.activity();
  state_->busy.read(activity);
  const std::shared_lock lock{state_->device_mutex};
  if (state_->device) activity.launches = state_->device->launch_count();
  return activity;
}

Future<void> Executor::fence(std::function<bool(Task&)> is_awaited, std::function<void(Device&)> work) {
  const auto outcome = std::make_shared<Outcome<void>>();
  auto task = std::make_unique<FenceTask>();
  task->plan.is_fence = true;
  task->is_awaited = std::move(is_awaited);
  task->work = std::move(work);
  task->completion = outcome;
  enqueue(std::move(task));
  return Future<void>{outcome};
}

Future<void> Executor::fence_for(std::shared_ptr<Account> object, std::function<void(Device&)> work) {
  const auto uses_object = [object = std::move(object)](const Task& task) {
    const auto is_of_object = [&](const Use& use) { return use.resource->account() == object; };
    return object && std::ranges::any_of(task.plan.uses, is_of_object);
  };
  return fence(uses_object, std::move(work));
}

Future<void> Executor::drain() {
  return fence([](Task& /*earlier*/) { return true; });
}

void Executor::raise_unread_failures() {
  auto failures = state_->health.take_unread();
  if (auto fault = state_->health.fault()) failures.insert(failures.begin(), std::move(fault));
  Failure::raise_all(failures);
}

Future<void> Executor::release_all() {
  return submit_at_once({}, [this](Device& device) {
    synchronize_streams(device);
    state_->allocations.release_all(device);
    device.trim();
  });
}

void Executor::begin_stop() noexcept {
  if (state_->process != process_generation()) return;
  state_->queue.close();
  state_->backlog.lift();
}

void Executor::finish_stop() noexcept {
  if (state_->process != process_generation() || is_engine_thread()) return;
  const std::lock_guard lock{state_->thread_mutex};
  if (state_->thread.joinable()) state_->thread.join();
}

}  // namespace stigmo::detail

#include <fmt/format.h>

#include <future>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/detail/log.hpp>

#include "executor/executor_state.hpp"

namespace stigmo::detail {
namespace {

StateError stopped_error(const DeviceInfo& info) {
  wait_if_task_is_exiting();
  return StateError{fmt::format("engine {} has been stopped", info.name)};
}

void settle(Device& device) {
  for (const Stream stream : {Stream::upload, Stream::download, Stream::compute}) device.synchronize(stream);
}

}  // namespace

Executor::Executor(uint64 memory_limit) : state_{std::make_unique<State>(memory_limit)} {}

Executor::~Executor() {
  // The executor thread holds a reference, so that thread is ending by now, and may be the caller.
  if (state_->thread.joinable()) state_->thread.detach();
}

std::shared_ptr<Executor> Executor::start(const std::string& name, MakeDevice make_device,
                                          uint64 memory_limit, std::chrono::milliseconds time_limit) {
  static std::once_flag exit_is_handled;
  std::call_once(exit_is_handled, stop_engines_at_exit);

  std::shared_ptr<Executor> executor{new Executor{memory_limit}};
  std::promise<std::shared_ptr<Failure>> started;
  auto outcome = started.get_future();
  auto serve = [executor, name, make = std::move(make_device), started = std::move(started)]() mutable {
    become_engine_thread("stigmo executor", executor.get());
    State& state = *executor->state_;
    try {
      state.device = make();
      state.info = state.device->info();
      state.issuer.emplace(*state.device, state.health, state.backlog);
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

  if (outcome.wait_for(time_limit) != std::future_status::ready) {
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
  add_live_executor(executor);
  log(LogLevel::info, fmt::format("started {}: {}", name, executor->info().model));
  return executor;
}

void Executor::tear_down() {
  state_->issuer.reset();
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

bool Executor::wait_for_capacity(std::chrono::nanoseconds limit) {
  refuse_in_forked_child(state_->process);
  return is_engine_thread() || state_->backlog.wait_for_capacity(limit);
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
  const uint64 staged_bytes = task->plan.staged_bytes;
  state_->backlog.add(staged_bytes);
  if (state_->queue.post(task)) return;
  state_->backlog.remove(1, staged_bytes);
  throw stopped_error(info());
}

void Executor::dispose(std::function<void()> release) noexcept {
  if (state_->process != process_generation()) return;  // the parent will free it
  if (!state_->queue.post(release)) release();
}

std::shared_ptr<Resource> Executor::shared(const std::string& key,
                                           const std::function<std::shared_ptr<Resource>()>& make) {
  const auto find = [&]() -> std::shared_ptr<Resource> {
    const auto known = state_->shared.find(key);
    auto resource = known == state_->shared.end() ? nullptr : known->second.lock();
    return resource && !resource->is_freed() && !resource->failure() ? resource : nullptr;
  };
  check();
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
  with_device([&](Device& device) { reserved = device.reserved_bytes(); });
  MemoryStats stats = state_->allocations.stats();
  stats.cached = reserved - std::min(reserved, stats.in_use);
  return stats;
}

EngineActivity Executor::activity() const {
  EngineActivity activity = state_->backlog.activity();
  const std::shared_lock lock{state_->device_mutex};
  if (state_->device) activity.launches = state_->device->launch_count();
  return activity;
}

Future<void> Executor::drain() {
  return submit_at_once({}, [](Device& /*device*/) {});
}

void Executor::raise_unread_failures() {
  auto failures = state_->health.take_unread();
  if (auto fault = state_->health.fault()) failures.insert(failures.begin(), std::move(fault));
  Failure::raise_all(failures);
}

Future<void> Executor::release_all() {
  return submit_at_once({}, [this](Device& device) {
    settle(device);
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

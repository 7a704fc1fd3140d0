// The executor's members that hand out memory. They run on the caller's thread, so that an allocation does
// not wait behind queued runs unless it has to.
#include <fmt/format.h>

#include <cstring>
#include <stigmo/engine/detail/describe.hpp>
#include <stigmo/engine/detail/host.hpp>

#include "executor/executor_state.hpp"

namespace stigmo::detail {

std::shared_ptr<void> Executor::adopt(void* data, uint64 reserved_bytes,
                                      std::function<void(Device&)> release) {
  const uint64 entry = state_->allocations.add(reserved_bytes, std::move(release));
  return {data, [self = shared_from_this(), entry](void* /*data*/) {
            if (is_thread_of(*self) && InsidePlannedTask::is_active())
              return self->state_->allocations.release(entry, *self->state_->device);
            self->dispose([&state = *self->state_, entry] {
              // Once the engine refuses disposals, its thread releases the whole allocation table.
              if (!state.queue.refuses_disposals()) state.allocations.release(entry, *state.device);
            });
          }};
}

std::shared_ptr<void> Executor::try_allocate(uint64 bytes, Space space) {
  check();
  const uint64 counted = space == Space::device ? bytes : 0;
  if (!state_->allocations.reserve(counted)) return nullptr;
  std::shared_ptr<void> allocation;
  try {
    with_device([&](Device& device) {
      if (void* data = device.allocate(bytes, space)) {
        // Zeroed before `adopt`, after which free_all may free it. The owner may write to it at once, so this
        // cannot be queued.
        if (space == Space::host) std::memset(data, 0, bytes);
        const std::shared_ptr<Account>& account = counted == 0 ? Account::none() : Account::current();
        if (account) account->bytes += counted;
        allocation = adopt(data, counted, [data, bytes, space, account](Device& owner) {
          owner.free(data, bytes, space);
          if (account) account->bytes -= bytes;
        });
      }
    });
  } catch (const DeviceFault&) {
    state_->allocations.unreserve(counted);
    state_->health.report_fault(std::make_shared<Failure>(std::current_exception(), info().label));
    state_->health.fault()->raise();
  } catch (...) {
    state_->allocations.unreserve(counted);
    Failure{std::current_exception(), info().label}.raise();
  }
  if (!allocation) state_->allocations.unreserve(counted);
  return allocation;
}

void Executor::reclaim() try {
  // A run frees nothing at its end, unless its object has been dropped. Another fence may wait for any run.
  const auto may_free_memory = [](Task& task) {
    return task.stepper() ? task.account->is_dropped.load() : !task.plan.is_fence;
  };
  // A finished task may drop an object, whose destructor drops allocations. That takes three passes through
  // the queue.
  int passes = 0;
  do fence(may_free_memory).wait();
  while (state_->queue.has_disposals() && ++passes < 8);
  fence(may_free_memory, [](Device& device) { device.trim(); }).get();
} catch (const Error&) {
  return;  // a stopped or failed engine has nothing to give back, and its own calls report why
}

void Executor::reclaim_for_retry(bool on_whole_device) {
  if (is_thread_of(*this)) return with_device([](Device& device) { device.trim(); });
  if (is_engine_thread()) return;  // the other engine could be waiting for this one
  for (const auto& executor : live_executors()) {
    if (executor.get() == this || (on_whole_device && executor->info().name == info().name))
      executor->reclaim();
  }
}

bool Executor::can_allocate(uint64 bytes) {
  if (bytes <= memory().available) return true;
  const uint64 limit = state_->allocations.limit();
  if (bytes > (limit == 0 ? info().memory_bytes : limit)) return false;
  reclaim_for_retry(limit == 0);
  return bytes <= memory().available;
}

std::shared_ptr<void> Executor::allocate(uint64 bytes, const std::string& purpose, Space space) {
  const uint64 limit = state_->allocations.limit();
  const bool is_limited = limit != 0 && limit < info().memory_bytes;
  const uint64 capacity = is_limited ? limit : info().memory_bytes;
  const bool could_fit = bytes <= (space == Space::device ? capacity : host_memory_bytes());
  if (could_fit) {
    if (auto allocation = try_allocate(bytes, space)) return allocation;
    reclaim_for_retry(!is_limited);
    if (auto allocation = try_allocate(bytes, space)) return allocation;
  }

  check();
  const std::string need = fmt::format("out of memory: {} needs {}", purpose, describe_bytes(bytes));
  if (space == Space::host)
    throw OutOfMemory{fmt::format("{} of pinned host memory, but {}", need, describe_host_memory())};
  const uint64 in_use = state_->allocations.stats().in_use;
  const bool is_past_limit = is_limited && bytes > limit - in_use;
  if (info().kind == EngineKind::cpu && !is_past_limit) {
    throw OutOfMemory{fmt::format("{}, but {}; engine {} uses {}", need, describe_host_memory(), info().label,
                                  describe_bytes(in_use))};
  }
  // GPU memory also takes up the process's address space, byte for byte.
  const std::string address_limit = could_fit && !is_past_limit ? describe_address_limit() : "";
  throw OutOfMemory{fmt::format(
      "{}, but {} has {} of {}, of which this engine uses {}{}{}", need, info().label,
      is_past_limit ? "a limit" : "a total", describe_bytes(is_past_limit ? limit : info().memory_bytes),
      describe_bytes(in_use), address_limit.empty() ? "" : ", and ", address_limit)};
}

}  // namespace stigmo::detail

#pragma once

#include <map>
#include <shared_mutex>
#include <stigmo/engine/detail/executor.hpp>
#include <thread>

#include "executor/backlog.hpp"
#include "executor/health.hpp"
#include "executor/issuer.hpp"
#include "executor/process.hpp"
#include "executor/queue.hpp"
#include "memory/allocation_table.hpp"

namespace stigmo::detail {

struct Executor::State {
  explicit State(uint64 memory_limit) : allocations{memory_limit} {}

  const int process = process_generation();
  DeviceInfo info;
  Queue queue;
  Backlog backlog;
  BusyClock busy;
  Health health;
  AllocationTable allocations;

  std::shared_mutex device_mutex;  ///< held by other threads while they use the device
  std::unique_ptr<Device> device;
  std::optional<Issuer> issuer;  ///< the executor thread's, for as long as it serves tasks
  std::atomic<bool> has_stopped{false};

  std::mutex shared_mutex;
  std::map<std::string, std::weak_ptr<Resource>> shared;

  std::mutex thread_mutex;
  std::thread thread;
};

}  // namespace stigmo::detail

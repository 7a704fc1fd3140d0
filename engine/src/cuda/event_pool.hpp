#pragma once

#include <memory>
#include <stigmo/engine/detail/device.hpp>

#include "cuda/driver.hpp"

namespace stigmo::detail {

/// A context's events, reused because making one costs as much as a launch. An event may outlive the pool,
/// held by another engine; its device has finished by then, so it counts as reached. Thread-safe.
class EventPool {
 public:
  explicit EventPool(CUcontext context);
  EventPool(const EventPool&) = delete;
  EventPool& operator=(const EventPool&) = delete;
  ~EventPool();

  /// The pool's context must be current.
  std::shared_ptr<Event> record(CUstream stream);
  /// `event` may be of any pool, or null.
  static void make_wait(CUstream stream, const std::shared_ptr<Event>& event);

 private:
  struct Shared;
  class Recorded;

  std::shared_ptr<Shared> shared_;
};

}  // namespace stigmo::detail

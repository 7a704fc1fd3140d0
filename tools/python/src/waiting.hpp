// Calls into the library that let other Python threads run, and that Ctrl-C ends. Callers must hold the GIL.
#pragma once

#include <stigmo/scheduler/detail/directory.hpp>

#include "convert.hpp"

namespace stigmo::python {

/// Gives up the GIL for its lifetime.
class ReleasedGil {
 public:
  ReleasedGil() : thread_{PyEval_SaveThread()} {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { take_back(); }

  /// Runs Python's signal handlers. Returns false once a handler has raised an exception, which is left set.
  bool may_go_on();

 private:
  void take_back() noexcept;

  PyThreadState* thread_;
};

/// For work that is short, or that cannot be interrupted.
template <class Work>
auto without_gil(const Work& work) {
  const ReleasedGil released;
  return work();
}

/// Calls `work(keep_going)`, which must end soon after `keep_going(...)` has returned false.
template <class Work>
auto interruptibly(const Work& work) {
  auto result = [&] {
    ReleasedGil released;
    return work([&](auto... /*progress*/) { return released.may_go_on(); });
  }();
  if (PyErr_Occurred()) throw nb::python_error{};
  return result;
}

/// Calls `wait_for(limit)` until it returns true.
void wait_until(const std::function<bool(std::chrono::nanoseconds)>& wait_for);

/// The result of a Future or a Run.
template <class Pending>
auto result_of(const Pending& pending) {
  wait_until([&](auto limit) { return pending.wait_for(limit); });
  return pending.get();
}

/// What a call queues its work for: an engine, or an object that knows its session.
class Target {
 public:
  Target(Engine& engine) : executor_{executor_of(engine)} {}
  template <class Object>
    requires requires(const Object& object) { object.session; }
  Target(const Object& object)
      : executor_{executor_of(object.engine())},
        directory_{&directory_of(object.session->registry)},
        id_{object.id()} {}

  /// Returns once a call would not block on a full queue.
  void wait_for_capacity() const;
  /// Ready after the engine's barriers, and the object's work if there is an object. Calls `on_issued` as
  /// soon as the device has all that.
  Future<void> fence(std::function<void(detail::Device&)> on_issued = {}) const;

 private:
  std::shared_ptr<detail::Account> account() const;

  detail::Executor& executor_;
  const detail::Directory* directory_ = nullptr;
  uint64 id_ = 0;
};

/// Calls `submit`, which queues work for `target`, once it would not block on a full queue.
template <class Submit>
auto queue_on(const Target& target, const Submit& submit) {
  target.wait_for_capacity();
  return without_gil(submit);
}

template <class Submit>
auto ask_of(const Target& target, const Submit& submit) {
  return result_of(queue_on(target, submit));
}

/// Waits for the target's queued work, so that `work` has nothing long to wait for, and then calls it.
template <class Work>
auto when_idle(const Target& target, const Work& work) {
  result_of(target.fence());
  return without_gil(work);
}

}  // namespace stigmo::python

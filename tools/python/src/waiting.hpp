// Calls into the library that let other Python threads run, and that Ctrl-C ends. Callers must hold the GIL.
#pragma once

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

/// Calls `submit`, which queues work on `engine`, once it would not block on a full queue.
template <class Submit>
auto queue_on(Engine& engine, const Submit& submit) {
  wait_until([&](auto limit) { return executor_of(engine).wait_for_capacity(limit); });
  return without_gil(submit);
}

template <class Submit>
auto ask_of(Engine& engine, const Submit& submit) {
  return result_of(queue_on(engine, submit));
}

/// Waits for what is queued on `engine`, so that `work` has nothing long to wait for, and then calls it.
template <class Work>
auto when_idle(Engine& engine, const Work& work) {
  result_of(executor_of(engine).drain());
  return without_gil(work);
}

}  // namespace stigmo::python

#include "waiting.hpp"

#include <unistd.h>

namespace stigmo::python {

bool ReleasedGil::may_go_on() {
  take_back();
  const bool is_undisturbed = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
  thread_ = PyEval_SaveThread();
  return is_undisturbed;
}

void ReleasedGil::take_back() noexcept {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Before 3.14, an interpreter that is exiting ends a daemon thread by unwinding it, which would drop
    // Python objects without the GIL. This parks it instead, as later versions do.
    while (true) pause();
  }
}

void wait_until(const std::function<bool(std::chrono::nanoseconds)>& wait_for) {
  using namespace std::chrono_literals;
  if (wait_for(0ms)) return;
  interruptibly([&](const auto& keep_going) {
    while (!wait_for(50ms) && keep_going()) {
    }
    return true;
  });
}

}  // namespace stigmo::python

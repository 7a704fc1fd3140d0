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

std::shared_ptr<detail::Account> Target::account() const {
  const auto slot = directory_ ? directory_->find(id_) : nullptr;
  return slot ? slot->account() : nullptr;
}

void Target::wait_for_capacity() const {
  if (executor_.wait_for_capacity(nullptr, {})) return;
  wait_until(
      [&, object = account()](auto limit) { return executor_.wait_for_capacity_of(object.get(), limit); });
}

Future<void> Target::fence(std::function<void(detail::Device&)> on_issued) const {
  return executor_.fence_for(account(), std::move(on_issued));
}

}  // namespace stigmo::python

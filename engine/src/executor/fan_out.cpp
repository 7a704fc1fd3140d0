#include <stigmo/engine/detail/fan_out.hpp>

#include "executor/continuations.hpp"

namespace stigmo::detail {
namespace {

/// Runs a call's phases on every engine. Keeps each engine's first error, and skips that engine from then on.
class Phases {
 public:
  explicit Phases(const std::vector<Executor*>& executors)
      : executors_{executors}, failures_(executors.size()) {}

  void run(Future<void> (Executor::*start)()) {
    std::vector<Future<void>> futures(executors_.size());
    for_each([&](std::size_t i) { futures[i] = (executors_[i]->*start)(); });
    for_each([&](std::size_t i) { futures[i].wait(); });
  }

  void raise_failures() {
    for_each([&](std::size_t i) { executors_[i]->raise_unread_failures(); });
    std::erase(failures_, nullptr);
    Failure::raise_all(failures_);
  }

 private:
  template <class Call>
  void for_each(const Call& call) {
    for (std::size_t i = 0; i < executors_.size(); ++i) {
      try {
        if (!failures_[i]) call(i);
      } catch (const Error&) {
        failures_[i] = std::make_shared<Failure>(std::current_exception(), "");
      }
    }
  }

  const std::vector<Executor*>& executors_;
  std::vector<std::shared_ptr<Failure>> failures_;
};

}  // namespace

void synchronize_all(const std::vector<Executor*>& executors) {
  refuse_on_executor_thread("synchronizing");
  Phases phases{executors};
  phases.run(&Executor::drain);
  phases.raise_failures();
}

void free_all(const std::vector<Executor*>& executors) {
  refuse_on_executor_thread("free_all");
  Phases phases{executors};
  // Objects that only tasks kept alive are destroyed between the two phases, while they still own their
  // memory.
  phases.run(&Executor::drain);
  phases.run(&Executor::release_all);
  phases.raise_failures();
}

void stop_all(const std::vector<Executor*>& executors) noexcept {
  const bool were_stopped = std::ranges::all_of(executors, &Executor::has_stopped);
  for (Executor* executor : executors) executor->begin_stop();
  for (Executor* executor : executors) executor->finish_stop();
  if (!were_stopped) finish_continuations();
}

}  // namespace stigmo::detail

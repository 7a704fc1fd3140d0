#include <stigmo/engine/detail/fan_out.hpp>

namespace stigmo::detail {
namespace {

/// Keeps the first error of each engine, and leaves that engine out of later rounds.
class Rounds {
 public:
  explicit Rounds(const std::vector<Executor*>& executors)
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
  Rounds rounds{executors};
  rounds.run(&Executor::drain);
  rounds.raise_failures();
}

void free_all(const std::vector<Executor*>& executors) {
  refuse_on_executor_thread("free_all");
  Rounds rounds{executors};
  // Objects that only tasks kept alive are destroyed between the two rounds, while their memory is theirs.
  rounds.run(&Executor::drain);
  rounds.run(&Executor::release_all);
  rounds.raise_failures();
}

void stop_all(const std::vector<Executor*>& executors) noexcept {
  for (Executor* executor : executors) executor->begin_stop();
  for (Executor* executor : executors) executor->finish_stop();
}

}  // namespace stigmo::detail

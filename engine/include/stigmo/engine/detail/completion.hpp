#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace stigmo::detail {

/// An error of queued work. The work's future, the objects that it would have written and the engine share
/// one Failure, so that the engine knows whether the error has been thrown to any caller.
class Failure {
 public:
  Failure(std::exception_ptr error, std::string context);

  /// Throws the error, with the context before the message if it is one of Stigmo's.
  [[noreturn]] void raise();
  std::string message() const;
  bool was_raised() const { return raised_; }
  /// Whether the failed objects may be read for a post-mortem. A RuleError leaves their memory valid, but
  /// reads must throw the error until it has been thrown once. Otherwise a run whose future was dropped would
  /// seem to have succeeded.
  bool allows_reading() const;

  /// Throws one stigmo::Error with every failure's message and the first failure's type. Returns if there are
  /// no failures.
  static void raise_all(const std::vector<std::shared_ptr<Failure>>& failures);

 private:
  std::exception_ptr error_;
  std::string context_;
  std::atomic<bool> raised_{false};
};

/// Whether a task has finished, and how.
class Completion {
 public:
  Completion();

  bool is_done() const { return done_.load(std::memory_order_acquire); }
  /// False if the time ran out. Throws StateError where waiting could never end.
  bool wait(std::optional<std::chrono::nanoseconds> limit = {});
  /// Waits, then throws the failure if there was one.
  void check();
  void finish(std::shared_ptr<Failure> failure);
  /// Null after a success. Call it only once the task is done.
  const std::shared_ptr<Failure>& failure() const { return failure_; }
  /// Has `finish` call `notify`, which must neither block nor throw. If the task is done already, this
  /// returns false instead.
  bool add_observer(std::function<void()> notify);

 private:
  std::atomic<bool> done_{false};
  int process_;
  std::shared_ptr<Failure> failure_;
  std::mutex mutex_;
  std::condition_variable finished_;
  std::vector<std::function<void()>> observers_;
};

/// Whether this thread belongs to an engine, and so must not wait for one.
bool is_engine_thread();

/// Has the continuation thread call `continuation` once the task is done. If it is done already, this returns
/// false instead, except on an engine's thread.
bool continue_later(const std::shared_ptr<Completion>& completion, std::function<void()> continuation);

template <class T>
struct Outcome : Completion {
  std::optional<T> value;
  std::atomic<bool> is_taken{false};  ///< set by the copy of the future that gets the value
};
template <>
struct Outcome<void> : Completion {};

}  // namespace stigmo::detail

#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace stigmo::detail {

/// An error of queued work. Its future, the objects that it spoiled and the engine share one Failure, so
/// that the engine knows whether anyone has heard of it.
class Failure {
 public:
  Failure(std::exception_ptr error, std::string context);

  /// Throws the error, with the context before the message if it is one of Stigmo's.
  [[noreturn]] void raise();
  std::string message() const;
  bool was_raised() const { return raised_; }
  /// Whether what it has spoiled may be read for a post-mortem. A rule's fault leaves sound memory, but reads
  /// must throw it until somebody has heard of it, or a run whose future was dropped would seem to have ended
  /// well.
  bool allows_reading() const;

  /// Throws one stigmo::Error that tells of all, with the type of the first. Returns if there are none.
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

 private:
  std::atomic<bool> done_{false};
  int process_;
  std::shared_ptr<Failure> failure_;
  std::mutex mutex_;
  std::condition_variable finished_;
};

template <class T>
struct Outcome : Completion {
  std::optional<T> value;
  std::atomic<bool> is_taken{
      false};  ///< of several copies of a future, the one that sets this gets the value
};
template <>
struct Outcome<void> : Completion {};

}  // namespace stigmo::detail

#pragma once

#include <stigmo/engine/detail/completion.hpp>
#include <stigmo/engine/error.hpp>
#include <type_traits>
#include <utility>

namespace stigmo {

/// The result of queued work, ready once the device has finished it. The futures of one object become ready
/// in the order of submission. Dropping one neither waits nor cancels; an error that nobody reads surfaces at
/// the next synchronize. In a coroutine, `co_await future` gives what `get` does, and resumes where
/// `on_ready` would call.
///
/// On an executor thread, waiting for a future that is not ready throws StateError.
template <class T>
class Future {
 public:
  Future() = default;
  explicit Future(std::shared_ptr<detail::Outcome<T>> outcome) : outcome_{std::move(outcome)} {}

  bool ready() const { return outcome().is_done(); }
  void wait() const { outcome().wait(); }
  /// Whether it became ready in time.
  bool wait_for(std::chrono::nanoseconds limit) const { return outcome().wait(limit); }

  /// Waits, then throws the work's error or hands over its value. A value can be taken once, by one copy
  /// of the future.
  T get() const {
    outcome().check();
    if constexpr (!std::is_void_v<T>) {
      if (outcome_->is_taken.exchange(true)) throw StateError{"this future's value has been taken already"};
      T value = std::move(*outcome_->value);
      outcome_->value.reset();
      return value;
    }
  }

  /// Calls `continuation()` once, when the future has its value or error. If it has, the call is made at once
  /// on this thread. Otherwise, and inside a task, it is made on the process's continuation thread, which no
  /// engine depends on. That thread makes one call at a time, and logs what a call throws.
  ///
  ///   const auto headings = trail.uphill(ants);
  ///   headings.on_ready([headings] { steer(headings.get()); });
  template <class Continuation>
  void on_ready(Continuation continuation) const {
    const auto kept = std::make_shared<Continuation>(std::move(continuation));  // it may be move-only
    if (!detail::continue_later(completion_of(*this), [kept] { (*kept)(); })) (*kept)();
  }

  bool await_ready() const { return ready() && !detail::is_engine_thread(); }
  template <class Coroutine>
  bool await_suspend(Coroutine coroutine) const {
    return detail::continue_later(completion_of(*this), [coroutine] { coroutine.resume(); });
  }
  T await_resume() const { return get(); }

 private:
  friend std::shared_ptr<detail::Completion> completion_of(const Future& future) {
    future.outcome();
    return future.outcome_;
  }

  detail::Outcome<T>& outcome() const {
    if (!outcome_) throw StateError{"this future belongs to no work"};
    return *outcome_;
  }

  std::shared_ptr<detail::Outcome<T>> outcome_;
};

}  // namespace stigmo

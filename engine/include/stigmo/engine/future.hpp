#pragma once

#include <stigmo/engine/detail/completion.hpp>
#include <stigmo/engine/error.hpp>
#include <type_traits>
#include <utility>

namespace stigmo {

/// The result of queued work, ready once the device has finished it. The futures of one object become ready
/// in the order of submission. Dropping one neither waits nor cancels; an error that nobody reads surfaces at
/// the next synchronize.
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

 private:
  detail::Outcome<T>& outcome() const {
    if (!outcome_) throw StateError{"this future belongs to no work"};
    return *outcome_;
  }

  std::shared_ptr<detail::Outcome<T>> outcome_;
};

}  // namespace stigmo

#pragma once

#include <stigmo/kernels/atomics.hpp>

namespace stigmo::detail {

/// Updates memory that the threads of a launch share. A CPU's atomic instruction waits for all earlier
/// stores, so a thread that runs a launch alone, as each world's does in a sweep, does without it.
struct Updater {
  bool is_alone;

  template <class T>
  T add(T& target, T value) const {
    return is_alone ? replace(target, wrapping_sum(target, value)) : atomic_add(target, value);
  }
  uint64 exchange(uint64& target, uint64 value) const {
    return is_alone ? replace(target, value) : atomic_exchange(target, value);
  }
  void raise(uint64& target, uint64 value) const {
    is_alone ? replace(target, max(target, value)) : atomic_max(target, value);
  }

 private:
  template <class T>
  static T replace(T& target, T value) {
    const T old = target;
    target = value;
    return old;
  }
};

}  // namespace stigmo::detail

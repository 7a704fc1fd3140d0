#pragma once

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

namespace stigmo::detail {

using Clock = std::chrono::steady_clock;

inline double seconds_of(Clock::duration time) { return std::chrono::duration<double>{time}.count(); }

/// Waits for at most `limit`, which may be too long for the clock to count in nanoseconds.
template <class T>
bool is_ready_within(const std::future<T>& future, std::chrono::milliseconds limit) {
  const std::chrono::milliseconds longest = std::chrono::years{100};
  return future.wait_for(std::min(limit, longest)) == std::future_status::ready;
}

/// Polls for a moment, and says whether `is_ready` came true. Waking a sleeping thread takes longer than a
/// short kernel does, so every wait tries this before it sleeps.
template <class Predicate>
bool spin_until(const Predicate& is_ready, Clock::duration limit = std::chrono::microseconds{60}) {
  if (is_ready()) return true;
  const auto deadline = Clock::now() + limit;
  for (int round = 1; !is_ready(); ++round) {
    if (Clock::now() > deadline) return false;
    if (round % 64 == 0) std::this_thread::yield();
  }
  return true;
}

/// Polls until `is_ready` comes true, with backoff, so that a long wait uses almost no CPU time.
template <class Predicate>
void poll_until(const Predicate& is_ready) {
  using namespace std::chrono_literals;
  const auto start = Clock::now();
  if (spin_until(is_ready, 300us)) return;
  while (!is_ready())
    std::this_thread::sleep_for(std::min<Clock::duration>((Clock::now() - start) / 128, 2ms));
}

}  // namespace stigmo::detail

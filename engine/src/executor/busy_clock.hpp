#pragma once

#include <cmath>
#include <mutex>
#include <stigmo/engine/device_info.hpp>
#include <utility>

#include "executor/spin.hpp"

namespace stigmo::detail {

/// Measures the time in which an engine has a submission under way. Thread-safe.
class BusyClock {
 public:
  void begin(Clock::time_point now) {
    const std::lock_guard lock{mutex_};
    if (under_way_++ != 0 || now < mark_) return;
    load_ *= decay(now - mark_);
    mark_ = now;
  }

  /// Ends the oldest submission, and returns the seconds that the engine has worked on it.
  double end(Clock::time_point now, Clock::duration waited) {
    const std::lock_guard lock{mutex_};
    const Clock::duration elapsed = std::max(now - std::exchange(mark_, now), Clock::duration{});
    const Clock::duration worked = std::max(elapsed - waited, Clock::duration{});
    load_ = load_ * decay(elapsed) + 1 - decay(worked);
    busy_ += worked;
    --under_way_;
    return seconds_of(worked);
  }

  /// Fills in the busy time and the load, with the submission that is under way.
  void read(EngineActivity& activity) {
    const std::lock_guard lock{mutex_};
    const Clock::duration elapsed = std::max(Clock::now() - mark_, Clock::duration{});
    const Clock::duration worked = under_way_ == 0 ? Clock::duration{} : elapsed;
    // Some of that submission may turn out to be waiting, but the time that was shown never goes back.
    shown_ = std::max(shown_, busy_ + worked);
    activity.busy_seconds = seconds_of(shown_);
    activity.load = load_ * decay(elapsed) + 1 - decay(worked);
  }

 private:
  static double decay(Clock::duration time) { return std::exp(-seconds_of(time) / 0.1); }

  std::mutex mutex_;
  int64 under_way_ = 0;
  Clock::time_point mark_ = Clock::now();  ///< the time up to which the members below count
  Clock::duration busy_{};
  double load_ = 0;
  Clock::duration shown_{};
};

/// While this lives, the calling thread waits for another engine, which does not count as busy time.
class WaitForPeer {
 public:
  WaitForPeer() = default;
  WaitForPeer(const WaitForPeer&) = delete;
  WaitForPeer& operator=(const WaitForPeer&) = delete;
  ~WaitForPeer() { waited += Clock::now() - start_; }

  /// How long this thread has waited since the last call.
  static Clock::duration take_waited() { return std::exchange(waited, {}); }
  static Clock::duration waited_so_far() { return waited; }

 private:
  static inline thread_local Clock::duration waited{};
  Clock::time_point start_ = Clock::now();
};

}  // namespace stigmo::detail

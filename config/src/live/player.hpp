#pragma once

#include <chrono>
#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// Steps a world at a chosen speed.
class Player {
 public:
  using Clock = std::chrono::steady_clock;

  void play(bool plays);
  bool is_playing() const { return is_playing_; }
  /// In steps a second, or 0 for no limit.
  void set_speed(double speed) { speed_ = speed; }
  double speed() const { return speed_; }
  double measured_speed() const { return is_playing_ ? measured_speed_ : 0; }

  /// When the next step is due, while it plays.
  Clock::time_point next_step_time() const;
  /// Takes the steps that are due, until `should_yield` holds, but at least one. Pauses at a stop condition,
  /// and throws the run's error.
  void advance(const World& world, const std::function<bool()>& should_yield);

 private:
  bool is_playing_ = false;
  double speed_ = 0;
  Clock::time_point stepped_until_;  ///< when the last step was due
  double measured_speed_ = 0;
  Clock::time_point measured_since_;
  int64 measured_steps_ = 0;
};

}  // namespace stigmo::detail

#include "live/player.hpp"

#include <algorithm>
#include <cmath>

namespace stigmo::detail {
namespace {

using Seconds = std::chrono::duration<double>;

}  // namespace

void Player::play(bool plays) {
  is_playing_ = plays;
  stepped_until_ = measured_since_ = Clock::now();
  measured_steps_ = 0;
}

Player::Clock::time_point Player::next_step_time() const {
  return stepped_until_ + std::chrono::duration_cast<Clock::duration>(Seconds{speed_ == 0 ? 0 : 1 / speed_});
}

void Player::advance(const World& world, const std::function<bool()>& should_yield) {
  const Clock::time_point start = Clock::now();
  if (!is_playing_ || start < next_step_time()) return;
  const double due = speed_ == 0 ? HUGE_VAL : Seconds{start - stepped_until_}.count() * speed_;
  const auto steps = static_cast<int64>(std::clamp(due, 1.0, 1e12));
  const Run run = world.run(steps);
  bool has_yielded = false;
  while (!has_yielded && !run.wait_for(std::chrono::milliseconds{1}))
    has_yielded = run.steps_done() > 0 && should_yield();
  run.cancel();
  const int64 taken = run.get();
  const Clock::time_point end = Clock::now();
  is_playing_ = has_yielded || taken == steps;
  // A world that has fallen behind does not hurry to catch up.
  const auto stepped = std::chrono::duration_cast<Clock::duration>(
      Seconds{speed_ == 0 ? 0 : static_cast<double>(taken) / speed_});
  stepped_until_ = std::max(stepped_until_ + stepped, end - std::chrono::milliseconds{100});

  measured_steps_ += taken;
  if (const Seconds elapsed = end - measured_since_; elapsed.count() >= 1) {
    measured_speed_ = static_cast<double>(std::exchange(measured_steps_, 0)) / elapsed.count();
    measured_since_ = end;
  }
}

}  // namespace stigmo::detail

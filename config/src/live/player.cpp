#include "live/player.hpp"

#include <algorithm>
#include <cmath>

namespace stigmo::detail {
namespace {

using Seconds = std::chrono::duration<double>;
constexpr std::chrono::milliseconds shortest_slice{4};

}  // namespace

void Player::play(bool plays) {
  is_playing_ = plays;
  paid_until_ = measured_since_ = Clock::now();
  measured_steps_ = 0;
}

Player::Clock::time_point Player::next_step_time() const {
  return paid_until_ + std::chrono::duration_cast<Clock::duration>(Seconds{speed_ == 0 ? 0 : 1 / speed_});
}

void Player::advance(const World& world) {
  const Clock::time_point start = Clock::now();
  if (!is_playing_ || start < next_step_time()) return;
  const double due = speed_ == 0 ? HUGE_VAL : Seconds{start - paid_until_}.count() * speed_;
  const auto steps = static_cast<int64>(std::clamp(due, 1.0, static_cast<double>(slice_steps_)));
  const int64 taken = world.run(steps).get();
  const Clock::time_point end = Clock::now();
  is_playing_ = taken == steps;
  // A world that has fallen behind does not hurry to catch up.
  const auto paid = std::chrono::duration_cast<Clock::duration>(
      Seconds{speed_ == 0 ? 0 : static_cast<double>(steps) / speed_});
  paid_until_ = std::max(paid_until_ + paid, end - std::chrono::milliseconds{100});
  if (steps == slice_steps_ && end - start < shortest_slice) slice_steps_ *= 2;
  if (end - start > 3 * shortest_slice) slice_steps_ = max<int64>(steps / 2, 1);

  measured_steps_ += taken;
  if (const Seconds elapsed = end - measured_since_; elapsed.count() >= 1) {
    measured_speed_ = static_cast<double>(std::exchange(measured_steps_, 0)) / elapsed.count();
    measured_since_ = end;
  }
}

}  // namespace stigmo::detail

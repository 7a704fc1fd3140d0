#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace stigmo::command {

/// One line on stderr with the share done, the rate and the time left. It shows only on a terminal, only
/// once the work has taken a moment, and is wiped at the end.
class ProgressBar {
 public:
  /// `unit` is a plural, such as "steps".
  ProgressBar(std::int64_t total, std::string unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Cheap enough to call at any rate. The first call starts the clock.
  void update(std::int64_t done);

 private:
  using Clock = std::chrono::steady_clock;

  std::int64_t total_;
  std::string unit_;
  bool is_on_terminal_;
  std::int64_t done_at_start_ = -1;
  Clock::time_point start_;
  Clock::time_point last_drawn_;
};

}  // namespace stigmo::command

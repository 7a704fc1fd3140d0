#include "progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace stigmo::command {
namespace {

std::string time_left(double seconds) {
  if (!(seconds < 1e9)) return "?";
  const auto whole = static_cast<std::int64_t>(std::ceil(seconds));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressBar::ProgressBar(std::int64_t total, std::string unit)
    : total_{total}, unit_{std::move(unit)}, is_on_terminal_{isatty(STDERR_FILENO) == 1} {}

ProgressBar::~ProgressBar() {
  if (last_drawn_ != start_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::update(std::int64_t done) {
  if (!is_on_terminal_) return;
  const Clock::time_point now = Clock::now();
  if (done_at_start_ < 0) {
    done_at_start_ = done;
    start_ = last_drawn_ = now;
  }
  if (now - last_drawn_ < std::chrono::milliseconds{150}) return;
  last_drawn_ = now;

  const double share = static_cast<double>(done) / static_cast<double>(std::max<std::int64_t>(total_, 1));
  const double rate =
      static_cast<double>(done - done_at_start_) / std::chrono::duration<double>{now - start_}.count();
  const std::string figures =
      fmt::format("{:3}%  {}/{}  {:.{}f} {}/s  {} left", static_cast<int>(100 * share), done, total_, rate,
                  rate < 100 ? 1 : 0, unit_, time_left(static_cast<double>(total_ - done) / rate));
  // A line that wraps cannot be redrawn.
  const int columns = terminal_columns() - 1;
  const int width = std::clamp(columns - 3 - std::max(static_cast<int>(figures.size()), 52), 0, 40);
  std::string bar(static_cast<std::size_t>(share * width), '#');
  bar.resize(width, '-');
  const std::string line = width > 0 ? fmt::format("[{}] {}", bar, figures) : figures;
  std::fprintf(stderr, "\r%.*s\x1b[K", columns, line.c_str());
}

}  // namespace stigmo::command

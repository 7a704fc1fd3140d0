#include "interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>

namespace stigmo::command {
namespace {

std::atomic<bool> is_deferred;
std::atomic<int> noted_status;
std::atomic<std::chrono::steady_clock::time_point> noted_at;
/// Set before `is_deferred`, and never destroyed, since a signal may come while the process exits.
const std::string* first_answer = nullptr;

void on_interrupt(int signal) {
  const int status = 128 + signal;
  if (!is_deferred) _exit(status);
  // Wrappers such as `timeout` forward one interrupt twice, which must not count as a second Ctrl-C.
  const auto now = std::chrono::steady_clock::now();
  if (noted_status == 0) {
    noted_at = now;
    noted_status = status;
    const int error_before = errno;
    [[maybe_unused]] const auto written = write(STDERR_FILENO, first_answer->data(), first_answer->size());
    errno = error_before;
  } else if (now - noted_at.load() > std::chrono::seconds{1}) {
    _exit(status);
  }
}

}  // namespace

void handle_interrupts() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

void defer_interrupts(const std::string& waiting) {
  // On a terminal the line may hold the progress bar, and the ^C that was typed.
  const std::string start = isatty(STDERR_FILENO) == 1 ? "\r\x1b[K" : "";
  first_answer = new std::string{
      waiting.empty() ? "" : start + "stigmo: " + waiting + "; another Ctrl-C exits without that\n"};
  is_deferred = true;
}

int interrupt_status() { return noted_status; }

}  // namespace stigmo::command

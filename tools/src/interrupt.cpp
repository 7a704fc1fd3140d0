#include "interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace stigmo::command {
namespace {

std::atomic<bool> is_deferred;
std::atomic<int> noted_status;
std::atomic<std::chrono::steady_clock::time_point> noted_at;

void on_interrupt(int signal) {
  const int status = 128 + signal;
  if (!is_deferred) _exit(status);
  // Wrappers such as `timeout` pass one interrupt on twice, which is not a user insisting.
  const auto now = std::chrono::steady_clock::now();
  if (noted_status == 0) {
    noted_at = now;
    noted_status = status;
  } else if (now - noted_at.load() > std::chrono::seconds{1}) {
    _exit(status);
  }
}

}  // namespace

void handle_interrupts() {
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_interrupt);
}

void defer_interrupts() { is_deferred = true; }

int interrupt_status() { return noted_status; }

}  // namespace stigmo::command

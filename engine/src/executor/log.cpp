// spdlog's symbols carry no version. This file therefore compiles its own copy under another name, which
// cannot be mixed up with the host program's.
#define spdlog stigmo_spdlog
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <stigmo/engine/detail/log.hpp>

namespace stigmo::detail {
namespace {

thread_local bool this_thread_is_muted = false;
thread_local bool this_thread_is_in_sink = false;

/// How long a line waits for a busy sink, which could in turn be waiting for the thread that logs.
constexpr std::chrono::seconds sink_timeout{1};

struct SinkSlot {
  std::recursive_timed_mutex mutex;  ///< held during a call, which may itself set a new sink
  std::shared_ptr<const LogSink> sink;
};

/// Never destroyed, since engines log during exit.
SinkSlot& sink_slot() {
  static auto* const slot = new SinkSlot;
  return *slot;
}

/// Returns whether there is a sink and it took the line.
bool deliver(LogLevel level, std::string_view message) noexcept {
  if (this_thread_is_in_sink) return false;
  // A deadline on the system's clock, since ThreadSanitizer does not see locks that use the steady one.
  const std::unique_lock lock{sink_slot().mutex, std::chrono::system_clock::now() + sink_timeout};
  if (!lock) return false;
  const auto sink = sink_slot().sink;
  if (!sink) return false;

  bool is_delivered = true;
  this_thread_is_in_sink = true;
  try {
    (*sink)(level, message);
  } catch (...) {
    is_delivered = false;
  }
  this_thread_is_in_sink = false;
  return is_delivered;
}

/// Writes to stderr, and holds the level. Never destroyed, since engines log during exit.
spdlog::logger& logger() {
  static spdlog::logger* const instance = [] {
    auto* made = new spdlog::logger{"stigmo", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made->set_pattern("[%T.%e] [stigmo] [%l] %v");
    made->set_level(spdlog::level::warn);
    const char* setting = std::getenv("STIGMO_LOG");
    std::string name = setting ? setting : "";
    std::transform(name.begin(), name.end(), name.begin(), [](unsigned char c) { return std::tolower(c); });
    const auto level = spdlog::level::from_str(name);
    if (level != spdlog::level::off || name == "off") {
      made->set_level(level);
    } else if (!name.empty()) {
      made->warn("STIGMO_LOG is \"{}\", but should be debug, info, warning or off", setting);
    }
    return made;
  }();
  return *instance;
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  using namespace spdlog::level;
  return level == LogLevel::debug ? debug : level == LogLevel::info ? info : warn;
}

}  // namespace

bool is_logged(LogLevel level) noexcept { return logger().should_log(spdlog_level(level)); }

void log(LogLevel level, std::string_view message) noexcept {
  if (this_thread_is_muted || !is_logged(level) || deliver(level, message)) return;
  logger().log(spdlog_level(level), spdlog::string_view_t{message.data(), message.size()});
}

void mute_log(bool is_muted) noexcept { this_thread_is_muted = is_muted; }

}  // namespace stigmo::detail

void stigmo::set_log_sink(LogSink sink) {
  auto held = sink ? std::make_shared<const LogSink>(std::move(sink)) : nullptr;
  const std::lock_guard lock{detail::sink_slot().mutex};
  held.swap(detail::sink_slot().sink);  // the previous sink is destroyed after the lock is released
}

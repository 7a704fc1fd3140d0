#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <cstdlib>
#include <stigmo/engine/detail/log.hpp>

namespace stigmo::detail {
namespace {

thread_local bool this_thread_is_muted = false;

/// Outside spdlog's registry, which belongs to the program. Never destroyed, since engines log during exit.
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
  if (this_thread_is_muted) return;
  logger().log(spdlog_level(level), spdlog::string_view_t{message.data(), message.size()});
}

void mute_log(bool is_muted) noexcept { this_thread_is_muted = is_muted; }

}  // namespace stigmo::detail

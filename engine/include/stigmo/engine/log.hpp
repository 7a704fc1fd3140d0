#pragma once

#include <functional>
#include <string_view>

namespace stigmo {

enum class LogLevel { debug, info, warning };

/// The message has no time, level or newline added, and is valid only during the call.
using LogSink = std::function<void(LogLevel level, std::string_view message)>;

/// Hands the process's log lines to `sink` in place of stderr. An empty sink restores stderr. STIGMO_LOG
/// still sets the level. Safe from any thread: once this returns, the previous sink is not called again, and
/// is not running on any other thread.
///
///   stigmo::set_log_sink([](stigmo::LogLevel, std::string_view line) { spdlog::info("stigmo: {}", line); });
///
/// The sink gets one line at a time, on the thread that logs it. That may be an engine's thread, so the sink
/// should be quick and should not use engines or their objects. A line goes to stderr instead if the sink
/// throws, if the sink itself caused the line, or if the sink stays busy with another line for a second.
void set_log_sink(LogSink sink);

}  // namespace stigmo

// The private logger. It writes to stderr at the level that STIGMO_LOG names: warnings and up by default.
#pragma once

#include <string_view>

namespace stigmo::detail {

enum class LogLevel { debug, info, warning };

bool is_logged(LogLevel level) noexcept;
void log(LogLevel level, std::string_view message) noexcept;

/// Drops what this thread logs from now on, or stops doing so. For a rank that would repeat rank 0.
void mute_log(bool is_muted) noexcept;

}  // namespace stigmo::detail

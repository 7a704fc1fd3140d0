// The private logger. It writes to stderr at the level that STIGMO_LOG names: warnings and up by default.
#pragma once

#include <string_view>

namespace stigmo::detail {

enum class LogLevel { debug, info, warning };

bool is_logged(LogLevel level) noexcept;
void log(LogLevel level, std::string_view message) noexcept;

}  // namespace stigmo::detail

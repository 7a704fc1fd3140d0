// The private logger. It writes to the sink, or else to stderr, at the level that STIGMO_LOG names.
#pragma once

#include <stigmo/engine/log.hpp>

namespace stigmo::detail {

using stigmo::LogLevel;

bool is_logged(LogLevel level) noexcept;
void log(LogLevel level, std::string_view message) noexcept;

/// Drops what this thread logs from now on, or stops doing so. For a rank that would repeat rank 0.
void mute_log(bool is_muted) noexcept;

}  // namespace stigmo::detail

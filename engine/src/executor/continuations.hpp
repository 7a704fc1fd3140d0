#pragma once

#include <chrono>

namespace stigmo::detail {

/// Waits until the continuation thread has made the calls that are due now. On that thread, and on an
/// engine's, it returns at once.
void finish_continuations(std::chrono::seconds limit = std::chrono::years{1}) noexcept;

}  // namespace stigmo::detail

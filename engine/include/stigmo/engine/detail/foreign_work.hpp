#pragma once

#include <stigmo/engine/engine.hpp>

namespace stigmo::detail {

/// Makes work queued from now on, frees included, wait for all that any library has put on the engine's GPU.
/// Use it for memory that was lent to unknown streams. Never blocks, and does nothing on a stopped engine.
void order_after_foreign_work(Engine& engine) noexcept;

}  // namespace stigmo::detail

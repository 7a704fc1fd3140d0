#pragma once

#include <stigmo/engine/engine.hpp>

namespace stigmo::detail {

/// Makes what is queued from now on, frees included, wait for all that any library has put on the engine's
/// GPU. It is for memory that was lent to unknown streams. Never blocks, and does nothing once stopped.
void outwait_foreign_work(Engine& engine) noexcept;

}  // namespace stigmo::detail

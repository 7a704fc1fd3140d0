// Finding an engine that can take an object, and moving objects off an engine that retires.
#pragma once

#include <stigmo/scheduler/registry.hpp>

namespace stigmo::detail {

/// Calls `give` with the engine that `placement` chooses. It passes over an engine that is retired, failed or
/// full, for as long as the placement offers another. If none is left, it throws the first engine's error.
void place_with_failover(Registry& registry, uint64 id, const Arrival& arrival, const Placement& placement,
                         const std::function<void(Engine&)>& give);

/// The objects that move together: those of one group on one engine.
std::vector<std::vector<std::shared_ptr<Slot>>> groups_of(const std::vector<std::shared_ptr<Slot>>& slots);
/// Moves all of a group, or else puts back what has moved and throws.
void move_group(std::span<const std::shared_ptr<Slot>> group, Engine& target);

/// Does the work of Registry::retire.
void evacuate(Registry& registry, Engine& engine, const Placement& placement);

}  // namespace stigmo::detail

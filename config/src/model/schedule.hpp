#pragma once

#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// The change for one of an event's paints, which draws from the random stream `stream`.
Change change_of(const std::string& field, const Paint& paint, uint64 seed, uint64 stream);
/// The change to the walls that an edit leaves. `removal_from_walls` must follow it.
Change change_of(std::shared_ptr<const WallEdit> edit, MapSize size);

/// Gives a world the events of its model; see `set_events`.
void schedule_events(const World& world, const ModelDescription& model);

}  // namespace stigmo::detail

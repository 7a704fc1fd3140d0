#pragma once

#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// Gives a new world the events of its model.
void schedule_events(const World& world, const ModelDescription& model);

}  // namespace stigmo::detail

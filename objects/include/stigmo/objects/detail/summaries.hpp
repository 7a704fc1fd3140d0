#pragma once

#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// Returns `summary().get()` for each of several unsplit worlds on one engine, with two launches and one wait
/// in all. Throws if any of the worlds has failed.
std::vector<WorldSummary> summarize_together(std::span<const World> worlds);

}  // namespace stigmo::detail

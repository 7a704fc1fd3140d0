#pragma once

#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// What `summary().get()` gives for each of some whole worlds on one engine, for the price of two launches
/// and one wait. Throws if any of them has failed.
std::vector<WorldSummary> summarize_together(std::span<const World> worlds);

}  // namespace stigmo::detail

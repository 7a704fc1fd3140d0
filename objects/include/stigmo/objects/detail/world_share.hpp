// For code that writes and reads a world on many ranks, none of which can hold all of it. Every rank makes
// the same calls. For a world in one process, that process's share is the whole.
#pragma once

#include <stigmo/kernels/detail/field/lattice.hpp>
#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// Null unless the world is split over ranks.
Network* network_of(const World& world);
/// Those of this process's strips.
Rows rows_here(const World& world);

/// What it was made with.
WorldOptions options_of(const World& world);

/// As World::snapshot and restore, with only those rows of the fields, and the agents that stand in them.
/// This one is for checkpoints, so it throws the error of a world that has failed.
Future<WorldSnapshot> snapshot_here(const World& world);
/// If the snapshot of any rank does not fit, this throws on all.
Future<void> restore_here(const World& world, WorldSnapshot snapshot);

/// Bands of whole rows, of about 1 MiB each, in which fields pass through the host.
std::vector<Rectangle> row_bands(int64 width, Rows rows);

/// A Source whose cells are rectangles within the world, which may overlap.
struct ShapedSource {
  std::vector<Rectangle> shape;
  float value = 0;
  bool holds = false;
};
void add_source(const World& world, const std::string& field, const ShapedSource& source);

// On ranks other than 0, what these two give `take` is empty.

/// Calls `take` with each band of a field, from the top. Walls are NaN in it.
void for_each_band(const World& world, const std::string& field,
                   const std::function<void(std::span<float>)>& take);
/// Calls `take` with all of a population in order of ID, about one rank's share at a time, and at least once.
void for_each_batch_of_agents(const World& world, const std::string& population,
                              const std::function<void(const AgentTable&)>& take);

}  // namespace stigmo::detail

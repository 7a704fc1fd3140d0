// Reading and writing a world that is split over ranks, none of which can hold all of it. Every rank makes
// the same calls. A process's share is the rows of its strips, which in a single process is the whole world.
// In a volume, rows count through the layers; see layers.hpp.
#pragma once

#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/objects/detail/stored_map.hpp>
#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

struct FieldShape;

/// Null unless the world is split over ranks.
Network* network_of(const World& world);
FieldShape shape_of(const World& world);
/// The rows of this process's strips, once the queued work is done.
Rows rows_here(const World& world);
/// The same for a world that has not run yet, with no wait.
Rows first_rows_here(const World& world);

/// The options with which the world was created, with its present walls, and with the size and the edges that
/// its table may have given.
WorldOptions options_of(const World& world);

/// The present walls, or null.
std::shared_ptr<const StoredMap> wall_map_of(const World& world);

/// Waits for the queued work, and returns the steps that the world has taken.
int64 steps_of(const World& world);

/// As World::snapshot, but only for `rows_here` and the agents in those rows. Checkpoints use it, so it
/// throws the error of a world that has failed.
Future<WorldSnapshot> snapshot_here(const World& world);
/// As World::restore, for such a snapshot. If any rank's snapshot does not fit, this throws on all ranks.
Future<void> restore_here(const World& world, WorldSnapshot snapshot);

/// Cuts `rows` into bands of whole rows, of about 1 MiB each. Fields pass through the host a band at a time.
std::vector<Rectangle> row_bands(int64 width, Rows rows);

/// As World::add_field. A map that is not null takes the place of a physical field's diffusivity.
void add_field(const World& owner, const std::string& name, const FieldOptions& options,
               std::shared_ptr<const StoredMap> diffusivities);
/// Throws what that would throw for the physics of the field.
void check_field(const WorldOptions& world, const std::string& name, const FieldOptions& options,
                 std::shared_ptr<const StoredMap> diffusivities);

/// As World::read_agents, for a world that has not been made yet.
AgentTable read_agents(const std::filesystem::path& path, const Rule& rule, const WorldOptions& world);
/// How many agents the options make.
inline int64 count_of(const SpawnOptions& options) {
  return options.agents.x.empty() ? options.count : std::ssize(options.agents.x);
}
/// The `room` of a population that has no given one, and gets `count` agents.
int64 default_room(const Rule& rule, int64 count);

/// A Source whose cells are rectangles within the world, which may overlap.
struct ShapedSource {
  std::vector<Rectangle> shape;
  float value = 0;
  bool holds = false;
};
void add_source(const World& world, const std::string& field, const ShapedSource& source);

// The next two functions gather data on rank 0. On other ranks they call `take` with empty data.

/// Calls `take` with each band of a field, from the top.
void for_each_band(const World& world, const std::string& field,
                   const std::function<void(std::span<float>)>& take);
/// Calls `take` with all of a population in order of ID, about one rank's share at a time, and at least once.
void for_each_batch_of_agents(const World& world, const std::string& population,
                              const std::function<void(const AgentTable&)>& take);

}  // namespace stigmo::detail

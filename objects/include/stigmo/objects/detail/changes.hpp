// Changes to a world between two steps, which a caller makes at once or a model schedules as events.
#pragma once

#include <stigmo/objects/detail/readout.hpp>
#include <stigmo/objects/detail/world_share.hpp>

namespace stigmo::detail {

class Device;
struct WorldPlan;

/// Each of the two functions may be empty. Both throw InputError before they have changed anything.
struct Change {
  /// Names the piece of the set-up that the change replaces, whatever that piece was. It is empty for a
  /// change of the state, which a checkpoint holds.
  std::string subject{};
  std::function<void(WorldPlan&)> edit_plan{};
  /// Runs in a task on each strip, with the strip's version of the edited plan.
  std::function<void(Device&, WorldState&, const WorldPlan&)> work{};
};

struct WorldEvent {
  /// The event happens once so many steps have been taken. Events at −1 do not happen. They hold the first
  /// value of each subject, for a world that is restored to an earlier step.
  int64 at = 0;
  std::string title;  ///< for errors
  std::vector<Change> changes;
};

/// Gives a world its events, in the order in which they happen, and queues those that are due. If the world
/// had events, the list must start with those that have happened, and no run may be queued. Throws InputError
/// if a rule refuses the parameters that an event will give it.
void set_events(const World& world, std::shared_ptr<const std::vector<WorldEvent>> events);

/// Makes changes after the work that is queued.
void make_changes(const std::shared_ptr<WorldState>& world, const std::vector<Change>& changes);

/// A number or a flag of the set-up that may change between two steps.
struct Tunable {
  std::string owner;  ///< such as "fields.trail" or "agents.ants"
  std::string name;   ///< such as "diffusion", "wind.0" or "memory[2]"
  MemberType type = MemberType::real;
  double value = 0;
  std::function<Change(double)> change_to{};
};
/// Waits for the queued work.
std::vector<Tunable> tunables_of(const World& world);

// Changes of the set-up.

Change new_parameters(const std::string& rule, const Parameters& parameters);
Change new_diffusion(const std::string& field, float diffusion);
Change new_evaporation(const std::string& field, float evaporation);
/// The arguments are those of `add_field`.
Change new_physics(const std::string& field, const FieldOptions& options,
                   const std::shared_ptr<const StoredMap>& diffusivities);
Change new_sources(const std::string& field, const std::vector<ShapedSource>& sources);
/// `make_walls` is called when the change is made, and returns null for no walls. Cells in new walls are
/// emptied, but `removal_from_walls` must follow.
Change new_walls(std::function<std::shared_ptr<const StoredMap>()> make_walls);
inline constexpr const char* walls_subject = "walls";

// Changes of the state.

/// Calls `paint(band, values)` for bands of whole rows that together cover `rows`.
Change painting(const std::string& field, Rows rows, std::function<void(Rectangle, std::span<float>)> paint);
Change addition(const std::string& population, const SpawnOptions& options);
Change removal_from_walls();

struct Removal {
  AgentChoice choice{};
  std::vector<Rectangle> shape{};  ///< in the rows of the lattice
  float chance = 1;
  std::optional<int64> count{};  ///< the most to remove, picked at random
  uint64 random_key = 0;
};
Change removal(const std::string& population, const Removal& which);

}  // namespace stigmo::detail

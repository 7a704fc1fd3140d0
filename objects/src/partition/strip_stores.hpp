#pragma once

#include "partition/migration.hpp"
#include "partition/strip_sums.hpp"

namespace stigmo::detail {

/// Gives a strip's agents, ghosts and children storage that follows their number. For tasks, of every strip
/// alike.
class Housing {
 public:
  Housing(Executor& executor, Member member, WorldPlan& plan)
      : executor_{executor}, member_{std::move(member)}, plan_{plan} {}

  /// The agents of `all` that stand in this strip.
  AgentTable own_part(const AgentTable& all) const;
  /// Replaces the agents of a population by those.
  void load(Device& device, std::size_t population, const WorldSnapshot::Population& all);
  /// Replaces them by copies of these, in storage with so many slots.
  void rehouse(Device& device, std::size_t population, const Crowd& crowd, int64 room);

  /// Makes new storage for ghosts, and enlarges what could not take a few steps' arrivals and births.
  void make_room(Device& device, const Migration& migration);
  /// By population: the slots that must be free for children before each step.
  std::span<const int64> birth_room() const { return birth_room_; }

  /// AgentStore::admit_children, with the IDs and the room of the whole population.
  void admit_children(Device& device, Tick tick, std::size_t population, StripSums& sums) const;
  /// Whether any strip has had more births in a step than its storage holds, since the last call. All steps
  /// from that one on are wrong. The next `make_room` provides for such a brood.
  bool has_lost_children(Device& device);

 private:
  std::shared_ptr<AgentStore> new_store(Device& device, std::size_t population,
                                        const WorldSnapshot::Population& agents, int64 room) const;

  Executor& executor_;
  Member member_;
  WorldPlan& plan_;

  // By population.
  std::array<int64, most_populations> birth_room_{};
  std::array<int64, most_populations> largest_lost_brood_{};
  std::array<bool, most_populations> was_enlarged_{};  ///< since it was loaded
  ZeroedBlock lost_broods_;
};

}  // namespace stigmo::detail

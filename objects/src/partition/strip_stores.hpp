#pragma once

#include "partition/migration.hpp"
#include "partition/strip_sums.hpp"

namespace stigmo::detail {

/// Gives a strip's agents, ghosts and children storage that follows their number. For tasks, of every strip
/// alike.
class StripStores {
 public:
  StripStores(Executor& executor, EngineRank engine_rank, WorldPlan& plan)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, plan_{plan} {}

  /// The agents of `all` that stand in this strip.
  AgentTable own_part(const AgentTable& all) const;
  /// Replaces the agents of a population by those.
  void load(Device& device, std::size_t population, const WorldSnapshot::Population& all);
  /// Replaces them by copies of these, in storage with so many slots.
  void reallocate(Device& device, std::size_t population, const AgentView& view, int64 capacity);

  /// Makes new storage for ghosts, and enlarges what could not take a few steps' arrivals and births.
  void reserve(Device& device, const Migration& migration);
  /// By population: the slots that must be free for children before each step.
  std::span<const int64> birth_capacity() const { return birth_capacity_; }

  /// AgentStore::admit_children, with the IDs and the room of the whole population.
  void admit_children(Device& device, Tick tick, std::size_t population, StripSums& sums) const;
  /// Whether any strip has had more births in a step than its storage holds, since the last call. All steps
  /// from that one on are wrong. The next `reserve` provides for such a brood.
  bool has_lost_children(Device& device);

 private:
  std::shared_ptr<AgentStore> new_store(Device& device, std::size_t population,
                                        const WorldSnapshot::Population& agents, int64 capacity) const;

  Executor& executor_;
  EngineRank engine_rank_;
  WorldPlan& plan_;

  // By population.
  std::array<int64, max_populations> birth_capacity_{};
  std::array<int64, max_populations> max_lost_births_{};
  std::array<bool, max_populations> was_enlarged_{};  ///< since it was loaded
  ZeroedAllocation lost_births_;
};

}  // namespace stigmo::detail

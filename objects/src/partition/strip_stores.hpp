#pragma once

#include "partition/migration.hpp"
#include "partition/strip_sums.hpp"

namespace stigmo::detail {

/// Resizes the storage of a strip's agents, ghosts and newborns as their numbers change. Only tasks may call
/// this class, and every strip makes the same calls.
class StripStores {
 public:
  StripStores(Executor& executor, EngineRank engine_rank, WorldPlan& plan)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, plan_{plan} {}

  /// The agents of `all` that stand in this strip.
  AgentTable own_part(const AgentTable& all) const;
  /// Replaces the agents of a population with `own_part(all.agents)`.
  void load(Device& device, std::size_t population, const WorldSnapshot::Population& all);
  /// Replaces the agents of a population with a copy of `view`, in new storage of `capacity` slots.
  void reallocate(Device& device, std::size_t population, const AgentView& view, int64 capacity);

  /// Hands each agent to the strip that owns its row, however far away that is.
  void hand_over(Device& device, std::size_t population);

  /// Allocates new storage for ghosts, and grows any store too small for a few steps' arrivals and births.
  void reserve(Device& device, const Migration& migration);
  /// By population: the slots that must be free before each step, for children and for the ghosts of a cell
  /// list.
  std::span<const int64> spare_slots() const { return spare_slots_; }

  /// As AgentStore::admit_children, but IDs and the limit `room` apply to the population over all strips.
  void admit_children(Device& device, Tick tick, std::size_t population, StripSums& sums) const;
  /// Whether, since the last call, any strip has had more births in a step than its storage holds. If so,
  /// that step and all later ones are wrong. The next `reserve` makes space for that many births.
  bool has_lost_children(Device& device);

 private:
  std::shared_ptr<AgentStore> new_store(Device& device, std::size_t population,
                                        const WorldSnapshot::Population& agents, int64 capacity) const;

  Executor& executor_;
  EngineRank engine_rank_;
  WorldPlan& plan_;

  // By population.
  std::array<int64, max_populations> spare_slots_{};
  std::array<int64, max_populations> max_lost_births_{};
  std::array<bool, max_populations> was_enlarged_{};  ///< since the population was loaded
  ZeroedAllocation lost_births_;
};

}  // namespace stigmo::detail

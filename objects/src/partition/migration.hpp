#pragma once

#include <stigmo/kernels/detail/stages/strip_kernels.hpp>

#include "plan/plan.hpp"

namespace stigmo::detail {

/// In rows beyond either end of a strip.
struct Depths {
  int32 stride;  ///< that an agent may cover in a step
  int32 ghosts;
  int32 halo;
};

/// After each step a strip sends its neighbors a letter with the agents near its ends. Each keeps those that
/// have crossed over to it, and takes others as ghosts. For tasks, of every strip alike.
class Migration {
 public:
  Migration(Executor& executor, EngineRank engine_rank, const WorldPlan& plan)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, plan_{plan} {}

  /// Sizes the letters for the agents as they stand.
  void arrange(Device& device, Depths depths);
  // In one step.
  int64 max_arrivals(std::size_t population) const { return neighbors_ * buffer_capacity_[population]; }
  int64 max_ghosts(std::size_t population) const { return (neighbors_ + 1) * buffer_capacity_[population]; }

  /// Also tells all strips whether this one has room for its arrivals, and for each population's `births`.
  void send(Device& device, std::span<const int64> births);
  /// If a strip lacks room, this halts the clock of every strip instead. Between steps there is no `tick`.
  void receive(Device& device, std::optional<Tick> tick);

 private:
  /// In words. One past the last population, it is the size of all.
  int64 buffer_start(std::size_t population) const;
  MigrationBuffer buffer(std::size_t population, std::byte* box) const;
  void pack(Device& device, std::size_t population, const MigrationBuffer& buffer) const;

  Executor& executor_;
  EngineRank engine_rank_;
  const WorldPlan& plan_;
  Strips strips_{};
  Depths depths_{};

  int64 neighbors_ = 0;
  std::vector<int64> buffer_capacity_;  ///< by population, in agents; the same on every strip
  Exchange buffers_{1};  ///< each neighbor gets the same: the counts, then each population's columns
  Exchange full_flags_{2};
};

}  // namespace stigmo::detail

#pragma once

#include <stigmo/kernels/detail/stages/strip_kernels.hpp>

#include "plan/plan.hpp"

namespace stigmo::detail {

/// Distances from either end of a strip, in rows, or in a volume in layers.
struct Depths {
  int32 stride;  ///< the farthest that an agent can move in a step
  int32 ghosts;
  int32 halo;

  bool operator==(const Depths&) const = default;
};

/// Agent migration. After each step a strip packs the agents near its ends into a buffer, and sends the
/// buffer to its neighbors. A receiver keeps the agents that have moved into its rows, and copies nearby ones
/// as ghosts. Only tasks may call this class, and every strip makes the same calls.
class Migration {
 public:
  Migration(Executor& executor, EngineRank engine_rank, const WorldPlan& plan)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, plan_{plan} {}

  /// Sizes the migration buffers for the agents' current positions.
  void arrange(Device& device, Depths depths);
  // Upper bounds for one step.
  int64 max_arrivals(std::size_t population) const { return neighbors_ * buffer_capacity_[population]; }
  int64 max_ghosts(std::size_t population) const { return (neighbors_ + 1) * buffer_capacity_[population]; }

  /// Also tells all strips whether this strip has capacity for its arrivals and each population's
  /// `spare_slots`.
  void send(Device& device, std::span<const int64> spare_slots);
  /// If any strip lacks capacity, this halts every strip's clock instead. Between steps there is no `tick`.
  void receive(Device& device, std::optional<Tick> tick);

 private:
  /// A population's offset in the buffer, in words. One past the last population gives the buffer's size.
  int64 buffer_start(std::size_t population) const;
  MigrationBuffer buffer(std::size_t population, std::byte* box) const;
  void pack(Device& device, std::size_t population, const MigrationBuffer& buffer) const;

  Executor& executor_;
  EngineRank engine_rank_;
  const WorldPlan& plan_;
  Depths depths_{};

  int64 neighbors_ = 0;
  std::vector<int64> buffer_capacity_;  ///< by population, in agents; the same on every strip
  Exchange buffers_{1};  ///< every neighbor gets the same bytes: the counts, then each population's columns
  Exchange full_flags_{2};
};

}  // namespace stigmo::detail

#pragma once

#include <stigmo/kernels/detail/stages/strip_kernels.hpp>
#include <stigmo/objects/detail/topics.hpp>

#include "plan/plan.hpp"

namespace stigmo::detail {

/// Distances from either end of a strip, in rows, or in a volume in layers.
struct Depths {
  int32 stride;  ///< the farthest that an agent can move in a step
  int32 ghosts;
  int32 halo;

  bool operator==(const Depths&) const = default;
};

/// For a kernel that takes each agent's place from one counter. Several threads of a CPU would only wait for
/// each other's cache lines.
template <class Function>
Kernel<Function> serial_on_cpu(Kernel<Function> kernel) {
  kernel.program.plan_cpu = [](const void* /*arguments*/, int32 /*threads*/) { return int64{1}; };
  return kernel;
}

/// Agent migration. After each step a strip sends each neighbor the agents that stand in or near that
/// neighbor's rows. The neighbor keeps the agents that have moved into its rows, and holds the others as
/// ghosts. Only tasks may call this class, and every strip makes the same calls.
class Migration {
 public:
  Migration(Executor& executor, EngineRank engine_rank, const WorldPlan& plan)
      : executor_{executor}, engine_rank_{std::move(engine_rank)}, plan_{plan} {}

  /// Sizes the migration buffers for the agents' current positions.
  void arrange(Device& device, Depths depths);
  // Upper bounds for one step.
  int64 max_arrivals(std::size_t population) const { return neighbors() * buffer_capacity_[population]; }
  int64 max_ghosts(std::size_t population) const { return (neighbors() + 1) * buffer_capacity_[population]; }

  /// Also tells all strips whether this strip has capacity for its arrivals and each population's
  /// `spare_slots`.
  void send(Device& device, std::span<const int64> spare_slots);
  /// If any strip lacks capacity, this halts every strip's clock instead. Between steps there is no `tick`.
  void receive(Device& device, std::optional<Tick> tick);

 private:
  int64 neighbors() const { return std::ssize(wanted_rows_); }
  /// Lays the buffers out for these capacities, and allocates all but the exchange's own memory.
  void lay_out(std::vector<int64> capacities);
  /// The buffers in an outbox or an inbox.
  MigrationBuffers buffers_in(std::byte* box, std::size_t population) const;
  uint32* departures(std::size_t population) const;
  Packing packing(std::size_t population, std::byte* box) const;
  void pack(Device& device, std::size_t population, std::byte* box) const;

  Executor& executor_;
  EngineRank engine_rank_;
  const WorldPlan& plan_;
  Depths depths_{};

  std::vector<int64> buffer_capacity_;  ///< by population, in agents; the same on every strip
  /// In a box, a neighbor's buffers follow each other. This has the word at which each population's begins,
  /// and then the one at which the next neighbor's do.
  std::vector<int64> buffer_starts_;
  std::vector<Rows> wanted_rows_;  ///< by neighbor, as in Packing
  Allocation wanted_rows_on_device_;
  Allocation departures_;  ///< as in Packing, each population's where its buffer would begin
  Exchange buffers_{migrants_topic};
  Exchange full_flags_{full_flags_topic};
};

}  // namespace stigmo::detail

// Cutting tables of agents apart, and putting those of strips together.
#pragma once

#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/objects/world_options.hpp>

namespace stigmo::detail {

/// Adds as counters do, wrapping around on overflow.
inline int64 wrapping_sum(int64 a, int64 b) { return static_cast<int64>(static_cast<uint64>(a) + b); }

/// The cell of an agent that lies within the world, in the world's lattice.
inline Cell place_of(const AgentTable& agents, std::size_t row, Layers layers) {
  return layers.place_of({static_cast<int32>(agents.x[row]), static_cast<int32>(agents.y[row]),
                          layers.is_volume() ? static_cast<int32>(agents.z[row]) : 0});
}
/// For messages: "(1.5, 2)", or in a volume "(1.5, 2, 3)".
std::string position_text(const AgentTable& agents, std::size_t row);

/// The given rows, in that order. A column of one value that stands for all stays so.
AgentTable pick_agents(const AgentTable& all, const std::vector<std::size_t>& rows);
AgentTable agents_where(const AgentTable& all, const std::function<bool(std::size_t row)>& is_wanted);

/// Both tables must have the same columns.
void append_agents(AgentTable& agents, const AgentTable& more);

/// Inside a task: gives the audience the strips' agents in order of ID, and the counters of the whole
/// population.
WorldSnapshot::Population gather_agents(const EngineRank& engine_rank, WorldSnapshot::Population own,
                                        EngineRank::Recipients recipients = EngineRank::Recipients::leaders);

}  // namespace stigmo::detail

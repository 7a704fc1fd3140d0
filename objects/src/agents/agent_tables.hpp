// Cutting tables of agents apart, and putting those of strips together.
#pragma once

#include <bit>
#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/kernels/detail/field/layers.hpp>
#include <stigmo/objects/world_options.hpp>

namespace stigmo::detail {

/// The cell of an agent that lies within the world, in the world's lattice.
inline Cell place_of(const AgentTable& agents, std::size_t row, Layers layers) {
  return layers.place_of({static_cast<int32>(agents.x[row]), static_cast<int32>(agents.y[row]),
                          layers.is_volume() ? static_cast<int32>(agents.z[row]) : 0});
}
/// For messages: "(1.5, 2)", or in a volume "(1.5, 2, 3)".
std::string position_text(const AgentTable& agents, std::size_t row);

/// The given rows, in that order. A column of one value that stands for all stays so.
AgentTable pick_agents(const AgentTable& all, const std::vector<uint32>& rows);
AgentTable agents_where(const AgentTable& all, const std::function<bool(std::size_t row)>& is_wanted);

/// The indices of distinct IDs, in the order of those IDs.
std::vector<uint32> order_of_ids(std::span<const uint64> ids);

/// In a column of agents that are being spawned, marks an agent that keeps the value which its rule gives it.
/// It is a NaN that no arithmetic makes.
inline constexpr uint64 missing_value_bits = 0x7FF8'0000'4D15'5146;
inline double missing_value() { return std::bit_cast<double>(missing_value_bits); }
inline bool is_missing(double value) { return std::bit_cast<uint64>(value) == missing_value_bits; }

/// Both tables must have the same columns.
void append_agents(AgentTable& agents, const AgentTable& more);

/// Inside a task: replaces a strip's shares of the counters with their sums over all strips.
void sum_counters(const EngineRank& engine_rank, std::vector<CounterValue>& counters);
/// Inside a task: gives the recipients the strips' agents in order of ID, and the counters of the whole
/// population.
WorldSnapshot::Population gather_agents(const EngineRank& engine_rank, WorldSnapshot::Population own,
                                        EngineRank::Recipients recipients = EngineRank::Recipients::leaders);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/objects/detail/field.hpp>
#include <stigmo/objects/world_options.hpp>

#include "rules/members.hpp"

namespace stigmo::detail {

struct StateMasks;

/// The columns that fine positions add to every population, by axis.
inline constexpr const char* remainder_names[] = {"x_remainder", "y_remainder", "z_remainder"};
/// A remainder is at most half the spacing of float32 positions, or one whole spacing at a cell's far edge.
inline constexpr float max_remainder = 0.125F;

/// Memory that starts as zeros, once a task has called `clear`.
class ZeroedAllocation : public Allocation {
 public:
  ZeroedAllocation() = default;
  ZeroedAllocation(Executor& executor, uint64 bytes, const std::string& purpose)
      : Allocation{executor, bytes, purpose}, bytes_{bytes} {}

  void clear(Device& device) const {
    if (bytes_ != 0) device.clear(as<void>(), bytes_);
  }

 private:
  uint64 bytes_ = 0;
};

/// A population on its engine. Between steps its whole state is its current columns and its counts.
/// Only tasks may call the functions that take a Device, and the three that give device pointers.
class AgentStore {
 public:
  /// Allocates storage for `capacity` agents of `rule` that live in these rows of a grid.
  AgentStore(Executor& executor, std::string name, const Rule& rule, int64 capacity, const FieldShape& shape,
             Rows rows, bool has_fine_positions);

  int64 capacity() const { return capacity_; }
  SlotRange all_slots() const { return {0, static_cast<uint32>(round_up(capacity_, rule_block_threads))}; }
  /// The rule's state, and then any rates of exchange and any remainders.
  const std::vector<PlacedMember>& members() const { return members_; }

  /// Replaces all agents. Columns that the table lacks get the rule's defaults. The table has been checked.
  void load(Device& device, const WorldSnapshot::Population& population);
  /// Overwrites state columns, of agents that are still in the order in which they were loaded.
  void overwrite(Device& device, const std::vector<AgentColumn>& given);
  WorldSnapshot::Population save(Device& device) const;
  /// Host copies of every column's slots in use, in `words`.
  AgentColumns read_slots(Device& device, std::vector<uint32>& words) const;
  /// Fills an empty store with such slots, none of which is vacant.
  void write_slots(Device& device, const AgentColumns& host) const;
  /// A table of the agent with this ID, or an empty one.
  AgentTable find(Device& device, uint64 id) const;
  /// Summarizes the whole population, with the stores of all other strips.
  PopulationSummary summarize(Device& device, const EngineRank& engine_rank) const;
  // The parts of `summarize`, for summarizing many stores in one launch.
  StateMasks state_masks() const;
  int64 digest_threads() const { return divide_up(capacity_ + 1, 64); }
  PopulationSummary summary_of(const PopulationCounts& counts, uint64 digest) const;

  /// Before a round of `steps`: sorts the agents by place, if they have had time to stray. Returns whether it
  /// did.
  bool sort_spatially(Device& device, int64 steps);
  /// Slots whose agents stay at least `depth` rows or layers from both ends of the store's rows for this
  /// whole round, if they move at most `stride` a step. The range holds whole blocks of a rule's kernel, and
  /// may be empty. The first call after a sort waits for the device.
  SlotRange interior_slots(Device& device, int32 depth, int32 stride);
  /// Makes `interior_slots` return no slots until the next sort.
  void forget_sort() { knows_sort_ = false; }
  /// Gives this step's children their IDs and slots.
  void admit_children(Device& device, Tick tick, int32 population) const;

  /// The stride and the number of the columns, with no memory.
  AgentColumns layout() const;
  /// The words of the rule's own struct.
  int32 state_words() const { return state_words_; }
  AgentColumns columns() const { return columns_in(columns_); }
  PopulationCounts* counts() const { return &totals_.as<Totals>()->counts; }
  BirthBuffer birth_buffer() const;

 private:
  struct Totals {
    PopulationCounts counts;
    uint64 digest;
  };

  AgentColumns columns_in(const Allocation& memory) const;
  std::vector<CounterValue> counters_of(const PopulationCounts& counts) const;
  AgentTable table_of(const AgentColumns& host, const std::vector<uint32>& slots) const;
  void write_columns(Device& device, const AgentColumns& host) const;
  void fill_state(const AgentColumns& host, const std::vector<AgentColumn>& given) const;

  std::string name_;
  std::vector<PlacedMember> members_;
  std::vector<std::string> counters_;
  std::vector<uint32> default_state_;
  int32 state_words_;
  int64 capacity_;
  int32 width_;
  int32 height_;
  int32 layer_height_;
  uint8 z_column_ = 0;
  Rows rows_;
  bool gives_birth_;
  bool has_wide_ids_ = true;
  int64 unsorted_steps_ = 0;
  bool knows_sort_ = false;          ///< the bins tell where agents were at the last sort
  std::vector<uint32> band_starts_;  ///< of those bins, once they have been read

  Allocation totals_;
  Allocation columns_;
  Allocation spare_columns_;  ///< children during a step, and the target of a sort between steps
  ZeroedAllocation bins_;     ///< none where sorting would not pay
  Allocation band_starts_on_device_;
  Allocation births_;
  /// The vacant slots. A sort leaves none, so it uses this for each agent's place in its bin.
  Allocation slot_list_;
  ZeroedAllocation birth_rows_;
  ZeroedAllocation buckets_;  ///< the heads of the birth buffer, then its counts
};

}  // namespace stigmo::detail

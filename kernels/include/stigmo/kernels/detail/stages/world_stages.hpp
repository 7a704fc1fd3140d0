// The stages of a world's step that run no rule, other than those of takes and births. Each is a function of
// an index. A launch gives every index a thread, and a block that runs a resident world loops over the
// indices.
#pragma once

#include <stigmo/kernels/detail/field/exact_sum.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/deposits.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

// Deposits.

struct alignas(16) PatchWords {
  uint32 words[patch_side];

  bool is_empty() const { return (words[0] | words[1] | words[2] | words[3]) == 0; }
};

/// By patch: adds this step's deposits to the field, and prepares the accumulator of the next step. If
/// diffusion will read the tallies, patches without remainders are left to it, and move a byte a cell here.
inline void add_deposits(int64 patch, Tick tick, const DepositAccumulator& accumulator,
                         const DepositAccumulator& next, float* values, int64 pitch,
                         bool diffusion_reads_tallies) {
  const bool is_marked = accumulator.marks[patch] != 0;
  if (tick.is_halted()) return;
  reinterpret_cast<PatchWords*>(next.tallies)[patch] = {};
  if (patch == 0) *next.note = accumulator.note->next();
  if (!is_marked &&
      (diffusion_reads_tallies || reinterpret_cast<const PatchWords*>(accumulator.tallies)[patch].is_empty()))
    return;
  const int64 along = patch * patch_side;  // as if all rows of patches were one
  flush_patch(accumulator, patch, values + along + along / pitch * pitch * (patch_side - 1), pitch);
}

/// Over groups of four cells: empties a transient field.
inline void empty_field(int64 group, Tick tick, float* values) {
  if (!tick.is_halted()) reinterpret_cast<PatchWords*>(values)[group] = {};
}

// Claims.

/// Over the slots: marks the cells in which agents begin the step.
inline void mark_occupied(int64 thread, int64 threads, Tick tick, const AgentColumns& agents,
                          const PopulationCounts* counts, const Lattice& lattice, uint8* occupied) {
  if (tick.is_halted()) return;
  // A GPU loads several agents before it waits for one.
  constexpr int32 at_once = STIGMO_ON_GPU ? 4 : 1;
  const uint32 slots = counts->slots;
  const int64 items = divide_up(slots, at_once);
  Thread{thread, threads}.for_each(items, [&](int64 item) {
    bool is_vacant[at_once];
    Cell cells[at_once]{};
    for (int32 k = 0; k < at_once; ++k) {
      const uint32 slot = min(static_cast<uint32>(item + k * items), slots - 1);
      is_vacant[k] = agents.is_vacant(slot);
      if (STIGMO_ON_GPU || !is_vacant[k]) cells[k] = agents.cell(slot);
    }
    for (int32 k = 0; k < at_once; ++k) {
      if (is_vacant[k]) continue;
      const auto [x, y] = cells[k];
      const uint64 word = tally_word(static_cast<uint32>(lattice.pitch), x, lattice.row_in_memory(y));
      store_racing(occupied[tally_index(word, x)], Bids::stamp_of(tick));
    }
  });
}

// Sorting by place, so that agents that run together touch the same cache lines.

/// Bins of 16 × 16 cells, numbered down the columns of bands 64 rows high. So any stretch of a few bins is
/// nearly square, and long stretches sweep the grid from the top.
struct Bins {
  static constexpr int32 band_rows = 64;

  CountTree counts;
  int32 columns;
  Rows rows;  ///< the last of which stands for all others

  static constexpr Bins over(int32 width, Rows rows, uint32* entries) {
    const int32 columns = (width + 15) / 16;
    return {{entries, bands_in(rows) * columns * 4}, columns, rows};
  }
  static constexpr int64 bands_in(Rows rows) { return divide_up(rows.count, band_rows); }
  constexpr uint32 first_of_band(int64 band) const { return static_cast<uint32>(band) * columns * 4; }
  constexpr uint32 of(Cell cell) const {
    const uint32 y = min<uint32>(cell.y - rows.first, rows.count - 1);
    return first_of_band(y / band_rows) + (cell.x >> 4) * 4 + (y >> 4 & 3);
  }
};

inline void sum_counts(int64 group, const CountTree& level) { level.sum_group(group); }

/// By slot: notes the agent's place within its bin.
inline void count_bins(int64 slot, const AgentColumns& agents, const PopulationCounts* counts,
                       const Bins& bins, uint32* places) {
  if (slot >= counts->slots || agents.is_vacant(slot)) return;
  const uint32 bin = bins.of(agents.cell(slot));
  const MatchingLanes matching{bin};
  const uint32 first = matching.earlier() == 0 ? atomic_add(bins.counts.entries[bin], matching.count()) : 0;
  places[slot] = matching.from_first(first) + matching.earlier();
}

/// By slot: moves the agent, 12 bytes and its state each way, and leaves the dead behind.
inline void move_to_bins(int64 slot, const AgentColumns& agents, const PopulationCounts* counts,
                         const Bins& bins, const uint32* places, const AgentColumns& sorted) {
  if (slot >= counts->slots || agents.is_vacant(slot)) return;
  sorted.copy(bins.counts.before(bins.of(agents.cell(slot))) + places[slot], agents, slot);
}

/// By band, after a sort: the slot of its first agent.
inline void find_band_starts(int64 band, const Bins& bins, uint32* starts) {
  starts[band] = bins.counts.before(bins.first_of_band(band));
}

inline void forget_vacancies(int64 /*once*/, PopulationCounts* counts) {
  counts->slots -= counts->vacated;
  counts->vacated = 0;
}

// The clock.

/// The first of these that is given: a field's sum, a measure's value, or a population's counter, which with
/// `counter` below 0 is its size.
struct Quantity {
  const ExactSum* sum;
  const PopulationCounts* counts;
  int32 counter;
  const double* measured;

  double value() const {
    if (sum) return sum->rounded();
    if (measured) return *measured;
    return static_cast<double>(counter < 0 ? counts->living() : counts->counters[counter]);
  }
};

inline void test_stop(int64 /*once*/, Tick tick, const Quantity& quantity, double at_most, double at_least) {
  if (tick.is_halted() || tick.clock->fault != 0) return;
  const double value = quantity.value();
  if (value > at_most && value < at_least) return;
  tick.clock->steps = tick.number() + 1;
  tick.clock->halt(1);
}

inline void end_round(int64 /*once*/, WorldClock* clock, int64 steps) {
  if (clock->fault != 0 && clock->halted != halted_for_replay) clock->halt(1);
  if (clock->halted == 0) clock->steps += steps;
}

inline void set_clock(int64 /*once*/, WorldClock* clock, const WorldClock& time) { *clock = time; }

// Digests.

/// The bits of each word of a rule's state that belong to a member, and not to padding.
struct StateMasks {
  uint32 words[max_words_after_id];
};

/// Thread i of `threads` hashes every threads-th slot.
inline void digest_agents(int64 thread, int64 threads, const AgentColumns& agents,
                          const PopulationCounts* counts, const StateMasks& masks, uint64* digest) {
  uint64 sum = 0;
  for (int64 slot = thread; slot < counts->slots; slot += threads) {
    if (agents.is_vacant(slot)) continue;
    uint64 hash = derive(mix(agents.id(slot)),
                         uint64{agents.at(AgentColumns::y, slot)} << 32 | agents.at(AgentColumns::x, slot));
    for (int32 column = AgentColumns::state; column < agents.count; ++column) {
      hash = derive(hash, agents.at(column, slot) & masks.words[column - AgentColumns::state]);
    }
    sum += hash;
  }
  atomic_add(*digest, sum);
}

}  // namespace stigmo::detail

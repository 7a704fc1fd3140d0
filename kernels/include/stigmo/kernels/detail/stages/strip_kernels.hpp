// The kernels for what the strips of a split world exchange in a step. Each has one thread per index.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

// Agents.

/// The agents that one strip sends to another. Each is a record of the words of its used columns.
struct MigrationBuffer {
  static constexpr int32 count_words = 4;

  /// The first counts all agents that belong in the buffer, which may be more than it holds.
  uint32* words;

  uint32& count() const { return words[0]; }
  /// Where a column's word lies in a record.
  static int32 word_of(const AgentColumns& agents, int32 column) {
    return column - (column > AgentColumns::id_high && !agents.has_wide_ids ? 1 : 0);
  }
  static int32 record_words(const AgentColumns& agents) { return word_of(agents, agents.count); }
  uint32* record(const AgentColumns& agents, uint32 place) const {
    return words + count_words + uint64{place} * record_words(agents);
  }
};

/// One population's buffers, one for each neighboring strip.
struct MigrationBuffers {
  uint32* words;
  int64 words_apart;
  int32 neighbors;
  uint32 capacity;  ///< of each, in agents

  MigrationBuffer operator[](int64 neighbor) const { return {words + neighbor * words_apart}; }
};

/// Where a strip's agents go after a step.
struct Packing {
  MigrationBuffers buffers;
  const Rows* wanted;  ///< by neighbor: its own rows and those of its ghosts
  /// A count, and then the slots of up to `buffers.capacity` agents that have left the strip.
  uint32* departures;
  Rows own_rows;
  Rows core;  ///< the rows of a plane, or layers of a volume, that no neighbor wants
  int32 height;

  /// After packing: the most agents that belong in one buffer, or in the departures.
  uint32 fullest() const {
    uint32 most = departures[0];
    for (int32 neighbor = 0; neighbor < buffers.neighbors; ++neighbor)
      most = max(most, buffers[neighbor].count());
    return most;
  }
};

/// Columns are padded to a multiple of this.
inline constexpr int64 slots_in_scan = 8;

struct AgentView {
  AgentColumns agents;
  PopulationCounts* counts;

  void add(const AgentColumns& source, uint32 slot) const {
    agents.copy(atomic_add(counts->slots, 1), source, slot);
  }
  void add(const uint32* record) const {
    const uint32 slot = atomic_add(counts->slots, 1);
    for (int32 column = 0; column < agents.count; ++column) {
      if (agents.is_used(column)) agents.at(column, slot) = record[MigrationBuffer::word_of(agents, column)];
    }
  }
};

/// By slot: appends a living agent to other storage.
inline void copy_living(int64 slot, const AgentView& from, const AgentView& to) {
  if (!from.agents.is_vacant(slot)) to.add(from.agents, slot);
}
STIGMO_KERNEL(copy_living);

inline void pack_agent(const AgentColumns& agents, uint32 slot, const Packing& packing) {
  const int32 row = agents.cell(slot).y;
  if (!packing.own_rows.contain(row, packing.height)) {
    const uint32 place = atomic_add(packing.departures[0], 1);
    if (place < packing.buffers.capacity) packing.departures[1 + place] = slot;
  }
  for (int32 neighbor = 0; neighbor < packing.buffers.neighbors; ++neighbor) {
    if (!packing.wanted[neighbor].contain(row, packing.height)) continue;
    const MigrationBuffer buffer = packing.buffers[neighbor];
    const uint32 place = atomic_add(buffer.count(), 1);
    if (place >= packing.buffers.capacity) continue;
    uint32* const record = buffer.record(agents, place);
    agents.for_each_column(
        slot, 0, [&](int32 column, uint32 word) { record[MigrationBuffer::word_of(agents, column)] = word; });
  }
}

/// Packs those agents of `slots_in_scan` slots that lie outside the core.
inline void pack_group(int64 group, const AgentView& view, const Packing& packing) {
  const auto& [agents, counts] = view;
  const Rows core = packing.core;
  struct alignas(16) Heights {
    uint32 bits[slots_in_scan];
  };
  const auto first = static_cast<uint32>(group * slots_in_scan);
  const Heights heights = reinterpret_cast<const Heights&>(agents.at(agents.outermost_column(), first));
  uint32 outside = 0;
  for (int32 k = 0; k < slots_in_scan; ++k) {
    const float y = float_of(heights.bits[k]);
    if (y < static_cast<float>(core.first) || y >= static_cast<float>(core.end())) outside |= 1U << k;
  }
  for (uint32 slot = first; outside != 0 && slot < counts->slots; ++slot, outside >>= 1) {
    if ((outside & 1) != 0 && !agents.is_vacant(slot)) pack_agent(agents, slot, packing);
  }
}

/// One thread per group of slots, except for the `interior` slots, which are known to be in the core. For
/// most agents it reads only 4 bytes.
inline void pack_migrants(int64 index, const AgentView& view, SlotRange interior, const Packing& packing) {
  const int64 group = index + (index < interior.first / slots_in_scan ? 0 : interior.count() / slots_in_scan);
  if (group * slots_in_scan < view.counts->slots) pack_group(group, view, packing);
}
STIGMO_KERNEL(pack_migrants);

/// Empties a population's buffers, and then its list of departures.
inline void empty_buffers(int64 neighbor, const Packing& packing) {
  (neighbor < packing.buffers.neighbors ? packing.buffers[neighbor].count() : packing.departures[0]) = 0;
}
STIGMO_KERNEL(empty_buffers);

inline void note_fullest_buffer(int64 /*once*/, const Packing& packing, uint32* agents) {
  *agents = packing.fullest();
}
STIGMO_KERNEL(note_fullest_buffer);

/// A strip is full if any population overflows a migration buffer, or uses more than its `slots`.
inline void check_capacity(int64 /*once*/, const Packing& packing, const PopulationCounts* counts,
                           int64 slots, bool is_first, uint32* is_full) {
  if (is_first) *is_full = 0;
  if (packing.fullest() > packing.buffers.capacity || counts->slots > slots) *is_full = 1;
}
STIGMO_KERNEL(check_capacity);

/// If any strip is full, halts the clock after this step, so that the host can grow the storage.
inline void halt_if_full(int64 /*once*/, Tick tick, const uint32* own, const uint32* others, int32 strips) {
  uint32 is_full = *own;
  for (int32 strip = 0; strip < strips; ++strip) is_full |= others[strip];
  if (is_full == 0 || tick.is_halted()) return;
  if (tick.clock->fault == 0) tick.clock->steps = tick.number() + 1;
  tick.clock->halt(halted_for_capacity);
}
STIGMO_KERNEL(halt_if_full);

struct Unpacking {
  const uint32* departures;  ///< as in Packing
  MigrationBuffers received;
  AgentView own;
  uint32* vacancies;  ///< null without births
  AgentView ghosts;
  Rows own_rows;
  Rows ghost_rows;  ///< includes `own_rows`
  int32 height;
};

/// Takes agent `at.x` from neighbor `at.y`, or past the last neighbor from the strip's own departures. An
/// agent belongs to the strip in whose rows it stands, and is a ghost in the strips nearby. Nothing is
/// unpacked if `halted` says that the next step is skipped, so an agent at fault stays with the strip that
/// reports it.
inline void unpack_migrants(Index2 at, const uint32* halted, const Unpacking& unpacking) {
  if (halted && *halted != 0) return;
  const auto& [agents, counts] = unpacking.own;
  const auto place = static_cast<uint32>(at.x);
  if (at.y < unpacking.received.neighbors) {
    const MigrationBuffer buffer = unpacking.received[at.y];
    if (place >= buffer.count()) return;
    const uint32* const record = buffer.record(agents, place);
    const int32 row =
        agents.cell_from([&](int32 column) { return record[MigrationBuffer::word_of(agents, column)]; }).y;
    (unpacking.own_rows.contain(row, unpacking.height) ? unpacking.own : unpacking.ghosts).add(record);
  } else if (place < unpacking.departures[0]) {
    const uint32 slot = unpacking.departures[1 + place];
    if (unpacking.ghost_rows.contain(agents.cell(slot).y, unpacking.height))
      unpacking.ghosts.add(agents, slot);
    agents.at(AgentColumns::x, slot) = AgentColumns::vacant;
    counts->add_vacancy(slot, unpacking.vacancies);
  }
}
STIGMO_KERNEL(unpack_migrants);

// Sums.

/// One share of `words` words from each strip. The share of strip `self` is in `own`, not in `others`.
struct Shares {
  const uint64* own;
  const uint64* others;
  int32 words;
  int32 self;
  int32 strips;
  int32 first_maximum;  ///< from this word on, the largest share takes the place of the sum
};

/// One thread per word. Writes the sum over all strips to `sums[word]`, and the sum over the strips before
/// this one to `sums[shares.words + word]`.
inline void add_shares(int64 word, const Shares& shares, uint64* sums) {
  uint64 sum = 0;
  for (int32 strip = 0; strip < shares.strips; ++strip) {
    if (strip == shares.self) sums[shares.words + word] = sum;
    const uint64 share =
        strip == shares.self ? shares.own[word] : shares.others[int64{strip} * shares.words + word];
    sum = word < shares.first_maximum ? sum + share : max(sum, share);
  }
  sums[word] = sum;
}
STIGMO_KERNEL(add_shares);

/// The counts of one population after a step's children have been born.
struct StripCounts {
  PopulationCounts* all;            ///< summed over the strips
  const PopulationCounts* earlier;  ///< summed over the strips before this one
  PopulationCounts* own;
};

/// Children are numbered by their parents' rows, so a strip's children come after those of earlier strips.
/// Leaves the next free ID in `all`. Births that fit the population's `room` but not this strip's `slots` are
/// dropped, and `lost_births` keeps the most that one step dropped.
inline void skip_earlier_children(int64 /*once*/, Tick tick, int32 population, const StripCounts& counts,
                                  uint64 room, uint64 slots, uint32* lost_births) {
  const auto [all, earlier, own] = counts;
  all->next_id = own->next_id + all->born;
  if (tick.is_halted()) return;
  own->next_id += earlier->born;
  if (all->living() + all->born > room || all->next_id > uint64{1} << id_bits) {
    tick.report({population, 0, Fault::code_of(Violation::no_room)});
  } else if (own->living() + own->born > slots) {
    *lost_births = max(*lost_births, static_cast<uint32>(own->born));
  } else {
    return;
  }
  own->born = 0;
}
STIGMO_KERNEL(skip_earlier_children);

}  // namespace stigmo::detail

// The kernels for what the strips of a split world exchange in a step. Each has one thread per index.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/kernel.hpp>

namespace stigmo::detail {

// Agents.

/// Copies of some of a population's agents.
struct MigrationBuffer {
  uint32* count;  ///< of all agents that belong in the buffer, which may be more than `agents.stride`
  AgentColumns agents;
  uint32* slots;  ///< each agent's slot in the sending strip; may be null

  /// The buffer with the same layout that lies `words` words further on.
  MigrationBuffer shifted(int64 words) const {
    MigrationBuffer other{count + words, agents, slots + words};
    other.agents.words += words;
    return other;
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
};

/// The slots that a spatial sort gave to the agents of a range of bins. There are none if `rows` is 0.
struct SortedSlots {
  CountTree bins;
  uint32 first_bin;
  uint32 end_bin;
  int32 rows;  ///< how many rows those bins cover
};

/// Copies the agents of `slots_in_scan` slots to the buffer, except for agents in the `core`, which counts
/// rows of a plane or layers of a volume.
inline void pack_group(int64 group, const AgentView& view, Rows core, const MigrationBuffer& buffer) {
  const auto& [agents, counts] = view;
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
    if ((outside & 1) == 0 || agents.is_vacant(slot)) continue;
    const uint32 place = atomic_add(*buffer.count, 1);
    if (place >= buffer.agents.stride) continue;
    buffer.agents.copy(place, agents, slot);
    if (buffer.slots) buffer.slots[place] = slot;
  }
}

/// Thread i of `threads` packs every threads-th group of slots. It skips the `interior` slots, which are
/// known to be in the core. For most agents it reads only 4 bytes.
inline void pack_migrants(int64 thread, int64 threads, const AgentView& view, const SortedSlots& interior,
                          Rows core, const MigrationBuffer& buffer) {
  int64 gap = 0;
  int64 skipped = 0;
  if (interior.rows != 0) {
    gap = divide_up(interior.bins.before(interior.first_bin), slots_in_scan);
    skipped = max<int64>(interior.bins.before(interior.end_bin) / slots_in_scan - gap, 0);
  }
  const int64 groups = divide_up(view.counts->slots, slots_in_scan) - skipped;
  for (int64 index = thread; index < groups; index += threads)
    pack_group(index < gap ? index : index + skipped, view, core, buffer);
}
STIGMO_KERNEL(pack_migrants);

/// A strip is full if any population overflows its migration buffer, or uses more than its `slots`.
inline void check_capacity(int64 /*once*/, const MigrationBuffer& buffer, const PopulationCounts* counts,
                           int64 slots, bool is_first, uint32* is_full) {
  if (is_first) *is_full = 0;
  if (*buffer.count > buffer.agents.stride || counts->slots > slots) *is_full = 1;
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
  MigrationBuffer sent;
  MigrationBuffer received;  ///< the first of several, which lie `buffer_words` apart
  int64 buffer_words;
  AgentView own;
  uint32* vacancies;  ///< null without births
  AgentView ghosts;
  Rows own_rows;
  Rows ghost_rows;  ///< includes `own_rows`
  int32 height;
};

/// Takes agent `at.x` of buffer `at.y`. Buffer 0 is the one that this strip sent. An agent belongs to the
/// strip in whose rows it stands, and is a ghost in the strips nearby. Nothing is unpacked if `halted` says
/// that the next step is skipped, so an agent at fault stays with the strip that reports it.
inline void unpack_migrants(Index2 at, const uint32* halted, const Unpacking& unpacking) {
  const bool was_own = at.y == 0;
  const MigrationBuffer buffer =
      was_own ? unpacking.sent : unpacking.received.shifted((at.y - 1) * unpacking.buffer_words);
  if ((halted && *halted != 0) || at.x >= *buffer.count) return;
  const auto place = static_cast<uint32>(at.x);
  const int32 row = buffer.agents.cell(place).y;
  if (unpacking.own_rows.contain(row, unpacking.height)) {
    if (!was_own) unpacking.own.add(buffer.agents, place);
    return;
  }
  if (unpacking.ghost_rows.contain(row, unpacking.height)) unpacking.ghosts.add(buffer.agents, place);
  if (!was_own) return;
  unpacking.own.agents.at(AgentColumns::x, buffer.slots[place]) = AgentColumns::vacant;
  const uint32 earlier = atomic_add(unpacking.own.counts->vacated, 1);
  if (unpacking.vacancies) unpacking.vacancies[earlier] = buffer.slots[place];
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

// The stages that make a population's cell list by a counting sort; see cell_list.hpp.
//
// They also put the population itself into the order of the list. So an agent's slot is its entry, and the
// lanes of a warp that run a rule read nearly the same neighbors. On a strip the list holds the ghosts too,
// and the slots of their entries stay vacant. In all, an agent is read twice and written three times.
#pragma once

#include <stigmo/kernels/detail/neighbors/cell_list.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>
#if !STIGMO_ON_GPU
#include <algorithm>
#endif

namespace stigmo::detail {

/// What all these stages work on.
struct Listing {
  Tick tick;
  CellList list;
  CountTree counts;     ///< agents by bin, and one empty bin more; zero between steps
  AgentColumns binned;  ///< the agents in order of bin, and in any order within a bin
  uint32* places;       ///< by slot: the agent's place in its bin. A CPU then uses it to sort large bins.
  AgentColumns own;
  PopulationCounts* own_counts;
  uint64* capture_bids;  ///< this and the next are cleared for the step; see Encounters
  int64* inboxes;

  // These are null unless the world is split.
  uint32* ghost_slots;    ///< by index in `binned`: a ghost's slot + 1, or 0
  uint32* ghost_entries;  ///< by ghost slot
  uint32* vacancies;      ///< also null without births
};

/// The own agents or the ghosts.
struct ListedStore {
  AgentColumns agents;
  const PopulationCounts* counts;
  uint32* places;
  bool holds_ghosts;

  template <class Body>
  void for_each_agent(Thread thread, const Body& body) const {
    thread.for_each(counts->slots, [&](int64 slot) {
      if (!agents.is_vacant(slot)) body(static_cast<uint32>(slot));
    });
  }
};

/// Over the slots: counts the agents into their bins.
inline void count_into_bins(int64 thread, int64 threads, const Listing& listing, const ListedStore& store) {
  if (listing.tick.is_halted()) return;
  store.for_each_agent({thread, threads}, [&](uint32 slot) {
    store.places[slot] = atomic_add(listing.counts.entries[listing.list.bin_of(store.agents, slot)], 1);
  });
}

/// Over the bins, once all levels of their counts are summed: finds their starts, and clears the counts.
inline void start_bins(int64 thread, int64 threads, const Listing& listing) {
  if (listing.tick.is_halted()) return;  // a step that is replayed still needs its list
  const CountTree& counts = listing.counts;
  Thread{thread, threads}.for_each(counts.groups() * CountTree::group, [&](int64 bin) {
    if (bin < counts.size) listing.list.starts[bin] = counts.before(bin);
    counts.entries[bin] = 0;
  });
}

/// Over the slots: copies the agents to their bins.
inline void fill_bins(int64 thread, int64 threads, const Listing& listing, const ListedStore& store) {
  if (listing.tick.is_halted()) return;
  if (thread == 0) listing.own_counts->vacated = 0;
  store.for_each_agent({thread, threads}, [&](uint32 slot) {
    const uint32 index = listing.list.starts[listing.list.bin_of(store.agents, slot)] + store.places[slot];
    listing.binned.copy(index, store.agents, slot);
    if (listing.ghost_slots) listing.ghost_slots[index] = store.holds_ghosts ? slot + 1 : 0;
  });
}

/// How many of the agents from `first` up to `end` come before agent `index`, which is one of them. They are
/// all of one band. Positions order as their bits do.
inline uint32 rank_among(const AgentColumns& agents, uint32 first, uint32 end, uint32 index) {
  const uint32* const xs = &agents.at(AgentColumns::x, 0);
  const uint32 x = xs[index];
  uint32 lower = 0;
  uint32 equal = 0;
  for (uint64 other = first; other < end; ++other) {
    lower += xs[other] < x;
    equal += xs[other] == x;
  }
  if (equal == 1) return lower;
  const uint64 id = agents.id(index);
  STIGMO_ROLLED
  for (uint32 other = first; other < end; ++other) lower += xs[other] == x && agents.id(other) < id;
  return lower;
}

/// Copies an agent from its bin to its entry, and to the slot of the same number.
inline void enter_agent(const Listing& listing, uint32 index, uint32 entry) {
  listing.list.agents.copy(entry, listing.binned, index);
  if (listing.capture_bids) listing.capture_bids[entry] = 0;
  if (listing.inboxes) listing.inboxes[entry] = 0;
  if (!listing.ghost_slots || listing.ghost_slots[index] == 0)
    return listing.own.copy(entry, listing.binned, index);
  listing.ghost_entries[listing.ghost_slots[index] - 1] = entry;
  listing.own.at(AgentColumns::x, entry) = AgentColumns::vacant;
  const uint32 earlier = atomic_add(listing.own_counts->vacated, 1);
  if (listing.vacancies) listing.vacancies[earlier] = entry;
}

/// Over the binned agents: each counts those of its bin that come before it, which gives its entry.
inline void rank_in_bins(int64 thread, int64 threads, const Listing& listing) {
  if (listing.tick.is_halted()) return;
  const CellList& list = listing.list;
  const uint32 entries = list.starts[list.bins()];
  if (thread == 0) listing.own_counts->slots = entries;
  Thread{thread, threads}.for_each(entries, [&](int64 item) {
    const auto index = static_cast<uint32>(item);
    const uint32 bin = list.bin_of(listing.binned, index);
    const uint32 first = list.starts[bin];
    const uint32 end = list.starts[bin + 1];
#if !STIGMO_ON_GPU
    // Counting takes quadratic time, so the thread of a large bin's first agent sorts it instead.
    if (end - first > 256) {
      if (index != first) return;
      uint32* const order = listing.places;
      for (uint32 other = first; other < end; ++other) order[other] = other;
      const auto key = [&](uint32 at) {
        return std::pair{listing.binned.at(AgentColumns::x, at), listing.binned.id(at)};
      };
      std::ranges::sort(order + first, order + end, {}, key);
      for (uint32 entry = first; entry < end; ++entry) enter_agent(listing, order[entry], entry);
      return;
    }
#endif
    enter_agent(listing, index, first + rank_among(listing.binned, first, end, index));
  });
}

}  // namespace stigmo::detail

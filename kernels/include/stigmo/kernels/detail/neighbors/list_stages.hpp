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
#include <numeric>
#include <vector>
#endif

namespace stigmo::detail {

/// Agents by bin. They are zero between steps, and are summed in equal chunks, a warp for each.
struct BinCounts {
  struct alignas(16) Four {
    uint32 counts[4];

    uint32 sum() const { return counts[0] + counts[1] + counts[2] + counts[3]; }
  };

  uint32* counts;  ///< padded to whole chunks
  uint32* chunk_sums;
  int32 chunks;
  int32 fours;  ///< in a chunk

  /// Each warp adds up the sums of all earlier chunks, which limits their number.
  static constexpr BinCounts sized_for(int64 bins) {
    const int64 fours = round_up(divide_up(bins, int64{4} * 4096), 64);
    return {nullptr, nullptr, static_cast<int32>(divide_up(bins, 4 * fours)), static_cast<int32>(fours)};
  }
  constexpr int64 padded_bins() const { return int64{4} * chunks * fours; }

  /// A whole warp adds up an array that is aligned as a Four is.
  static uint32 sum_of(const uint32* values, int64 count) {
    uint32 sum = 0;
    for (int64 k = Warp::lane(); k < count / 4; k += Warp::size)
      sum += reinterpret_cast<const Four*>(values)[k].sum();
    for (int64 k = count / 4 * 4 + Warp::lane(); k < count; k += Warp::size) sum += values[k];
    return Warp::sum(sum);
  }
};

/// What all these stages work on.
struct Listing {
  Tick tick;
  CellList list;
  BinCounts bins;
  AgentColumns binned;  ///< the agents in order of bin, and in any order within a bin
  int32 state_words;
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
  bool holds_ghosts;

  /// Calls `body(slot, bin)`.
  template <class Body>
  void for_each_agent(Thread thread, const CellList& list, const Body& body) const {
    thread.for_each(counts->slots, [&](int64 item) {
      const auto slot = static_cast<uint32>(item);
      // A GPU loads both coordinates at once if it need not test one first.
      const bool is_vacant = agents.is_vacant(slot);
      if (is_vacant && !STIGMO_ON_GPU) return;
      const uint32 bin = list.bin_of(agents, slot);
      if (!is_vacant) body(slot, bin);
    });
  }
};

/// Over the slots: counts the agents into their bins.
inline void count_into_bins(int64 thread, int64 threads, const Listing& listing, const ListedStore& store) {
  if (listing.tick.is_halted()) return;
  store.for_each_agent({thread, threads}, listing.list,
                       [&](uint32 /*slot*/, uint32 bin) { atomic_add(listing.bins.counts[bin], 1); });
}

/// A warp for each chunk of bins: sums its counts.
inline void sum_bin_chunks(int64 thread, int64 threads, const Listing& listing) {
  if (listing.tick.is_halted()) return;
  const BinCounts& bins = listing.bins;
  Warp::of({thread, threads}).for_each(bins.chunks, [&](int64 chunk) {
    const uint32 sum = BinCounts::sum_of(bins.counts + chunk * 4 * bins.fours, int64{4} * bins.fours);
    if (Warp::lane() == 0) bins.chunk_sums[chunk] = sum;
  });
}

/// A warp for each chunk of bins: writes each bin's start in the place of the next
/// bin's. Filling the bin then advances it to the right value.
inline void start_bins(int64 thread, int64 threads, const Listing& listing) {
  if (listing.tick.is_halted()) return;  // a step that is replayed still needs its list
  const BinCounts& bins = listing.bins;
  const auto* const counts = reinterpret_cast<const BinCounts::Four*>(bins.counts);
  auto* const starts = reinterpret_cast<BinCounts::Four*>(listing.list.starts + 1);
  if (thread == 0) listing.list.starts[0] = 0;
  Warp::of({thread, threads}).for_each(bins.chunks, [&](int64 chunk) {
    uint32 earlier = BinCounts::sum_of(bins.chunk_sums, chunk);
    for (int64 k = chunk * bins.fours + Warp::lane(); k < (chunk + 1) * bins.fours; k += Warp::size) {
      BinCounts::Four four = counts[k];
      uint32 start = earlier + Warp::running_sum(four.sum());
      earlier = Warp::of_last_lane(start);
      for (int32 bin = 3; bin >= 0; --bin) four.counts[bin] = start -= four.counts[bin];
      starts[k] = four;
    }
  });
}

/// Over the slots: copies the agents to their bins. It also clears the counts, which would stall a GPU
/// straight after their load.
inline void fill_bins(int64 thread, int64 threads, const Listing& listing, const ListedStore& store) {
  if (listing.tick.is_halted()) return;
  if (thread == 0) listing.own_counts->vacated = 0;
  Thread{thread, threads}.for_each(store.holds_ghosts ? 0 : listing.bins.padded_bins() / 4, [&](int64 four) {
    reinterpret_cast<BinCounts::Four*>(listing.bins.counts)[four] = {};
  });
  store.for_each_agent({thread, threads}, listing.list, [&](uint32 slot, uint32 bin) {
    const uint32 index = atomic_add(listing.list.starts[bin + 1], 1);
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

/// The columns of an agent before its state.
struct AgentHead {
  Point point;
  uint32 low_id;
  uint32 high_id;

  static AgentHead of(const AgentColumns& agents, uint32 slot) {
    return {{float_of(agents.at(AgentColumns::x, slot)), float_of(agents.at(AgentColumns::y, slot))},
            agents.at(AgentColumns::id_low, slot),
            agents.has_wide_ids ? agents.at(AgentColumns::id_high, slot) : 0};
  }
};

/// Copies an agent from its bin to its entry, and to the slot of the same number.
inline void enter_agent(const Listing& listing, const AgentHead& head, uint32 index, uint32 entry) {
  const CellList& list = listing.list;
  const AgentColumns& own = listing.own;
  const uint32 ghost_slot = listing.ghost_slots ? listing.ghost_slots[index] : 0;
  uint32* const state = list.states + uint64{entry} * listing.state_words;
  listing.binned.for_each_column(index, AgentColumns::state, [&](int32 column, uint32 word) {
    own.at(column, entry) = word;
    if (column - AgentColumns::state < listing.state_words) state[column - AgentColumns::state] = word;
    if (column == own.z_column) list.zs[entry] = float_of(word);
  });
  list.points[entry] = head.point;
  own.at(AgentColumns::x, entry) = ghost_slot == 0 ? bits_of(head.point.x) : AgentColumns::vacant;
  own.at(AgentColumns::y, entry) = bits_of(head.point.y);
  own.at(AgentColumns::id_low, entry) = list.low_ids[entry] = head.low_id;
  if (list.high_ids) own.at(AgentColumns::id_high, entry) = list.high_ids[entry] = head.high_id;
  if (listing.capture_bids) listing.capture_bids[entry] = 0;
  if (listing.inboxes) listing.inboxes[entry] = 0;
  if (ghost_slot == 0) return;
  listing.ghost_entries[ghost_slot - 1] = entry;
  listing.own_counts->add_vacancy(entry, listing.vacancies);
}

/// Over the binned agents: each counts those of its bin that come before it, which gives its entry.
inline void rank_in_bins(int64 thread, int64 threads, const Listing& listing) {
  if (listing.tick.is_halted()) return;
  const CellList& list = listing.list;
  const uint32 entries = list.starts[list.bins()];
  if (thread == 0) listing.own_counts->slots = entries;
  Thread{thread, threads}.for_each(entries, [&](int64 item) {
    const auto index = static_cast<uint32>(item);
    const AgentHead head = AgentHead::of(listing.binned, index);
    const uint32 bin = list.bin_of(listing.binned, index);
    const uint32 first = list.starts[bin];
    const uint32 end = list.starts[bin + 1];
#if !STIGMO_ON_GPU
    // Counting takes quadratic time, so the thread of a large bin's first agent sorts it instead.
    if (end - first > 256) {
      if (index != first) return;
      std::vector<uint32> order(end - first);
      std::iota(order.begin(), order.end(), first);
      std::ranges::sort(order, {}, [&](uint32 at) {
        return std::pair{listing.binned.at(AgentColumns::x, at), listing.binned.id(at)};
      });
      uint32 entry = first;
      for (const uint32 at : order) enter_agent(listing, AgentHead::of(listing.binned, at), at, entry++);
      return;
    }
#endif
    enter_agent(listing, head, index, first + rank_among(listing.binned, first, end, index));
  });
}

}  // namespace stigmo::detail

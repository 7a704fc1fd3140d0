// The stages that serve takes.
//
// Most cells have a few takers, and one thread sorts and serves their list. That would take milliseconds for
// a crowd, which is a cell with very many. So a crowd's takes are linked again into short lists by their
// priority, and a group of threads serves those lists side by side. Both ways give the same bits.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

struct Crowd {
  /// Priorities are spread evenly, so their leading bits deal a crowd into lists of about this length.
  static constexpr uint32 takes_in_list = 8;
  static constexpr uint32 min_takes = 64;
  /// Many small crowds keep a GPU busy with one thread each, so only the first few get a group.
  static constexpr uint32 min_takes_of_large = 2048;
  static constexpr uint32 max_small = 1024;

  int64 cell;
  uint32 first_list;
  uint32 lists;
};

/// One field's crowds in one step. Without a table, every cell is served by one thread.
struct CrowdTable {
  struct alignas(16) Header {
    uint32 found;  ///< crowds so far
    uint32 found_small;
    uint32 found_lists;
    uint32 to_serve;  ///< a copy of `found`, so that the last stage can reset that while it runs
  };

  Header* header;
  Crowd* crowds;
  uint64* lists;  ///< the address of each list's first take, and 0 between steps

  static constexpr uint64 bytes_for(int64 takers) {
    return sizeof(Header) + takers / Crowd::min_takes * sizeof(Crowd) +
           takers / Crowd::takes_in_list * sizeof(uint64);
  }
  static CrowdTable in(void* memory, int64 takers) {
    if (!memory) return {};
    auto* const crowds = reinterpret_cast<Crowd*>(static_cast<Header*>(memory) + 1);
    return {static_cast<Header*>(memory), crowds,
            reinterpret_cast<uint64*>(crowds + takers / Crowd::min_takes)};
  }

  /// If the cell counts as a crowd, enters it, replaces `head` by twice its number plus 1, and returns true.
  bool try_to_add(int64 cell, uint32 takes, uint64& head) const {
    if (!header || takes < Crowd::min_takes) return false;
    if (takes < Crowd::min_takes_of_large && atomic_add(header->found_small, 1) >= Crowd::max_small)
      return false;
    const uint32 count = takes / Crowd::takes_in_list;
    const uint32 number = atomic_add(header->found, 1);
    crowds[number] = {cell, atomic_add(header->found_lists, count), count};
    head = 2 * uint64{number} + 1;
    return true;
  }
};

/// Over a population's slots: whoever reached a cell first serves that cell, or enters it as a crowd.
inline void serve_takes(int64 thread, int64 threads, Tick tick, const PopulationCounts* counts,
                        const TakeQueues& queues, const CrowdTable& table, float* values) {
  if (tick.is_halted()) return;
  Thread{thread, threads}.for_each(counts->slots, [&](int64 slot) {
    Take& take = queues.takes[slot];
    if (take.stamp != Take::stamp_of(tick.number(), true)) return;
    const int64 cell = take.cell();
    uint64& head = queues.heads[cell];
    if (head != reinterpret_cast<uint64>(&take)) {
      // A load and then a store would be three times slower on a GPU, where a store that follows a cache miss
      // holds up all other accesses.
      const uint32 takes = atomic_exchange(later_takes(queues, cell), 0U) + 1;
      if (table.try_to_add(cell, takes, head)) return;
    }
    serve(head, values[cell]);
  });
}

/// Over a population's slots: links each take of a crowd into the list for its priority.
inline void link_crowds(int64 thread, int64 threads, Tick tick, const PopulationCounts* counts,
                        const TakeQueues& queues, const CrowdTable& table) {
  const uint32 found = table.header->found;
  if (thread == 0) table.header->to_serve = found;
  if (found == 0) return;
  Thread{thread, threads}.for_each(counts->slots, [&](int64 slot) {
    Take& take = queues.takes[slot];
    if (!take.is_from(tick.number()) || take.amount == 0 || queues.heads[take.cell()] % 2 == 0) return;
    const Crowd& crowd = table.crowds[queues.heads[take.cell()] / 2];
    take.next =
        replace_head(table.lists[crowd.first_list + below(~leading_bits(take.priority), crowd.lists)], take);
  });
}

/// What a cell holds, counted in units in the last place above the next lower power of two. While grants
/// leave it above that power, each lowers it by a whole number of units, so their order does not matter.
class Headroom {
 public:
  /// More than any headroom.
  static constexpr uint32 too_many_units = 1 << 23;

  explicit Headroom(float held)
      : units_{bits_of(held) % too_many_units}, per_unit_{1 / (double{float_of(bits_of(held) + 1)} - held)} {}

  uint32 units() const { return units_; }
  /// By how many units granting a whole list would lower it, as left_after rounds.
  uint32 units_of(uint64 list) const {
    uint32 sum = 0;
    for (auto* take = reinterpret_cast<const Take*>(list); take != nullptr; take = take->next) {
      const double exact = min<double>(take->amount * per_unit_, too_many_units);
      const auto whole = static_cast<uint32>(exact);
      sum = min(sum + whole + (whole < exact), too_many_units);
    }
    return sum;
  }

 private:
  uint32 units_;
  double per_unit_;
};

/// Serves one list for each thread of a group, in the order of the threads, and returns what is left of
/// `held`. The lists that fit in the headroom get all that they ask for. The first that does not is served
/// take by take.
inline float serve_lists(uint64 list, float held) {
  // A list is 0 once it is served. The value holds a bit for "one list did not fit" beside the float's bits.
  constexpr uint32 has_more = 1U << 31;
  for (uint32 outcome = has_more; (outcome & has_more) != 0 && held > 0;
       held = float_of(outcome & ~has_more)) {
    const Headroom headroom{held};
    const uint32 units = headroom.units_of(list);
    const uint32 before = ThreadGroup::sum_before(units, Headroom::too_many_units);
    const bool fits = before + units <= headroom.units();
    const bool is_first_misfit = !fits && before <= headroom.units();
    float left = float_of(bits_of(held) - before - (fits ? units : 0));
    if (is_first_misfit) serve(list, left);
    if (fits) list = 0;
    outcome =
        ThreadGroup::broadcast(bits_of(left) | (fits ? 0 : has_more),
                               is_first_misfit || (fits && ThreadGroup::lane() == ThreadGroup::size - 1));
  }
  for (auto* take = reinterpret_cast<Take*>(list); take != nullptr; take = take->next) take->amount = 0;
  return held;
}

/// A group of threads serves each crowd. It reads each take once, and again whenever the stock halves.
inline void serve_crowds(int64 thread, int64 threads, const CrowdTable& table, uint64* heads, float* values) {
  if (thread == 0) table.header->found = table.header->found_small = table.header->found_lists = 0;
  ThreadGroup::of({thread, threads}).for_each(table.header->to_serve, [&](int64 number) {
    const Crowd crowd = table.crowds[number];
    float held = values[crowd.cell];
    for (uint32 first = 0; first < crowd.lists; first += ThreadGroup::size) {
      const uint32 own = first + ThreadGroup::lane();
      const uint64 list = own < crowd.lists ? atomic_exchange(table.lists[crowd.first_list + own], 0) : 0;
      held = serve_lists(list, held);
    }
    if (ThreadGroup::lane() != 0) return;
    values[crowd.cell] = held;
    heads[crowd.cell] = 0;
  });
}

}  // namespace stigmo::detail

// The stages that give one step's children their IDs and slots. Their work follows the number of children.
//
// Children are numbered by the row in which the parent began the step, then by the parent's priority, then in
// the order of birth. No layout can change that order. Each row gets as many buckets as it has children, and
// the leading bits of a parent's priority choose among them. Priorities are spread evenly, so a bucket holds
// about one litter however the parents crowd, and prefix sums of the buckets nearly sort the children.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

/// What all these stages work on.
struct Births {
  Tick tick;
  BirthBuffer buffer;
  AgentColumns agents;
  PopulationCounts* counts;

  bool fit() const { return counts->living() + counts->born <= buffer.capacity; }
  /// None if they do not fit, or if the step is skipped.
  uint32 to_admit() const { return fit() && !tick.is_halted() ? static_cast<uint32>(counts->born) : 0; }
};

/// Over one level's groups: sums the children by row. At the lowest level it also clears the buckets.
inline void sum_birth_rows(int64 thread, int64 threads, const Births& births, const CountTree& level) {
  const uint32 born = births.to_admit();
  if (born == 0) return;
  Thread{thread, threads}.for_each(level.groups(), [&](int64 group) { level.sum_group(group); });
  if (level.entries != births.buffer.rows.entries) return;
  Thread{thread, threads}.for_each(born, [&](int64 bucket) {
    births.buffer.heads[bucket] = 0;
    births.buffer.buckets.entries[bucket] = 0;
  });
}

/// Over the children: the first of each litter enters the litter in its bucket.
inline void bucket_litters(int64 thread, int64 threads, const Births& births) {
  const BirthBuffer& buffer = births.buffer;
  const uint32 born = births.to_admit();
  Thread{thread, threads}.for_each(born, [&](int64 child) {
    Birth& litter = buffer.births[child];
    if (litter.order != 0) return;
    const uint32 row = litter.bucket;
    const uint32 first = buffer.rows.before(row);
    const uint32 end = row + 1 == buffer.rows.size ? born : buffer.rows.before(row + 1);
    litter.bucket = first + below(leading_bits(litter.key / 2), end - first);
    atomic_add(buffer.buckets.entries[litter.bucket], litter.size);
    litter.link = atomic_exchange(buffer.heads[litter.bucket], static_cast<uint32>(child) + 1);
  });
}

/// Over one level's groups that are in use: sums the children by bucket. A group stands for so many
/// `buckets`.
inline void sum_birth_buckets(int64 thread, int64 threads, const Births& births, const CountTree& level,
                              int64 buckets) {
  Thread{thread, threads}.for_each(divide_up(births.to_admit(), buckets),
                                   [&](int64 group) { level.sum_group(group); });
}

/// Over the children: gives each its ID, and copies it to a vacant slot or to a new one. It also clears the
/// rows.
inline void admit_children(int64 thread, int64 threads, const Births& births) {
  const BirthBuffer& buffer = births.buffer;
  const PopulationCounts& counts = *births.counts;
  Thread{thread, threads}.for_each(births.to_admit(), [&](int64 index) {
    const auto child = static_cast<uint32>(index);
    const Birth& birth = buffer.births[child];
    const Birth& litter = birth.order == 0 ? birth : buffer.births[birth.link];
    uint64 id = counts.next_id + buffer.buckets.before(litter.bucket) + birth.order;
    for (uint32 link = buffer.heads[litter.bucket]; link != 0; link = buffer.births[link - 1].link) {
      if (buffer.births[link - 1].key < litter.key) id += buffer.births[link - 1].size;
    }
    buffer.children.at(AgentColumns::id_low, child) = static_cast<uint32>(id);
    buffer.children.at(AgentColumns::id_high, child) = static_cast<uint32>(id >> 32);
    const uint32 vacated = counts.vacated;
    births.agents.copy(
        child < vacated ? buffer.vacancies[vacated - 1 - child] : counts.slots + child - vacated,
        buffer.children, child);
  });
  Thread{thread, threads}.for_each(buffer.rows.size, [&](int64 row) { buffer.rows.entries[row] = 0; });
}

/// Once: counts the children in, or reports that they do not fit.
inline void count_children(int64 /*once*/, const Births& births, int32 population) {
  if (births.tick.is_halted()) return;
  PopulationCounts& counts = *births.counts;
  if (births.fit() && counts.next_id + counts.born <= uint64{1} << id_bits) {
    const auto born = static_cast<uint32>(counts.born);
    const uint32 refilled = min(born, counts.vacated);
    counts.vacated -= refilled;
    counts.slots += born - refilled;
    counts.next_id += born;
  } else {
    births.tick.report({population, 0, Fault::code_of(Violation::no_room)});
  }
  counts.born = 0;
}

}  // namespace stigmo::detail

// Claims and takes, settled in an order that depends on the seed, the step and who asks, and on nothing else.
#pragma once

#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/detail/stages/clock.hpp>
#include <stigmo/kernels/detail/stages/updater.hpp>
#include <stigmo/kernels/field_ref.hpp>

namespace stigmo::detail {

inline constexpr int32 priority_bits = 56;

/// An agent's place in one step's contests; the larger goes first. It is `mix` cut to 56 bits, still a
/// bijection, so that no two agents of a world ever tie.
constexpr uint64 priority_of(uint64 seed, int64 step, int32 population, uint64 id) {
  constexpr uint64 mask = (uint64{1} << priority_bits) - 1;
  const uint64 agent = static_cast<uint64>(population) << id_bits | id;
  uint64 x = (derive(~seed, step) + agent * 0x9E3779B97F4A7C15) & mask;
  x = (x ^ x >> 26) * 0xBF58476D1CE4E5B9 & mask;
  x = (x ^ x >> 24) * 0x94D049BB133111EB & mask;
  return x ^ x >> 27;
}

constexpr uint32 leading_bits(uint64 priority) {
  return static_cast<uint32>(priority >> (priority_bits - 32));
}

/// What decides the claims of a step, by tally_index. A cell goes to its highest bid. An agent does not bid
/// for a cell that only others stood in when the step began, so in a crowd most claims read one byte and end.
///
/// Both arrays are cleared only once a round, since their values hold the step's offset in it.
struct Bids {
  uint64* highest;
  uint8* occupied;  ///< the stamp of the last step that began with an agent in the cell

  static constexpr int64 words_for(int64 cells) { return cells + cells / 8; }
  static Bids in(uint64* words, int64 cells) { return {words, reinterpret_cast<uint8*>(words + cells)}; }

  static constexpr uint8 stamp_of(Tick tick) { return static_cast<uint8>(tick.offset + 1); }
  static constexpr uint8 stamp_after(Tick tick) { return static_cast<uint8>(stamp_of(tick) + 1); }
  static constexpr uint64 bid_of(Tick tick, uint64 priority) {
    return static_cast<uint64>(tick.offset) << priority_bits | priority;
  }
};

/// One agent's request to one field. Those for the same cell are linked. It fills one 32-byte sector of a
/// GPU's cache.
struct alignas(16) Take {
  int64 stamp;  ///< in any step but that of its stamp, the rest means nothing
  Take* next;
  uint64 priority : priority_bits;
  uint64 cell_high : 64 - priority_bits;
  uint32 cell_low;
  float amount;  ///< asked for, then granted

  /// `is_first` marks the take that reached its cell first. No stamp is 0, which new memory holds.
  static constexpr int64 stamp_of(int64 step, bool is_first) { return 2 * (step + 1) + is_first; }
  bool is_from(int64 step) const { return (stamp | 1) == stamp_of(step, true); }
  /// The cell's offset in the field.
  int64 cell() const { return static_cast<int64>(cell_high) << 32 | cell_low; }
};

/// How many takes have reached a cell after the first. These counts lie before the heads, in reverse order,
/// so that a StockRef needs no further pointer.
inline uint32& later_takes(const TakeQueues& queues, int64 cell) {
  return reinterpret_cast<uint32*>(queues.heads)[-1 - cell];
}

/// Makes a take the head of a list, and returns the head that must come next.
inline Take* replace_head(uint64& head, Take& take, Updater updater = {}) {
  return reinterpret_cast<Take*>(updater.exchange(head, reinterpret_cast<uint64>(&take)));
}

/// Fills in a take and adds it to its cell's list.
inline void line_up(const TakeQueues& queues, Take& take, int64 step, uint64 priority, int64 cell,
                    float amount, Updater updater) {
  Take* const next = replace_head(queues.heads[cell], take, updater);
  take = {Take::stamp_of(step, next == nullptr),
          next,
          priority,
          static_cast<uint64>(cell >> 32),
          static_cast<uint32>(cell),
          amount};
  if (next != nullptr) updater.add(later_takes(queues, cell), 1U);
}

/// Ends a list after `length` takes, and returns the rest.
inline Take* cut_after(Take* list, int64 length) {
  for (; list != nullptr && length > 1; --length) list = list->next;
  if (list == nullptr) return nullptr;
  Take* const rest = list->next;
  list->next = nullptr;
  return rest;
}

/// Merges ever longer runs, which needs neither memory nor recursion.
inline Take* sorted_by_priority(Take* list) {
  for (int64 length = 1;; length *= 2) {
    Take* rest = list;
    Take* last = nullptr;
    int64 runs = 0;
    for (; rest != nullptr; ++runs) {
      Take* a = rest;
      Take* b = cut_after(a, length);
      rest = cut_after(b, length);
      while (a != nullptr || b != nullptr) {
        const bool from_a = b == nullptr || (a != nullptr && a->priority > b->priority);
        Take* const next = from_a ? a : b;
        if (from_a)
          a = a->next;
        else
          b = b->next;
        if (last == nullptr)
          list = next;
        else
          last->next = next;
        last = next;
      }
    }
    if (runs <= 1) return list;
  }
}

/// What is left of `held` after a smaller grant, rounded down so that taking never creates anything.
inline float left_after(float held, float grant) {
  const float left = held - grant;
  return held - left < grant ? float_of(bits_of(left) - 1) : left;
}

/// Gives a take what it asks for, or else all that is `left`.
inline void grant(Take& take, float& left) {
  const float granted = min(take.amount, left);
  if (granted != take.amount) take.amount = granted;
  left = left_after(left, granted);
}

/// The take of a list with the highest priority below `limit`, or null.
inline Take* highest_below(Take* list, uint64 limit) {
  Take* highest = nullptr;
  for (uint64 at_least = 0; list != nullptr; list = list->next) {
    if (list->priority < at_least || list->priority >= limit) continue;
    highest = list;
    at_least = list->priority;
  }
  return highest;
}

/// Grants what a cell holds to a list of takes, in order of priority, and empties the list. Most lists are
/// short or use up their cell early, so the first few takes are picked one by one, which writes no links.
inline void serve(uint64& head, float& held) {
  constexpr int32 max_picked = 8;
  auto* list = reinterpret_cast<Take*>(head);
  float left = held;
  uint64 last_served = ~uint64{0};
  for (int32 picked = 0; left > 0; ++picked) {
    Take* const next = highest_below(list, last_served);
    if (next == nullptr || picked == max_picked) {
      list = next == nullptr ? nullptr : sorted_by_priority(list);
      break;
    }
    grant(*next, left);
    last_served = next->priority;
  }
  for (; list != nullptr; list = list->next) {
    if (list->priority < last_served) grant(*list, left);
  }
  held = left;
  head = 0;
}

}  // namespace stigmo::detail

// Claims and takes, settled in an order that depends on the seed, the step and who asks, and on nothing else.
#pragma once

#include <stigmo/kernels/detail/random.hpp>
#include <stigmo/kernels/detail/stages/clock.hpp>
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

/// A cell goes to its largest bid. One who stands in it outbids all outsiders, whether it wants it or not.
enum class Standing : uint64 { outsider = 1, bystander, occupant };

/// A later step's bids are the larger, so bids are cleared only once a round.
constexpr uint64 bid_of(Tick tick, Standing standing, uint64 priority) {
  return (static_cast<uint64>(tick.offset) << 2 | static_cast<uint64>(standing)) << priority_bits | priority;
}

/// One agent's request to one field. Those for the same cell are linked.
struct Take {
  int64 step;  ///< from 1; in any other step the rest means nothing
  uint64 priority;
  Take* next;
  int64 opened;  ///< for the first to reach a cell, that cell's offset + 1, until it is served; else 0
  float amount;  ///< asked for, then granted
};

inline void line_up(const TakeQueues& queues, Take& take, int64 cell) {
  take.next = reinterpret_cast<Take*>(atomic_exchange(queues.heads[cell], reinterpret_cast<uint64>(&take)));
  take.opened = take.next == nullptr ? cell + 1 : 0;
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

/// Grants what one cell holds to those in line for it.
inline void serve(uint64& head, float& held) {
  for (Take* take = sorted_by_priority(reinterpret_cast<Take*>(head)); take != nullptr; take = take->next) {
    take->amount = min(take->amount, held);
    held = left_after(held, take->amount);
  }
  head = 0;
}

}  // namespace stigmo::detail

// The members by which a rule's Env names fields and counters. A member's type says what the rule may do with
// the field, so a world prepares for nothing else. Two members may name one field.
#pragma once

#include <stigmo/kernels/portable.hpp>

namespace stigmo {

/// What a rule's state and parameters are made of: float, int32 and bool, and in its Env the types below
/// and those of population_ref.hpp.
enum class MemberType : int32 {
  real,
  integer,
  flag,
  const_field,
  field,
  stock,
  counter,
  population,
  offspring,
  measure,
  exchange,
};

namespace detail {

struct DepositNote;
struct Take;

/// Identifies a field or a population of a world.
struct FieldKey {
  uint64 world = 0;
  int32 index = -1;
};

/// Collects one step's deposits on a field; see deposits.hpp.
struct DepositAccumulator {
  uint32* tallies = nullptr;
  int64* remainders = nullptr;
  uint8* marks = nullptr;
  DepositNote* note = nullptr;
  float usual = 0;  ///< a copy of the note's usual amount, made before a thread's first agent
};

/// One step's takes from a field, as a list for each cell; see contests.hpp.
struct TakeQueues {
  uint64* heads = nullptr;  ///< by cell: the address of the last take to arrive
  Take* takes = nullptr;    ///< by slot of one population
};

}  // namespace detail

/// A field that the rule only reads. The members of these types are Stigmo's, filled in for every launch.
struct ConstFieldRef {
  detail::FieldKey key_{};
  const float* values_ = nullptr;
  int32 neighbors_ = 8;
  uint32 place_ = 0;  ///< its index among the Env's fields, by which a fault names it
};

/// A field that an agent may deposit on, or a cell rule set.
struct FieldRef : ConstFieldRef {
  detail::DepositAccumulator accumulator_{};
  float* next_values_ = nullptr;
};

/// A field that an agent may take from.
struct StockRef : ConstFieldRef {
  detail::TakeQueues queues_{};
};

/// A field that an agent may secrete into and take up from.
struct ExchangeRef : ConstFieldRef {
  int32 column_ = 0;  ///< of the agents: the sum of their rates. The next has that of rate × target.
};

/// A running total of a population or a cell rule, named as this member is.
struct Counter {
  int32 index_ = 0;
};

}  // namespace stigmo

// What Self and the kernels that run a rule know about the rule's type.
#pragma once

#include <stigmo/kernels/detail/rules/agents.hpp>

namespace stigmo::detail {

/// A variable whose address identifies the type T.
template <class T>
inline constexpr char type_tag = 0;

/// What is known when a rule is compiled. Self is no template, but it is inlined, so these are constants to
/// the compiler and whatever they rule out costs nothing.
struct AgentTraits {
  Phase phase;
  bool may_claim;
  const char* child_type;  ///< a type_tag, or null if it gives no birth
  int32 counters;
  int32 accumulators;
  uint32 float_words;  ///< bit k: word k of the state is a float
  int32 offspring_refs;
  bool may_jump;
  bool has_max_move;
};

inline constexpr int32 max_offspring_refs = 4;

/// Counts of the agents or cells that one thread has run, which it adds to its rule's counters at its end.
struct ThreadCounters {
  int64 values[max_counters];

  /// The rule has `used` counters. This loops, since an index would move the counts out of a GPU's registers.
  void add(int32 index, int64 by, int32 used) {
    STIGMO_UNROLLED
    for (int32 k = 0; k < max_counters; ++k) {
      if (k < used) values[k] = wrapping_sum(values[k], by & -int64{k == index});
    }
  }
};

/// A struct cut into words, as columns hold it.
template <class T>
struct Words {
  static constexpr int32 count = __is_empty(T) ? 0 : (sizeof(T) + 3) / 4;
  uint32 words[max(count, 1)];
};

template <class To, class From>
void copy_bytes(To& to, const From& from, uint64 bytes) {
#if STIGMO_ON_GPU
  memcpy(&to, &from, bytes);
#else
  __builtin_memcpy(static_cast<void*>(&to), &from, bytes);
#endif
}

/// AgentTraits::float_words of any declared rule.
template <class Rule>
uint32 float_words_of();
/// The state of any declared rule, whose k-th word is `word_at(k)`.
template <class Rule, class WordAt>
Rule state_from(const WordAt& word_at);

template <class Declaration, Phase phase>
struct AgentRunner;
template <class Declaration, Phase phase, bool has_walls>
class AgentLanes;
template <class Declaration>
struct CellRunner;
template <class Declaration>
class TileRule;

}  // namespace stigmo::detail

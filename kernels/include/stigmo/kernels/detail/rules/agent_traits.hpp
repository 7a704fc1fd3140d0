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
};

/// Counts of the agents that one thread has run, which it adds to its population's counters at its end.
struct ThreadCounters {
  int64 values[max_counters];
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

template <class Declaration, Phase phase>
struct AgentRunner;
template <class Declaration>
struct CellRunner;
template <class Declaration>
class TileRule;

}  // namespace stigmo::detail

// The members by which a rule's Env names populations and world-wide values. Their own members are Stigmo's.
#pragma once

#include <stigmo/kernels/detail/neighbors/cell_list.hpp>

namespace stigmo {
namespace detail {

/// How a member of an Env says what it stands for. With neither a name nor a key, the member's name says it.
struct Named {
  const char* name_ = nullptr;
  FieldKey key_{};  ///< of a population
};

struct NamedPopulation : Named {
  constexpr NamedPopulation() = default;
  constexpr NamedPopulation(const char* name) : Named{name} {}
  template <class Handle>
    requires requires(const Handle& population) { key_of(population); }
  NamedPopulation(const Handle& population) : Named{nullptr, key_of(population)} {}
};

struct SeenPopulation : NamedPopulation {
  using NamedPopulation::NamedPopulation;

  CellList list_{};
  uint64* capture_bids_ = nullptr;  ///< by entry; null unless the rule's captures(...) lists this member
  int64* inboxes_ = nullptr;        ///< the same, for sends(...)
  bool is_own_ = false;             ///< it is the rule's own population
};

struct OffspringPopulation : NamedPopulation {
  using NamedPopulation::NamedPopulation;

  BirthBuffer buffer_{};
  PopulationCounts* counts_ = nullptr;
  int32 litter_ = 0;  ///< the same for all members that name one population, and 0 for the rule's own
};

}  // namespace detail

/// A population that the rule sees, whose rule is `Agent`. Without that argument it may be any population,
/// and the rule sees no state. It takes a Population or a name, also that of a population spawned later.
template <class Agent = void>
struct PopulationRef : detail::SeenPopulation {
  using SeenPopulation::SeenPopulation;
  using StigmoAgent = Agent;
};

/// A population into which an agent gives birth. It is given as a PopulationRef is.
template <class Agent>
struct OffspringRef : detail::OffspringPopulation {
  using OffspringPopulation::OffspringPopulation;
  using StigmoAgent = Agent;
};

/// A value of the whole world, named as in a stop condition: `Measure herd{"agents.sheep.count"}`.
struct Measure : detail::Named {
  constexpr Measure() = default;
  constexpr Measure(const char* quantity) : Named{quantity} {}

  const double* value_ = nullptr;
};

}  // namespace stigmo

// How an agent writes its children into birth buffers, from which birth_stages.hpp admits them.
#pragma once

#include <stigmo/kernels/detail/rules/agent_traits.hpp>
#include <stigmo/kernels/detail/rules/movement.hpp>
#include <stigmo/kernels/population_ref.hpp>

namespace stigmo::detail {

struct Parent {
  const AgentKernelParams& params;
  uint32 slot;
  int32 row;   ///< in which it began the step
  uint64 key;  ///< as in a Birth
};

/// The litters of one call of a rule: one for each population that it may add to.
class Litters {
 public:
  /// A child that does not fit is only counted. The error is reported once all have been counted.
  template <class Agent>
  void add(const OffspringPopulation& population, int32 offspring_refs, const Parent& parent,
           const Words<Agent>& state, const Spot& spot, bool is_volume) {
    const BirthBuffer& buffer = population.buffer_;
    const uint64 number = atomic_add(population.counts_->born, 1);
    if (number >= buffer.capacity) return;
    const auto child = static_cast<uint32>(number);
    const AgentColumns& children = buffer.children;
    children.at(AgentColumns::x, child) = bits_of(spot.x);
    children.at(AgentColumns::y, child) = bits_of(spot.y);
    for (int32 k = 0; k < state.count; ++k) children.at(AgentColumns::state + k, child) = state.words[k];
    STIGMO_ROLLED
    for (int32 rate = AgentColumns::state + state.count; rate < children.count; ++rate)
      children.at(rate, child) = 0;
    if (is_volume) children.at(children.z_column, child) = bits_of(spot.z);
    if (parent.params.has_fine_positions) {
      const AgentColumns& agents = parent.params.agents;
      children.remainder(AgentColumns::x, child) = agents.remainder(AgentColumns::x, parent.slot);
      children.remainder(AgentColumns::y, child) = agents.remainder(AgentColumns::y, parent.slot);
      if (is_volume) children.z_remainder(child) = agents.z_remainder(parent.slot);
    }

    // Masks choose the litter, since an index would move all of Self out of a GPU's registers.
    Litter own{};
    for (int32 k = 0; k <= max_offspring_refs; ++k) {
      if (k > offspring_refs) continue;
      const uint32 mask = -uint32{k == population.litter_};
      Litter& litter = litters_[k];
      if (litter.size == 0) litter.first_child = child;
      own = {own.size | (litter.size & mask), own.first_child | (litter.first_child & mask)};
      litter.size += mask & 1;
    }
    buffer.record(child, own.first_child, own.size, parent.row, parent.key);
  }

 private:
  /// It has no default values, since an array's constructor loop would slow the compilation of every rule.
  struct Litter {
    uint32 size;
    uint32 first_child;  ///< its place in the birth buffer
  };

  Litter litters_[1 + max_offspring_refs];
};

}  // namespace stigmo::detail

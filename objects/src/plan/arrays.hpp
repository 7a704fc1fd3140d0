// The device arrays that a world's stages read and write.
#pragma once

#include <stigmo/engine/detail/resource.hpp>

namespace stigmo::detail {

struct ArrayKind;
struct WorldPlan;

/// Names one array of a world.
struct Array {
  const ArrayKind* kind;
  std::size_t owner = 0;   ///< the index of a field or population, as the kind says
  std::size_t member = 0;  ///< tells apart an owner's arrays of one kind

  auto operator<=>(const Array&) const = default;
};

void fill_with_zeros(Device& device, const WorldPlan& plan, Array array);

/// A stage may define kinds of its own. The world allocates an array once a stage declares an access to it.
struct ArrayKind {
  enum Owner { world, field, population };
  enum Role {
    state,     ///< lasts from step to step, and has its memory in a Field, an AgentStore or the WorldState
    scratch,   ///< means nothing between steps, and is filled again whenever the state is replaced
    constant,  ///< is sized and filled once
  };

  const char* name;
  Owner owner;
  Role role;
  uint64 (*bytes)(const WorldPlan& plan, Array array) = nullptr;
  /// Runs in a task. Null if the memory may start with any contents.
  void (*fill)(Device& device, const WorldPlan& plan, Array array) = fill_with_zeros;

  constexpr Array operator()(std::size_t index = 0, std::size_t member = 0) const {
    return {this, index, member};
  }
};

namespace arrays {

/// A field has two planes. `values` is the current one, and `next_values` is what a cell rule writes.
inline constexpr ArrayKind values{"values", ArrayKind::field, ArrayKind::state};
inline constexpr ArrayKind next_values{"next values", ArrayKind::field, ArrayKind::state};
/// An agent lies where it began the step.
inline constexpr ArrayKind agents{"agents", ArrayKind::population, ArrayKind::state};
/// The counters of a cell rule.
inline constexpr ArrayKind cell_counters{"counters", ArrayKind::world, ArrayKind::state};
/// A stage that needs the step's number reads the clock, and a stage that can end a run writes it.
inline constexpr ArrayKind clock{"clock", ArrayKind::world, ArrayKind::state};

}  // namespace arrays

struct ArrayMemory {
  Allocation allocation;
  uint64 bytes = 0;
};

/// Gives the plan exactly the arrays that its program accesses, and returns those that must be filled.
std::vector<Array> provide_arrays(WorldPlan& plan, Executor& executor);

// Only tasks may call these.
void fill_arrays(Device& device, const WorldPlan& plan, std::span<const Array> fresh);
void refill_scratch(Device& device, const WorldPlan& plan);

}  // namespace stigmo::detail

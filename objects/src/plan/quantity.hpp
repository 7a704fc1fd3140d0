// The values of a whole world that stop conditions test and rules read.
#pragma once

#include <optional>
#include <stigmo/kernels/detail/stages/measure_stages.hpp>
#include <string>

namespace stigmo::detail {

struct WorldPlan;

struct QuantityPart {
  Statistic statistic = Statistic::count;
  std::size_t owner = 0;  ///< a field, a population or a cell rule
  bool is_of_cells = false;
  MemberType type = MemberType::real;  ///< this and the next as in Measuring
  int32 offset = 0;

  bool operator==(const QuantityPart&) const = default;
  /// The argument of the kernels that measure this quantity into `state`.
  Measuring measuring(MeasureState* state) const { return {statistic, type, offset, state}; }
};

/// Looks up a name such as "agents.sheep.energy.mean". Throws InputError if it can never be right. If the
/// world only lacks the field, population or cell rule so far, this returns nothing, and sets `missing` to
/// the message for that.
std::optional<QuantityPart> find_quantity(const std::string& name, const WorldPlan& plan,
                                          std::string& missing);

}  // namespace stigmo::detail

#include "rules/demand.hpp"

#include <stigmo/objects/detail/step_paths.hpp>
#include <utility>

namespace stigmo::detail {

std::atomic<bool> compiles_at_once{false};

std::optional<IfAbsent> Demand::add(double share) {
  if (total_ >= 1) return std::nullopt;
  const bool is_first = std::exchange(is_new_, false);
  total_ += compiles_at_once ? 1 : max(share, 0.0);
  if (total_ >= 1) return IfAbsent::compile;
  return is_first ? std::optional{IfAbsent::give_up} : std::nullopt;
}

}  // namespace stigmo::detail

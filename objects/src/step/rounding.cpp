#include "step/rounding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stigmo/kernels/detail/rules/movement.hpp>
#include <stigmo/kernels/detail/stages/deposits.hpp>
#include <stigmo/objects/detail/warnings.hpp>

namespace stigmo::detail {
namespace {

/// The distance between neighboring float32 positions at the world's far edge.
float position_spacing(const WorldPlan& plan) {
  const FieldShape& shape = plan.domain.shape;
  return spacing_below(static_cast<float>(std::max({shape.width, shape.layer_height(), shape.layers.depth})));
}

std::string describe_rounding(Rounded kind, const RulePart& part, const WorldPlan& plan) {
  if (kind == rounded_moves) {
    return fmt::format(
        "makes moves so short that rounding can change them by more than 1% or undo them, because float32 "
        "positions in this world are up to {:.2g} cells apart; turn on the world's fine_positions",
        position_spacing(plan));
  }
  const bool sends = std::ranges::any_of(part.named, &NamedBinding::sends);
  return fmt::format(
      "{} amounts that rounding to multiples of {:.2g} changes by more than 0.1% or turns into 0; "
      "measure {} in a smaller unit, so that amounts are at least {:.2g}",
      sends ? "deposits or sends" : "deposits", 1 / units_in_one, sends ? "them" : "the field",
      min_precise_deposit);
}

}  // namespace

void set_rounding_checks(AgentKernelParams& params, const WorldPlan& plan, const WorldClock& time) {
  params.has_fine_positions = plan.options.fine_positions;
  // The remainders that a move takes over and leaves behind must not make it exceed the reach.
  if (params.has_fine_positions) {
    params.reach += 2 * max_remainder;
    params.max_move += 2 * max_remainder;
  }
  const bool checks_moves = !params.has_fine_positions && time.rounded[rounded_moves] == 0;
  params.min_ignored_remark =
      checks_moves ? remark::of_move(min_spacings_in_move * position_spacing(plan)) : remark::shortest_move;
  params.min_unchecked_deposit = time.rounded[rounded_deposits] == 0 ? min_precise_deposit : 0x1p-149F;
}

void warn_of_rounding(const WorldState& world, const WorldPlan& plan, const WorldClock& before) {
  for (const Rounded kind : {rounded_moves, rounded_deposits}) {
    const uint32 population = world.time().rounded[kind];
    if (population == 0 || before.rounded[kind] != 0 || world.engine_rank.index() != 0) continue;
    const RulePart& part = plan.populations[population - 1];
    warn(world.name(), part.title() + ' ' + describe_rounding(kind, part, plan));
  }
}

}  // namespace stigmo::detail

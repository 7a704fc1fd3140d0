#include "rules/lane_choice.hpp"

namespace stigmo::detail {

LaneChoice::Costs& LaneChoice::costs_of(const RulePiece& piece) {
  return costs_[2 * piece.params.rule + (piece.phase == Phase::settle ? 1 : 0)];
}

LaneChoice::Choice LaneChoice::choose(const RulePiece& piece) {
  constexpr int64 trial_agents = 4 * lane_group_size;
  constexpr int64 agents_for_each_in_trial = 256;

  if (paths_.lanes != StepPaths::Lanes::if_faster)
    return {paths_.lanes == StepPaths::Lanes::always, piece.first};
  const std::lock_guard lock{mutex_};
  Costs& costs = costs_of(piece);
  const int64 agents = piece.end - piece.first;
  const int64 tried = costs.agents_until_trial > 0 ? 0 : min(agents, trial_agents);
  costs.agents_until_trial += tried * agents_for_each_in_trial - agents;
  return {costs.of_agent[1] <= costs.of_agent[0], piece.first + tried};
}

void LaneChoice::note(const RulePiece& piece, bool in_lanes, int64 agents, Clock::duration time) {
  const std::lock_guard lock{mutex_};
  if (in_lanes) paths_.agents_in_lanes += agents;
  double& cost = costs_of(piece).of_agent[in_lanes ? 1 : 0];
  const double measured = static_cast<double>(time.count()) / static_cast<double>(agents);
  // An interruption can make any one measurement far too long, so a cost rises only slowly.
  cost = cost == 0 ? measured : min(measured, 1.125 * cost);
}

}  // namespace stigmo::detail

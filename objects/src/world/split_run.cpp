#include "split_run.hpp"

#include "stepper.hpp"

namespace stigmo::detail {

Run submit_split_run(const std::shared_ptr<WorldState>& world, const std::shared_ptr<const WorldPlan>& plan,
                     int64 steps) {
  std::vector<MemberRun> runs;
  for (const std::shared_ptr<WorldState>& strip : parts_of(world)) {
    runs.push_back(
        {strip->member, uses_of(strip, *plan, true), [&state = *strip, plan](Device& device, int64 chunk) {
           return Stepper{device, state, state.localize(device, plan)}.advance(chunk);
         }});
  }
  return submit_run(std::move(runs), steps);
}

}  // namespace stigmo::detail

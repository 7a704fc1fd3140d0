#pragma once

#include <stigmo/kernels/detail/neighbors/neighbor_kernels.hpp>

#include "agents/launch_threads.hpp"
#include "resident/description.hpp"
#include "step/encounter_arrays.hpp"

namespace stigmo::detail {

/// Moves the agents that have asked to jump; see stigmo/kernels/detail/stages/jump_stages.hpp. A jump has no
/// radius, so the world is never split.
class PlaceJumpers final : public Stage, public BlockForm {
 public:
  explicit PlaceJumpers(const WorldPlan& plan) {
    reads(arrays::jumpers());
    writes(arrays::free_cells());
    for (std::size_t population = 0; population < plan.populations.size(); ++population) {
      reads(arrays::agents(population));
      if (plan.populations[population].code->jumps) writes(arrays::agents(population));
    }
  }

  void launch(const Step& step) const override {
    Device& device = step.device;
    const WorldPlan& plan = step.plan;
    Jumps jumps = jumps_of(plan);
    jumps.tick = step.tick();
    const auto over_slots = [&](const auto& kernel, bool needs_jumpers) {
      for (std::size_t index = 0; index < plan.populations.size(); ++index) {
        const AgentStore& store = *plan.populations[index].agents;
        const JumpingPopulation part{store.columns(), store.counts(), jumpers_of(plan, index),
                                     static_cast<int32>(index), plan.options.fine_positions};
        if (part.jumpers || !needs_jumpers) launch_over(device, kernel, store.capacity(), jumps, part);
      }
    };
    launch_over(device, clear_jumps_kernel, max(4 * jumps.free.size, jumps.buckets.size), jumps);
    over_slots(gather_jumpers_kernel, false);
    sum_levels(device, jumps.buckets);
    launch_over(device, find_free_cells_kernel, jumps.free.size, jumps);
    sum_levels(device, jumps.free);
    over_slots(place_jumpers_kernel, true);
  }

  /// Only the kernel of a rule that jumps holds this stage.
  const RuleCode* kernel(const WorldPlan& plan) const override {
    const auto jumps = [](const RulePart& part) { return part.code->jumps; };
    return std::find_if(plan.populations.rbegin(), plan.populations.rend(), jumps)->code;
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::jump, block.all_populations(), block.append(jumps_of(block.plan()))});
  }
};

}  // namespace stigmo::detail

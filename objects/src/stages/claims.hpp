#pragma once

#include <bitset>
#include <numeric>

#include "agents/launch_threads.hpp"
#include "resident/description.hpp"

namespace stigmo::detail {

/// Marks the cells in which the agents of all populations begin the step, and clears the Bids once a round.
class PrepareClaims final : public Stage, public BlockForm {
 public:
  using Populations = std::bitset<max_populations>;

  /// The populations in `marked` mark their own cells as they settle, for all steps of a round but its first.
  explicit PrepareClaims(const WorldPlan& plan, Populations marked = {}) : marked_{marked} {
    int64 every = 0;
    for (std::size_t population = 0; population < plan.populations.size(); ++population) {
      const RulePart& part = plan.populations[population];
      reads(arrays::agents(population));
      if (part.claims) every = std::gcd(every, part.every);
    }
    writes(arrays::bids());
    runs_every(every);
  }

  void begin_round(const Step& step) const override {
    fill_with_zeros(step.device, step.plan, arrays::bids());
  }

  void launch(const Step& step) const override {
    for (std::size_t population = 0; population < step.plan.populations.size(); ++population) {
      if (marked_[population] && step.offset != 0) continue;
      for_own_and_ghosts(step.plan, population, [&](const Agents& agents) {
        const AgentStore& store = agents.store();
        launch_over(step.device, mark_occupied_kernel, store.capacity(), step.tick(), store.columns(),
                    store.counts(), step.plan.domain.lattice(), bids_of(step.plan).occupied);
      });
    }
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::clear_bids});
    for (std::size_t population = 0; population < block.plan().populations.size(); ++population)
      block.add({BlockStage::mark_occupied, block.population(population)});
  }

 private:
  Populations marked_;
};

}  // namespace stigmo::detail

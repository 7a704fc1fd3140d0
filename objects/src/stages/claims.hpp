// What claims need before agents act; see stigmo/kernels/detail/stages/contests.hpp.
#pragma once

#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "agents/launch_threads.hpp"
#include "resident/description.hpp"

namespace stigmo::detail {

/// Clears the bids once a round, and the marks of occupied cells in every step.
class ClearClaims final : public Stage, public BlockForm {
 public:
  ClearClaims() {
    writes(arrays::bids());
    writes(arrays::occupied());
  }

  void begin_round(const Step& step) const override {
    fill_with_zeros(step.device, step.plan, arrays::bids());
  }
  void launch(const Step& step) const override {
    fill_with_zeros(step.device, step.plan, arrays::occupied());
  }
  void describe(Descriptions& block) const override { block.add({BlockStage::clear_claims}); }
};

/// Marks the cells in which a population's agents begin the step, whether or not that population claims.
class MarkOccupied final : public Stage, public BlockForm {
 public:
  explicit MarkOccupied(std::size_t population) : population_{population} {
    reads(arrays::agents(population));
    writes(arrays::occupied());
  }

  void launch(const Step& step) const override {
    for_own_and_ghosts(step.plan, population_, [&](const Agents& agents) {
      const AgentStore& store = agents.store();
      launch_over(step.device, mark_occupied_kernel, divide_up(store.capacity(), 4), step.tick(),
                  store.columns(), store.counts(), step.plan.domain.lattice(),
                  OccupiedCells{step.plan.data<uint32>(arrays::occupied())});
    });
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::mark_occupied, block.population(population_)});
  }

 private:
  std::size_t population_;
};

}  // namespace stigmo::detail

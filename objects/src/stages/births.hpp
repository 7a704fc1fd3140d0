#pragma once

#include "resident/description.hpp"

namespace stigmo::detail {

/// Gives a population's children their IDs and slots; see stigmo/kernels/detail/stages/birth_stages.hpp.
class AdmitChildren final : public Stage, public BlockForm {
 public:
  AdmitChildren(const WorldPlan& plan, std::size_t population) : population_{population} {
    runs_every(plan.populations[population].exposure.born_every);
    writes(arrays::agents(population));
    writes(arrays::clock());
  }

  void launch(const Step& step) const override {
    if (Subdomain* const subdomain = step.world.subdomain())
      return subdomain->admit_children(step.device, step.tick(), population_);
    step.plan.populations[population_].agents->admit_children(step.device, step.tick(),
                                                              static_cast<int32>(population_));
  }

  const RuleCode* kernel(const WorldPlan& plan) const override { return plan.populations[population_].code; }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::admit_children, block.population(population_)});
  }

 private:
  std::size_t population_;
};

}  // namespace stigmo::detail

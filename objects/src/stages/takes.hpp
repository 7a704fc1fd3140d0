// Serving takes; see stigmo/kernels/detail/stages/take_stages.hpp.
#pragma once

#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "agents/launch_threads.hpp"
#include "resident/description.hpp"

namespace stigmo::detail {

inline int64 max_takes(const WorldPlan& plan, std::size_t field) {
  return slots_bound_to(plan, field, MemberType::stock);
}

namespace arrays {

/// Empty where there are too few takers for a crowd to be slow.
inline constexpr ArrayKind crowds{
    "takes", ArrayKind::field, ArrayKind::scratch, [](const WorldPlan& plan, Array array) -> uint64 {
      const int64 count = max_takes(plan, array.owner);
      return count < 4 * int64{Crowd::min_takes} ? 0 : CrowdTable::bytes_for(count);
    }};

}  // namespace arrays

inline CrowdTable crowds_of(const WorldPlan& plan, std::size_t field) {
  return CrowdTable::in(plan.data<void>(arrays::crowds(field)), max_takes(plan, field));
}

/// What both stages of takes access.
class TakeStage : public Stage, public BlockForm {
 protected:
  explicit TakeStage(std::size_t field) : field_{field} {
    for (const Array array : {arrays::values(field), arrays::take_lists(field), arrays::crowds(field)}) {
      reads(array);
      writes(array);
    }
  }

  std::size_t field_;
};

/// Serves each cell that an agent of one population reached first, unless the cell has a crowd.
class ServeTakes final : public TakeStage {
 public:
  ServeTakes(std::size_t field, std::size_t population, std::size_t binding)
      : TakeStage{field}, population_{population}, binding_{binding} {}

  void launch(const Step& step) const override {
    for_own_and_ghosts(step.plan, population_, [&](const Agents& agents) {
      launch_over(step.device, serve_takes_kernel, agents.store().capacity(), step.tick(),
                  agents.store().counts(), agents.queues(binding_), crowds_of(step.plan, field_),
                  step.field(field_).values());
    });
  }

  const RuleCode* kernel(const WorldPlan& plan) const override { return plan.populations[population_].code; }

  void describe(Descriptions& block) const override {
    const Place rule = block.population(population_);
    const int32 member = block.plan().populations[population_].bindings[binding_].member.offset;
    block.add({BlockStage::serve_takes, rule, block.at<ResidentRule>(rule).env + member});
  }

 private:
  std::size_t population_;
  std::size_t binding_;
};

class ServeCrowds final : public TakeStage {
 public:
  explicit ServeCrowds(std::size_t field) : TakeStage{field} {}

  void launch(const Step& step) const override {
    const CrowdTable crowds = crowds_of(step.plan, field_);
    if (!crowds.header) return;
    for_each_bound_to(step.plan, field_, MemberType::stock, [&](std::size_t population, std::size_t binding) {
      for_own_and_ghosts(step.plan, population, [&](const Agents& agents) {
        launch_over(step.device, link_crowds_kernel, agents.store().capacity(), step.tick(),
                    agents.store().counts(), agents.queues(binding), crowds);
      });
    });
    launch_over(step.device, serve_crowds_kernel, max_takes(step.plan, field_), crowds,
                take_heads_of(step.plan, field_), step.field(field_).values());
  }

  /// In a block, one thread serves each cell however many take from it.
  void describe(Descriptions& /*block*/) const override {}
};

}  // namespace stigmo::detail

#pragma once

#include "resident/description.hpp"
#include "step/encounter_arrays.hpp"
#include "step/fused_work.hpp"

namespace stigmo::detail {

/// Runs a cell rule, which writes the fields that it sets to their other planes.
class RunCellRule final : public Stage, public BlockForm, public TileForm {
 public:
  RunCellRule(const WorldPlan& plan, std::size_t rule) : rule_{rule} {
    const RulePart& part = plan.cell_rules[rule];
    runs_every(part.every);
    writes(arrays::clock());
    for (const auto& [member, field] : part.bindings) {
      reads(arrays::values(field), static_cast<int32>(part.reach));
      if (member.type == MemberType::field) writes(arrays::next_values(field));
    }
    part.for_each_linked(MemberType::population, [&](const NamedBinding& binding) {
      reads(arrays::cell_list(binding.index), part.stride());
    });
    part.for_each_linked(MemberType::measure,
                         [&](const NamedBinding& binding) { reads(arrays::measure(binding.index)); });
    if (part.counts) writes(arrays::cell_counters(rule));
  }

  void launch(const Step& step) const override {
    step.device.launch(kernel(step.plan)->cell_step, cell_launch(step, rule_));
  }

  const RuleCode* kernel(const WorldPlan& plan) const override { return plan.cell_rules[rule_].code; }
  void describe(Descriptions& block) const override { block.add({BlockStage::act, block.cell_rule(rule_)}); }

  void join(FusedWork& work) const override {
    work.cell_rules.push_back(rule_);
    for (const Access& access : accesses()) {
      if (access.array.kind == &arrays::values) work.fields.try_emplace(access.array.owner);
    }
  }

 private:
  std::size_t rule_;
};

/// Once all cell rules have run, makes the values that one has set the field's current ones.
class AcceptValues final : public Stage, public BlockForm, public TileForm {
 public:
  AcceptValues(const WorldPlan& plan, std::size_t field) : field_{field} {
    runs_every(std::ranges::find(plan.cell_rules, plan.fields[field].setter, &RulePart::name)->every);
    reads(arrays::next_values(field));
    swaps(arrays::values(field));
  }

  void launch(const Step& step) const override { step.field(field_).swap_planes(); }
  /// A block works out the current plane from the step's number.
  void describe(Descriptions& /*block*/) const override {}
  void join(FusedWork& work) const override { work.fields[field_].is_set = true; }

 private:
  std::size_t field_;
};

}  // namespace stigmo::detail

#pragma once

#include <algorithm>

#include "resident/description.hpp"
#include "rules/rule_source.hpp"
#include "step/encounter_arrays.hpp"

namespace stigmo::detail {

/// What a rule's kernel does for the next step of the round, once it has stored an agent.
struct Preparations {
  bool marks_cells = false;       ///< as PrepareClaims would
  bool counts_into_bins = false;  ///< as ListAgents would
};

/// Runs `step` or `settle` for each agent of a population.
class RunAgents final : public Stage, public BlockForm {
 public:
  RunAgents(const WorldPlan& plan, std::size_t population, Phase phase, Preparations preparations = {})
      : population_{population}, settles_{phase == Phase::settle}, preparations_{preparations} {
    const RulePart& part = plan.populations[population];
    const int32 sight = part.sight();
    const int32 stride = part.stride();
    // `step` makes requests, and `settle` learns their outcomes.
    const auto contests = [&](Array array, int32 radius) {
      settles_ ? reads(array, radius) : writes(array, radius);
    };
    reads(arrays::agents(population));
    writes(arrays::agents(population), stride);
    writes(arrays::clock());
    for (std::size_t binding = 0; binding < part.bindings.size(); ++binding) {
      const auto& [member, field] = part.bindings[binding];
      reads(arrays::values(field), sight);
      if (member.type == MemberType::field) writes(arrays::deposits(field), stride);
      if (member.type == MemberType::exchange) writes(arrays::exchange_hosts(field), stride);
      if (member.type != MemberType::stock) continue;
      contests(arrays::take_lists(field), stride);
      contests(arrays::takes(population, binding), 0);
    }
    if (part.settles()) contests(arrays::pending(population), 0);
    if (part.settles() && plan.domain.shape.is_volume()) contests(arrays::progress_in_depth(population), 0);
    if (part.claims) contests(arrays::bids(), stride);
    runs_every(part.runs_every());

    part.for_each_linked(MemberType::population, [&](const NamedBinding& binding) {
      reads(arrays::cell_list(binding.index), sight);
      if (binding.captures) contests(arrays::capture_bids(binding.index), sight);
      if (binding.sends && !settles_) writes(arrays::inboxes(binding.index), sight);
    });
    if (part.sees() && part.settles()) contests(arrays::lookouts(population), 0);
    if (settles_ && part.exposure.is_captured) reads(arrays::capture_bids(population));
    if (settles_ && part.exposure.is_sent_to) reads(arrays::inboxes(population));
    part.for_each_linked(MemberType::offspring,
                         [&](const NamedBinding& binding) { writes(arrays::agents(binding.index), stride); });
    part.for_each_linked(MemberType::measure,
                         [&](const NamedBinding& binding) { reads(arrays::measure(binding.index)); });
    if (part.code->jumps) writes(arrays::jumpers());
  }

  void begin_round(const Step& step) const override {
    const RulePart& part = step.plan.populations[population_];
    // A cell list sorts its population in every step.
    if (!settles_ && !part.is_listed() && part.agents->sort_spatially(step.device, step.round))
      ++step.world.paths.sorts;
  }

  bool can_run_in_parts() const override { return !settles_; }

  void launch(const Step& step) const override {
    const SlotRange interior = step.part == StripPart::whole
                                   ? SlotRange{}
                                   : step.world.subdomain()->interior_slots(step.device, population_);
    if (step.part == StripPart::interior) {
      step.world.paths.agents_ahead_of_halos += interior.count();
      return launch_on(step, {step.plan, population_}, interior);
    }
    for_own_and_ghosts(step.plan, population_, [&](const Agents& agents) {
      const SlotRange done = agents.are_ghosts ? SlotRange{} : interior;
      launch_on(step, agents, {done.end, agents.store().all_slots().end});
      launch_on(step, agents, {0, done.first});
    });
  }

  const RuleCode* kernel(const WorldPlan& plan) const override { return plan.populations[population_].code; }

  void describe(Descriptions& block) const override {
    const Place rule = block.population(population_);
    block.add({settles_ ? BlockStage::settle : BlockStage::act, rule});
    if (block.at<ResidentRule>(rule).params.is_fast_path() && !block.plan().populations[population_].sees())
      block.prefer(settles_ ? BlockStage::settle_on_fast_path : BlockStage::act_on_fast_path,
                   arrays::agents(population_));
  }

 private:
  void launch_on(const Step& step, const Agents& agents, SlotRange slots) const {
    if (slots.count() == 0) return;
    auto launch = agent_launch(step, agents);
    launch.params.launched = slots;
    launch.params.marks_cells = preparations_.marks_cells;
    if (preparations_.counts_into_bins && step.offset + 1 < step.round)
      launch.params.encounters.bin_counts = step.plan.data<uint32>(arrays::bin_counts(population_));
    if (!step.device.cuda() && step.plan.allows_lanes(agents.part()) && launch.params.suits_lanes()) {
      const LaneCode lanes = lane_code_for(agents.part().rule, launch.params.lattice.passages != nullptr);
      launch.params.run_group = settles_ ? lanes.settle : lanes.step;
    }
    const RuleCode& code = *kernel(step.plan);
    step.device.launch(settles_ ? code.settle : code.step, launch);
  }

  std::size_t population_;
  bool settles_;
  Preparations preparations_;
};

}  // namespace stigmo::detail

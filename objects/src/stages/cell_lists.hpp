#pragma once

#include <stigmo/kernels/detail/neighbors/neighbor_kernels.hpp>

#include "agents/launch_threads.hpp"
#include "resident/description.hpp"
#include "step/encounter_arrays.hpp"

namespace stigmo::detail {

/// Makes a population's cell list; see stigmo/kernels/detail/neighbors/list_stages.hpp.
class ListAgents final : public Stage, public BlockForm {
 public:
  /// With `is_counted`, the population's rule counts its agents for all steps of a round but the first.
  ListAgents(const WorldPlan& plan, std::size_t population, bool is_counted = false)
      : population_{population}, is_counted_{is_counted} {
    const Exposure& exposure = plan.populations[population].exposure;
    runs_every(exposure.is_captured || exposure.is_sent_to ? 1 : exposure.seen_every);
    reads(arrays::agents(population));
    writes(arrays::cell_list(population));
    writes(arrays::bin_counts(population));
    if (exposure.is_captured) writes(arrays::capture_bids(population));
    if (exposure.is_sent_to) writes(arrays::inboxes(population));
  }

  void launch(const Step& step) const override {
    Device& device = step.device;
    Listing listing = listing_of(step.plan, population_);
    listing.tick = step.tick();
    const auto over_slots = [&](const auto& kernel) {
      for_own_and_ghosts(step.plan, population_, [&](const Agents& agents) {
        const AgentStore& store = agents.store();
        launch_over(device, kernel, max(store.capacity(), listing.list.bins() / 16), listing,
                    ListedStore{store.columns(), store.counts(), agents.are_ghosts});
      });
    };
    if (!is_counted_ || step.offset == 0) over_slots(count_into_bins_kernel);
    const int64 threads = round_up(int64{listing.bins.chunks} * (device.cuda() ? 32 : 1), 256);
    for (const auto* kernel : {&sum_bin_chunks_kernel, &start_bins_kernel})
      device.launch(*kernel, {threads}, threads, listing);
    over_slots(fill_bins_kernel);
    launch_over(device, rank_in_bins_kernel, listing.own.stride, listing);
  }

  /// A halt leaves the counts for a step that has not run.
  void end_round(const Step& step) const override {
    if (is_counted_ && step.round > 1)
      fill_with_zeros(step.device, step.plan, arrays::bin_counts(population_));
  }

  /// Only the kernel of a rule that sees agents holds this stage.
  const RuleCode* kernel(const WorldPlan& plan) const override {
    const auto seer = std::ranges::find_if(plan.populations, &RulePart::sees);
    return seer != plan.populations.end() ? seer->code
                                          : std::ranges::find_if(plan.cell_rules, &RulePart::sees)->code;
  }

  void describe(Descriptions& block) const override {
    block.add({BlockStage::list_agents, block.population(population_),
               block.append(listing_of(block.plan(), population_))});
  }

 private:
  std::size_t population_;
  bool is_counted_;
};

}  // namespace stigmo::detail

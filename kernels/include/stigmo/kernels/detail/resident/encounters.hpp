// The stages of a resident world that let agents see each other, jump and be measured. Each calls the
// functions that plain launches call, with barriers between them. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/neighbors/list_stages.hpp>
#include <stigmo/kernels/detail/resident/fields.hpp>
#include <stigmo/kernels/detail/stages/jump_stages.hpp>

namespace stigmo::detail {

inline void sum_in_block(const CountTree& counts) {
  __syncthreads();
  counts.for_each_level([](const CountTree& level, int64 /*counts*/) {
    across_block(level.groups(), [&](uint32 group) { level.sum_group(group); });
    __syncthreads();
  });
}

__noinline__ inline void list_in_block(const BlockStage& stage, int32 step) {
  const AgentKernelParams& params = shared_at<ResidentRule>(stage.subject).params;
  Listing listing = shared_at<Listing>(stage.detail);
  listing.tick = resident_tick(step);
  listing.own = params.agents;
  listing.own_counts = params.counts;
  const ListedStore store{params.agents, params.counts};
  count_into_bins(threadIdx.x, blockDim.x, listing, store);
  __syncthreads();
  sum_bin_chunks(threadIdx.x, blockDim.x, listing);
  __syncthreads();
  start_bins(threadIdx.x, blockDim.x, listing);
  __syncthreads();
  fill_bins(threadIdx.x, blockDim.x, listing, store);
  __syncthreads();
  rank_in_bins(threadIdx.x, blockDim.x, listing);
}

__noinline__ inline void jump_in_block(const BlockStage& stage, int32 step) {
  Jumps jumps = shared_at<Jumps>(stage.detail);
  jumps.tick = resident_tick(step);
  jumps.lattice = resident_world().lattice;
  const auto for_each_population = [rules = shared_at<PlacedList>(stage.subject)](const auto& visit) {
#pragma unroll 1
    for (uint32 index = 0; index < rules.count; ++index) {
      const AgentKernelParams& params =
          shared_at<ResidentRule>((&shared_at<Place>(rules.first))[index]).params;
      visit(JumpingPopulation{params.agents, params.counts, params.encounters.jumpers, params.rule});
    }
  };
  clear_jumps(threadIdx.x, blockDim.x, jumps);
  __syncthreads();
  for_each_population(
      [&](const JumpingPopulation& part) { gather_jumpers(threadIdx.x, blockDim.x, jumps, part); });
  sum_in_block(jumps.buckets);
  find_free_cells(threadIdx.x, blockDim.x, jumps);
  sum_in_block(jumps.free);
  for_each_population([&](const JumpingPopulation& part) {
    if (part.jumpers) place_jumpers(threadIdx.x, blockDim.x, jumps, part);
  });
}

/// A field is measured only as a step begins, since a stop on its sum is a stage of its own.
inline void measure_in_block(const BlockStage& stage, int32 step) {
  const auto& [measuring, cell_counters] = shared_at<ResidentMeasure>(stage.detail);
  if (measuring.statistic == Statistic::field_sum) {
    sum_exactly(shared_at<ResidentField>(stage.subject).plane(step), measuring.state->totals.sum);
  } else {
    const AgentKernelParams& params = shared_at<ResidentRule>(stage.subject).params;
    if (measuring.reads_members())
      total_members(threadIdx.x, blockDim.x, measuring, params.agents, params.counts);
    if (threadIdx.x == 0)
      total_counts(0, measuring, params.counts, cell_counters ? cell_counters : params.counts->counters);
    __syncthreads();
  }
  if (threadIdx.x == 0) finish_measure(0, resident_tick(step), measuring, &measuring.state->totals);
}

}  // namespace stigmo::detail

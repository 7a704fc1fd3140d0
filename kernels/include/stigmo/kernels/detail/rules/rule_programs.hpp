// Makes a RuleCode of a declared rule: how its kernels are launched on each kind of engine. For the host
// only.
#pragma once

#include <stigmo/kernels/detail/fused/tile_rule.hpp>
#include <stigmo/kernels/detail/rules/agent_lanes.hpp>
#include <stigmo/kernels/detail/rules/cell_runner.hpp>

namespace stigmo::detail {

/// `Entries::names` holds the kernels' names by phase. Then come those of the fast path: without contests,
/// and for `step` and `settle` with them. Last come `step` and `settle` in a volume.
template <class Declared, class Entries, Phase phase>
constexpr AgentProgram agent_program(const GpuCode& code) {
  using Runner = AgentRunner<Declared, phase>;
  using Launch = RuleLaunch<AgentKernelParams>;
  if constexpr (Runner::exists) {
    constexpr auto plan_gpu = [](const Launch& launch, const GpuLimits& limits) {
      auto blocks = static_cast<uint32>(divide_up(launch.params.launched.count(), Runner::block_threads));
      if (Declared::stigmo_gives_birth)
        blocks = min<uint32>(blocks, 8192 / Runner::block_threads * limits.multiprocessors);
      const bool has_contests = launch.params.has_contests();
      const char* entry = Entries::names[static_cast<int32>(phase)];
      if (Runner::has_fast_path(has_contests) && launch.params.is_fast_path())
        entry = Entries::names[3 + (has_contests ? static_cast<int32>(phase) : 0)];
      if (phase != Phase::start && launch.params.layers.is_volume())
        entry = Entries::names[5 + static_cast<int32>(phase)];
      return GpuLaunch{entry, blocks, Runner::block_threads};
    };
    constexpr auto plan_cpu = [](const Launch& launch, int32 threads) {
      return min<int64>(divide_up(launch.params.launched.count(), 1024), threads == 1 ? 1 : 8 * threads);
    };
    return make_program<Launch, plan_gpu, plan_cpu, Runner::run_part>(
        Entries::names[static_cast<int32>(phase)], code);
  } else {
    return {};
  }
}

template <class Declared, class Entries>
constexpr RuleCode described(const char* name, const GpuCode& code) {
  constexpr auto plan_resident = [](const void* arguments, const GpuLimits& /*limits*/) {
    const auto& launch = *static_cast<const ResidentLaunch*>(arguments);
    return GpuLaunch{Entries::resident, launch.worlds, launch.threads, launch.shared_bytes};
  };
  RuleCode rule{};
  rule.name = name;
  rule.state = layout_of<typename Declared::StateMembers>;
  rule.env = layout_of<typename Declared::EnvMembers>;
  rule.captured = layout_of<typename Declared::Captured>;
  rule.recipients = layout_of<typename Declared::Recipients>;
  rule.reach = evaluate<typename Declared::Reach, double>;
  rule.max_move = evaluate<typename Declared::MaxMove, double>;
  rule.claims = evaluate<typename Declared::Claims, bool>;
  rule.gives_birth = Declared::stigmo_gives_birth;
  rule.may_claim = Declared::stigmo_may_claim;
  rule.jumps = Declared::stigmo_jumps;
  rule.env_bytes = sizeof(typename Declared::Env);
  rule.resident = {{Entries::resident, &code, plan_resident, nullptr, nullptr}};
  return rule;
}

template <class Declared, bool has_walls>
constexpr LaneCode lane_code() {
  return {AgentLanes<Declared, Phase::step, has_walls>::entry(),
          AgentLanes<Declared, Phase::settle, has_walls>::entry()};
}

// At run time, each form of a rule's code for lanes is a library of its own, and STIGMO_ONLY_LANES says
// whether it is the one for walls. It takes as long to compile as all the rest, and only long runs on a CPU
// need it.
template <class Declared, class Entries>
constexpr RuleCode agent_code(const char* name, const GpuCode& code) {
  RuleCode rule = described<Declared, Entries>(name, code);
  rule.has_active_start = has_active_start<typename Declared::Type, Self>;
  rule.suits_lanes = AgentLanes<Declared, Phase::step, true>::suit_rule;
#ifdef STIGMO_ONLY_LANES
  rule.lanes[STIGMO_ONLY_LANES] = lane_code<Declared, STIGMO_ONLY_LANES != 0>();
#else
#ifndef STIGMO_WITHOUT_LANES
  rule.lanes[0] = lane_code<Declared, false>();
  rule.lanes[1] = lane_code<Declared, true>();
#endif
  rule.start = agent_program<Declared, Entries, Phase::start>(code);
  rule.step = agent_program<Declared, Entries, Phase::step>(code);
  rule.settle = agent_program<Declared, Entries, Phase::settle>(code);
#endif
  return rule;
}

/// `Entries::names` holds the names of the kernels for `step`, a fused pass, `start`, and `step` in a volume.
template <class Declared, class Entries, bool is_start>
constexpr CellProgram cell_program(const GpuCode& code) {
  using Launch = RuleLaunch<KernelParams>;
  constexpr auto plan_gpu = [](const Launch& launch, const GpuLimits& /*limits*/) {
    const int64 cells = int64{launch.params.lattice.width} * launch.params.rows.count;
    return GpuLaunch{Entries::names[is_start                           ? 2
                                    : launch.params.layers.is_volume() ? 3
                                                                       : 0],
                     static_cast<uint32>(divide_up(cells, rule_block_threads)), rule_block_threads};
  };
  constexpr auto plan_cpu = [](const Launch& launch, int32 threads) {
    const int32 rows = launch.params.rows.count;
    return min<int64>(divide_up(int64{launch.params.lattice.width} * rows, 8192), min(rows, 8 * threads));
  };
  return make_program<Launch, plan_gpu, plan_cpu, CellRunner<Declared>::template run_part<is_start>>(
      Entries::names[is_start ? 2 : 0], code);
}

template <class Declared, class Entries>
constexpr RuleCode cell_code(const char* name, const GpuCode& code) {
  RuleCode rule = described<Declared, Entries>(name, code);
#ifndef STIGMO_ONLY_LANES
  rule.cell_step = cell_program<Declared, Entries, false>(code);
  if constexpr (CellRunner<Declared>::has_start) {
    rule.has_active_start = true;
    rule.cell_start = cell_program<Declared, Entries, true>(code);
  }
  constexpr auto plan_fused = [](const void* arguments, const GpuLimits& /*limits*/) {
    return plan_fused_pass(Entries::names[1], static_cast<const RuleLaunch<FusedParams>*>(arguments)->params);
  };
  rule.fused = {{Entries::names[1], &code, plan_fused, nullptr, nullptr}};
  if constexpr (can_run_on_tiles<Declared>) rule.step_tile = TileRule<Declared>::run_on_cpu;
#endif
  return rule;
}

}  // namespace stigmo::detail

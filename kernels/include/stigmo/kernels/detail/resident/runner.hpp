// The kernel in which one block runs a whole world; see description.hpp. Each stage calls, for every agent or
// cell, the function that a plain launch calls. For GPUs only.
#pragma once

#include <stigmo/kernels/detail/resident/encounters.hpp>
#include <stigmo/kernels/detail/rules/agent_runner.hpp>
#include <stigmo/kernels/detail/rules/cell_runner.hpp>
#include <stigmo/kernels/detail/stages/birth_stages.hpp>
#include <stigmo/kernels/detail/stages/take_stages.hpp>
#include <stigmo/kernels/detail/stages/world_stages.hpp>

namespace stigmo::detail {

inline void serve_in_block(const AgentKernelParams& params, const StockRef& stock, int32 step) {
  float* const values = shared_at<ResidentField>(stock.key_.index).plane(step);
  serve_takes(threadIdx.x, blockDim.x, resident_tick(step), params.counts, stock.queues_, {}, values);
}

inline void admit_in_block(const AgentKernelParams& params, Tick tick) {
  if (params.counts->born == 0) return;
  const Births births{tick, params.birth_buffer, params.agents, params.counts};
  births.buffer.rows.for_each_level([&](const CountTree& level, int64 /*rows*/) {
    sum_birth_rows(threadIdx.x, blockDim.x, births, level);
    __syncthreads();
  });
  bucket_litters(threadIdx.x, blockDim.x, births);
  __syncthreads();
  births.buffer.buckets.for_each_level([&](const CountTree& level, int64 buckets) {
    sum_birth_buckets(threadIdx.x, blockDim.x, births, level, buckets);
    __syncthreads();
  });
  admit_children(threadIdx.x, blockDim.x, births);
  __syncthreads();
  if (threadIdx.x == 0) count_children(0, births, params.rule);
}

inline void stop_in_block(const BlockStage& stage, int32 step) {
  const auto& stop = shared_at<ResidentStop>(stage.detail);
  Quantity quantity{nullptr, nullptr, stop.counter};
  if (stage.kind == BlockStage::stop_on_sum) {
    auto& scratch = shared_at<SumScratch>(stop.scratch);
    const float* const values = shared_at<ResidentField>(stage.subject).plane(step + 1);
    if (!may_stop(stop, values, scratch)) return;
    sum_exactly(values, scratch.exact);
    quantity.sum = &scratch.exact;
  } else if (stage.kind == BlockStage::stop_on_measure) {
    quantity.measured = &shared_at<ResidentMeasure>(stage.subject).measuring.state->value;
  } else {
    quantity.counts = shared_at<ResidentRule>(stage.subject).params.counts;
  }
  if (threadIdx.x == 0) test_stop(0, resident_tick(step), quantity, stop.at_most, stop.at_least);
}

/// The stages that run no rule. They are not inlined, so they are compiled once for all the rules of a
/// header.
__noinline__ inline void run_common_stage(Place place, int32 step) {
  const ResidentWorld& world = resident_world();
  const auto& stage = shared_at<BlockStage>(place);
  const auto& field = shared_at<ResidentField>(stage.subject);
  if (stage.kind == BlockStage::diffuse_field) {
    field.neighbors == 4 ? diffuse_in_block<4, true, false>(field, step)
                         : diffuse_in_block<8, true, false>(field, step);
  } else if (stage.kind == BlockStage::diffuse_shared) {
    diffuse_in_block<8, true, true>(field, step);
  } else if (stage.kind == BlockStage::add_deposits) {
    flush_accumulator<false>(field, step);
  } else if (stage.kind == BlockStage::clear_bids) {
    if (step % steps_in_round != 0) return;
    const Bids bids = world.bids;
    across_block(tallied_cells(world.lattice.pitch, world.lattice.height), [&](uint32 cell) {
      bids.highest[cell] = 0;
      bids.occupied[cell] = 0;
    });
  } else if (stage.kind == BlockStage::mark_occupied) {
    const AgentKernelParams& params = shared_at<ResidentRule>(stage.subject).params;
    mark_occupied(threadIdx.x, blockDim.x, resident_tick(step), params.agents, params.counts, world.lattice,
                  world.bids.occupied);
  } else if (stage.kind == BlockStage::add_sources) {
    const auto& table = shared_at<SourceTable>(stage.detail);
    across_block(table.count, [&](uint32 index) {
      feed_sources(index, resident_tick(step), table, 1, world.lattice, field.plane(step));
    });
  } else if (stage.kind == BlockStage::measure) {
    measure_in_block(stage, step);
  } else if (stage.kind == BlockStage::empty_field) {
    across_block(resident_quads(),
                 [&](uint32 quad) { empty_field(quad, resident_tick(step), field.plane(step)); });
  } else if (stage.kind == BlockStage::stop_on_sum || stage.kind == BlockStage::stop_on_counts ||
             stage.kind == BlockStage::stop_on_measure) {
    stop_in_block(stage, step);
  } else {
    __trap();
  }
}

/// A rule's kernel parameters and Env as a launch would get them, in a thread's registers.
template <class Declared, class AnyParams>
struct ResidentArguments {
  AnyParams params;
  typename Declared::EnvMembers env;

  ResidentArguments(const ResidentRule& rule, int32 step)
      : params{rule.params}, env{shared_at<typename Declared::Env>(rule.env)} {
    params.tick = resident_tick(step);
    params.lattice.passages = resident_world().lattice.passages;
    params.lattice.first_row = params.lattice.absent_rows = 0;  // tells the compiler that it is no strip
    for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (__is_base_of(ConstFieldRef, Member)) {
        const auto& field = shared_at<ResidentField>(member.key_.index);
        member.values_ = field.plane(step);
        if constexpr (is_same<Member, FieldRef>) {
          member.accumulator_ = field.accumulator;
          member.accumulator_.remainders = in_global(field.accumulator.remainders);
          member.next_values_ = field.plane(step, 1);
        }
      } else if constexpr (__is_base_of(OffspringPopulation, Member)) {
        member.counts_ = shared_at<ResidentRule>(member.key_.index).params.counts;
      }
    });
  }

  /// Changes nothing, but tells the compiler what holds on the fast path.
  void specialize_for_fast_path() {
    params.tick.clock = in_shared(params.tick.clock);
    params.agents.words = in_shared(params.agents.words);
    for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (__is_base_of(ConstFieldRef, Member)) member.values_ = in_shared(member.values_);
      if constexpr (is_same<Member, FieldRef>) member.accumulator_ = in_shared(member.accumulator_);
    });
  }
};

template <class Declared>
struct ResidentAgents {
  static constexpr bool sees = env_count<Declared, MemberType::population> > 0;

  static void run(const BlockStage& stage, int32 step) {
    const auto& rule = shared_at<ResidentRule>(stage.subject);
    constexpr KernelVariant contested{.is_block = true, .is_fast_path = true};
    if (stage.kind == BlockStage::act_on_fast_path && !(contests && rule.params.has_contests())) {
      if constexpr (!takes && !sees) {
        constexpr KernelVariant fast{.is_block = true, .is_fast_path = true, .has_contests = false};
        constexpr KernelVariant fast_torus{
            .is_block = true, .is_fast_path = true, .has_contests = false, .is_torus = true};
        rule.params.lattice.edges == Edges::torus ? run_phase<Phase::step, fast_torus>(rule, step)
                                                  : run_phase<Phase::step, fast>(rule, step);
      }
    } else if (stage.kind == BlockStage::act_on_fast_path) {
      if constexpr (contests && !sees) run_phase<Phase::step, contested>(rule, step);
    } else if (stage.kind == BlockStage::settle_on_fast_path) {
      if constexpr (contests && !sees) run_phase<Phase::settle, contested>(rule, step);
    } else if (stage.kind == BlockStage::act) {
      run_phase<Phase::step>(rule, step);
    } else if (stage.kind == BlockStage::settle) {
      if constexpr (contests) run_phase<Phase::settle>(rule, step);
    } else if (stage.kind == BlockStage::serve_takes) {
      if constexpr (takes) serve_in_block(rule.params, shared_at<StockRef>(stage.detail), step);
    } else if (stage.kind == BlockStage::admit_children) {
      if constexpr (Declared::stigmo_gives_birth) admit_in_block(rule.params, resident_tick(step));
    } else if (stage.kind == BlockStage::jump) {
      if constexpr (Declared::stigmo_jumps) jump_in_block(stage, step);
    } else {
      __trap();
    }
  }

 private:
  static constexpr bool takes = AgentRunner<Declared, Phase::step>::takes;
  static constexpr bool contests = AgentRunner<Declared, Phase::step>::has_settle;

  template <Phase phase, KernelVariant variant = KernelVariant{.is_block = true}>
  static void run_phase(const ResidentRule& rule, int32 step) {
    using Runner = AgentRunner<Declared, phase>;
    const uint32 slots = rule.params.counts->slots;
    if (threadIdx.x / 32 * 32 >= slots) return;
    ResidentArguments<Declared, AgentKernelParams> arguments{rule, step};
    arguments.params.bids = {in_global(rule.params.bids.highest), resident_world().bids.occupied};
    arguments.params.has_fine_positions = false;  // tells the compiler that no resident world has them
    arguments.params.assume(variant);
    if constexpr (variant.is_fast_path) arguments.specialize_for_fast_path();
    if constexpr (variant.is_torus) {
      arguments.params.across.period = arguments.params.across.length;
      arguments.params.down.period = arguments.params.down.length;
    }
    const AgentKernelParams& params = arguments.params;
    const int64 tick = params.tick.number();
    ThreadCounters own_counters{};
    const auto env = Runner::with_notes(arguments.env);
    typename Runner::Record next{};
    if (threadIdx.x < slots) next = Runner::load(params.agents, threadIdx.x);
    across_block(slots, [&](uint32 slot) {
      const auto record = next;  // loaded while the last one ran
      if (slot + blockDim.x < slots) next = Runner::load(params.agents, slot + blockDim.x);
      Runner::template run<variant>(params, env, tick, slot, record, own_counters);
    });
    add_counts_of_warp<Runner::counters>(own_counters, params.counts->counters);
  }
};

template <class Declared>
struct ResidentCells {
  static constexpr bool sees = env_count<Declared, MemberType::population> > 0;

  static void run(const BlockStage& stage, int32 step) {
    const ResidentArguments<Declared, KernelParams> arguments{shared_at<ResidentRule>(stage.subject), step};
    const KernelParams& params = arguments.params;
    const int64 tick = params.tick.number();
    const Divisor columns = resident_world().columns;
    ThreadCounters own_counters{};
    across_block(params.lattice.width * params.lattice.height, [&](uint32 index) {
      const uint32 y = columns.quotient(index);
      const Cell cell{static_cast<int32>(index - y * columns.value), static_cast<int32>(y)};
      CellRunner<Declared>::run(params, arguments.env, tick, cell, own_counters);
    });
    add_counts_of_warp<CellRunner<Declared>::counters>(own_counters, params.counters);
  }
};

/// `RuleStages` is one of the two above. A launch copies arrays into shared memory once, and back once.
template <class RuleStages>
struct ResidentRunner {
  static void run_block(const ResidentLaunch& launch) {
    load_world(launch);
    const ResidentWorld& world = resident_world();
    const Place* const segment = &shared_at<Place>(world.segments) + launch.segment;
#pragma unroll 1
    for (int32 step = launch.first_step; step < min(launch.end_step, world.steps); ++step) {
      if (resident_tick(step).is_halted()) break;
#pragma unroll 1
      for (Place place = segment[0], end = segment[1]; place < end; place += sizeof(BlockStage)) {
        run_stage(place, step);
        __syncthreads();
      }
      const int32 in_round = resident_tick(step).offset + 1;
      if ((in_round == steps_in_round || step + 1 == world.steps) && launch.segment + 1 == launch.segments) {
        if (threadIdx.x == 0) end_round(0, world.clock, in_round);
        __syncthreads();
      }
    }
    store_world(launch);
  }

 private:
  /// The stages that cost most have a shorter form for shared memory.
  static void run_stage(Place place, int32 step) {
    const auto& stage = shared_at<BlockStage>(place);
    const auto& field = shared_at<ResidentField>(stage.subject);
    if (RuleStages::sees && stage.kind == BlockStage::list_agents) {
      if constexpr (RuleStages::sees) list_in_block(stage, step);
    } else if (stage.needs_rule()) {
      RuleStages::run(stage, step);
    } else if (stage.kind == BlockStage::add_shared_deposits) {
      flush_accumulator<true>(field, step);
    } else if (stage.kind == BlockStage::diffuse_open_torus) {
      diffuse_in_block<8, false, true>(field, step);
    } else {
      run_common_stage(place, step);
    }
  }
};

}  // namespace stigmo::detail

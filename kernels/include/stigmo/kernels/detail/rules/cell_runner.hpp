// The kernels that call a cell rule. `run` handles one cell, and is the same on every engine.
#pragma once

#include <stigmo/kernels/detail/rules/counter_sums.hpp>
#include <stigmo/kernels/detail/rules/declaration.hpp>
#if !STIGMO_ON_GPU
#include <stigmo/kernels/detail/rules/rule_guard.hpp>
#endif

namespace stigmo::detail {

template <class Declared>
struct CellRunner {
  using Rule = typename Declared::Type;
  using Env = typename Declared::Env;

  static constexpr int32 counters = env_count<Declared, MemberType::counter>;
  static constexpr bool has_start = has_active_start<Rule, CellSelf>;

  static_assert(__is_empty(Rule) && !Declared::stigmo_may_claim && !Declared::stigmo_gives_birth &&
                    !Declared::stigmo_jumps &&
                    env_count<Declared, MemberType::stock, MemberType::exchange, MemberType::offspring> ==
                        0 &&
                    Declared::Captured::StigmoTypes::count + Declared::Recipients::StigmoTypes::count == 0,
                "a cell rule has no state, stocks, exchanges, claims, births, captures, sends or jumps");

  template <bool is_start = false, bool is_volume = false>
  static void run(const KernelParams& params, const Env& env, int64 tick, Cell cell,
                  ThreadCounters& own_counters) {
    // A strip runs the rule on its halo too, and those cells count on their own strips.
    const bool counts = counters > 0 && params.own_rows.contain(cell.y, params.lattice.height);
    ThreadCounters of_cell{};
    // A start runs once, so one kernel serves planes and volumes.
    const bool has_layers = is_start ? params.layers.is_volume() : is_volume;
    const int32 layer = has_layers ? cell.y / params.layers.height : 0;
    CellSelf here{params, tick, {cell.x, cell.y - layer * params.layers.height}, {&of_cell, counters}};
    if (has_layers) here.enter_volume(static_cast<float>(layer) + 0.5F);
    here.is_starting_ = is_start;
    BatchQueue outer_queue;
    BatchQueue inner_queue;
    here.spare_queues_ = {&outer_queue, &inner_queue};
    typename Declared::EnvMembers members{env};
    for_each_member(members, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (is_same<Member, FieldRef>) member.next_values_[here.offset_of(cell)] = here.sense(member);
    });
    if (!params.lattice.is_wall(cell)) {
      if constexpr (is_start)
        Rule{}.start(here, env);
      else
        Rule{}.step(here, env);
    }
    for (int32 k = 0; k < counters; ++k) own_counters.add(k, counts ? of_cell.values[k] : 0, counters);
    if (here.is_at_fault()) [[unlikely]]
      here.report_fault();
  }

#if STIGMO_ON_GPU
  /// One thread per cell, along the rows. A cell moves 4 bytes for each field read and 4 for each field set.
  template <bool is_start, bool is_volume = false>
  static void run_block(const RuleLaunch<KernelParams, Env>& launch) {
    if constexpr (has_start || !is_start) {
      const KernelParams& params = launch.params;
      int64 x = int64{blockIdx.x} * rule_block_threads + threadIdx.x;
      const int64 y = split_index(x, params.lattice.width);
      ThreadCounters own_counters{};
      if (y < params.rows.count && !params.tick.is_halted()) {
        const Cell cell{static_cast<int32>(x), params.rows.at(static_cast<int32>(y), params.lattice.height)};
        run<is_start, is_volume>(params, launch.env, params.tick.number(), cell, own_counters);
      }
      add_counts<counters>(own_counters, params.counters);
    }
  }
#else
  template <bool is_start>
  static void run_part(const RuleLaunch<KernelParams>& launch, int64 part, int64 parts) {
    const KernelParams& params = launch.params;
    const auto first_cell = [&](int64 of_part) {
      return params.rows.count * of_part / parts * params.lattice.width;
    };
    const auto run_piece =
        params.layers.is_volume() ? run_cells<is_start, !is_start> : run_cells<is_start, false>;
    params.guard->run({params, nullptr, is_start ? Phase::start : Phase::step, &launch, run_piece,
                       first_cell(part), first_cell(part + 1)});
  }

  template <bool is_start, bool is_volume>
  static void run_cells(const void* arguments, int64 first, int64 end, volatile int64& progress) {
    const auto& launch = *static_cast<const RuleLaunch<KernelParams>*>(arguments);
    run_natively([&launch, first, end, &progress] {
      const KernelParams params = launch.params;
      Env env;
      copy_bytes(env, launch.env, sizeof env);
      const int64 tick = params.tick.number();
      const int64 width = params.lattice.width;
      ThreadCounters own_counters{};
      for (int64 row = first / width; row * width < end; ++row) {
        const int32 y = params.rows.at(static_cast<int32>(row), params.lattice.height);
        const auto last = static_cast<int32>(min(end - row * width, width));
        for (auto x = static_cast<int32>(max<int64>(first - row * width, 0)); x < last; ++x) {
          mark_progress(progress, row * width + x);
          run<is_start, is_volume>(params, env, tick, {x, y}, own_counters);
        }
      }
      add_counts<counters>(own_counters, params.counters);
    });
  }
#endif
};

}  // namespace stigmo::detail

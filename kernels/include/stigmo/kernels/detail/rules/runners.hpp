// The kernels that call a rule. `run` handles one agent or one cell, and is the same on every engine. It
// reaches memory only through the KernelParams and the Env, so they may point to any kind of memory.
#pragma once

#include <stigmo/kernels/detail/rules/declaration.hpp>
#include <stigmo/kernels/kernel.hpp>
#if !STIGMO_ON_GPU
#include <stigmo/kernels/detail/rules/rule_guard.hpp>
#endif

namespace stigmo::detail {

inline constexpr uint32 rule_block_threads = 256;

template <class Declared, Phase phase>
struct AgentRunner {
  using Rule = typename Declared::Type;
  using Env = typename Declared::Env;
  using StateTypes = typename Declared::StateMembers::StigmoTypes;
  using EnvTypes = typename Declared::EnvMembers::StigmoTypes;
  using Columns = AgentColumns;

  static constexpr int32 counters = EnvTypes::template count_of<MemberType::counter>;
  static constexpr bool takes = EnvTypes::template count_of<MemberType::stock> > 0;
  static constexpr bool contests = Declared::stigmo_may_claim || takes;
  static constexpr bool has_start = requires { &Rule::start; };
  static constexpr bool has_settle = requires { &Rule::settle; };
  static constexpr bool exists = phase == Phase::step || (phase == Phase::start ? has_start : has_settle);

  /// Whether any launch can need this variant of the fast path.
  static constexpr bool has_fast_path(bool has_contests) {
    return phase != Phase::start && (has_contests ? contests : phase == Phase::step && !takes);
  }

  static_assert(contests == has_settle,
                "a rule has a settle function if, and only if, it has a StockRef or claims()");
  static_assert(Words<Rule>::count <= max_state_words, "an agent's state has at most 128 bytes");
  static_assert(StateTypes::template count_of<MemberType::real, MemberType::integer, MemberType::flag> ==
                    StateTypes::count,
                "fields and counters belong in the rule's Env");

  /// All the words of an agent's slot except its ID.
  struct Record {
    uint32 x;
    uint32 y;
    Words<Rule> state;
  };

  static Record load(const Columns& agents, uint32 slot) {
    Record record{agents.at(Columns::x, slot), agents.at(Columns::y, slot), {}};
    for (int32 k = 0; k < Words<Rule>::count; ++k)
      record.state.words[k] = agents.at(Columns::state + k, slot);
    return record;
  }

  /// The Env with each field's usual deposit loaded, as `run` needs it. The start phase skips that, since it
  /// deposits nothing and a strip has no accumulators yet.
  static typename Declared::EnvMembers with_notes(const Env& env) {
    typename Declared::EnvMembers members{env};
    for_each_member(members, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (is_same<Member, FieldRef> && phase != Phase::start)
        member.accumulator_.usual = member.accumulator_.note->usual;
    });
    return members;
  }

  template <KernelVariant variant = KernelVariant{}>
  static void run(const AgentKernelParams& params, const Env& env, int64 tick, uint32 slot, const Record& old,
                  ThreadCounters& own_counters) {
    if (old.x == Columns::vacant) return;
    Rule agent;
    copy_bytes(agent, old.state, sizeof agent);
    Self me{params, traits(), tick, slot, float_of(old.x), float_of(old.y), own_counters};
    me.variant_ = variant;
    if constexpr (phase == Phase::start) {
      agent.start(static_cast<const Self&>(me), env);
    } else if constexpr (phase == Phase::step) {
      agent.step(me, env);
      if (params.bids) me.stand_ground();
      if (contests && params.pending.claims) me.pause();
    } else {
      me.resume();
      agent.settle(me, env);
    }
    const Words<Rule> state = me.words_of(agent);
    if (me.is_dead_ && !me.is_at_fault()) {  // an agent at fault stays, so that the error can show it
      vacate(params, slot);
    } else {
      me.for_each_float(state, [&](float value, uint32 /*word*/) { me.expect_finite(value); });
      store(params.agents, slot, old, me, state);
    }
    if (!me.has_worse_than(params.min_ignored_remark)) [[likely]]
      return;
    if (!me.is_at_fault()) return me.count_rounding();
    me.for_each_float(state, [&](float value, uint32 word) {
      me.require_finite(value, Violation::state_not_finite, word);
    });
    me.report_fault();
  }

#if STIGMO_ON_GPU
  /// One thread per agent, which reads 8 bytes and its state, and writes what it changes. Sorting keeps a
  /// block's agents close on the grid, so that they share cache lines. `step` goes up the grid, while
  /// `settle` and diffusion go down, so each kernel begins with what the previous one left in the L2 cache.
  template <bool is_fast_path = false, bool has_contests = true>
  static void run_block(const RuleLaunch<AgentKernelParams, Env>& launch) {
    if constexpr (exists && (!is_fast_path || has_fast_path(has_contests))) {
      AgentKernelParams params = launch.params;
      constexpr KernelVariant variant{.is_fast_path = is_fast_path, .has_contests = has_contests};
      params.assume(variant);
      const uint32 slots = params.counts->slots;
      const int64 tick = params.tick.number();
      const bool is_halted = phase != Phase::start && params.tick.is_halted();
      ThreadCounters own_counters{};
      if constexpr (Declared::stigmo_gives_birth) {
        // Most of the capacity may be unused, so a limited number of blocks loop over the slots in use.
        const Env env = with_notes(launch.env);
        const uint32 blocks = is_halted ? 0 : (slots + rule_block_threads - 1) / rule_block_threads;
        STIGMO_ROLLED
        for (uint32 block = blockIdx.x; block < blocks; block += gridDim.x) {
          const uint32 slot = (blocks - 1 - block) * rule_block_threads + threadIdx.x;
          if (slot < slots) run<variant>(params, env, tick, slot, load(params.agents, slot), own_counters);
        }
      } else {
        const uint32 slot =
            (phase == Phase::settle ? blockIdx.x : gridDim.x - 1 - blockIdx.x) * rule_block_threads +
            threadIdx.x;
        const Record record = slot < params.max_slots ? load(params.agents, slot) : Record{};
        const Env env = with_notes(launch.env);
        __syncwarp();  // keeps all these loads in flight at once, instead of some behind a test of others
        if (slot < slots && !is_halted) run<variant>(params, env, tick, slot, record, own_counters);
      }
      if constexpr (counters > 0) add_counts_of_block(own_counters, *params.counts);
    }
  }

  static void add_counts_of_warp(const ThreadCounters& own_counters, int64* totals) {
    for (int32 k = 0; k < counters; ++k) {
      auto sum = static_cast<long long>(own_counters.values[k]);
      if (!__any_sync(~0U, sum != 0)) continue;
      for (int32 lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0U, sum, lanes);
      if (threadIdx.x % 32 == 0) atomic_add(totals[k], sum);
    }
  }

  /// Sums in shared memory first: one global atomic per warp, all to one address, is slower than most rules.
  static void add_counts_of_block(const ThreadCounters& own_counters, PopulationCounts& counts) {
    __shared__ int64 totals[max_counters];
    const uint32 k = threadIdx.x;
    if (k < counters) totals[k] = 0;
    __syncthreads();
    add_counts_of_warp(own_counters, totals);
    __syncthreads();
    if (k < counters && totals[k] != 0) atomic_add(counts.counters[k], totals[k]);
  }
#else
  static void run_part(const RuleLaunch<AgentKernelParams>& launch, int64 part, int64 parts) {
    const AgentKernelParams& params = launch.params;
    const int64 slots = params.counts->slots;
    params.guard->run({params, &params.agents, phase, &launch, run_slots, slots * part / parts,
                       slots * (part + 1) / parts});
  }

  static void run_slots(const void* arguments, int64 first, int64 end, volatile int64& progress) {
    const auto& launch = *static_cast<const RuleLaunch<AgentKernelParams>*>(arguments);
    run_natively([&launch, first, end, &progress] {
      const AgentKernelParams params = launch.params;  // local copies, which no store can alias
      Env given;
      copy_bytes(given, launch.env, sizeof given);
      const Env env = with_notes(given);
      const int64 tick = params.tick.number();
      ThreadCounters own_counters{};
      for (auto slot = static_cast<uint32>(first), last = static_cast<uint32>(end); slot < last; ++slot) {
        mark_progress(progress, slot);
        run(params, env, tick, slot, load(params.agents, slot), own_counters);
      }
      for (int32 k = 0; k < counters; ++k) atomic_add(params.counts->counters[k], own_counters.values[k]);
    });
  }
#endif

 private:
  static AgentTraits traits() {
    typename Declared::StateMembers members{};
    uint32 float_words = 0;
    for_each_member(members, [&]<class Member>(Member& /*member*/, int32 offset) {
      if constexpr (is_same<Member, float>) float_words |= 1U << offset / 4;
    });
    return {phase,
            Declared::stigmo_may_claim,
            Declared::stigmo_gives_birth ? &type_tag<Rule> : nullptr,
            counters,
            EnvTypes::template count_of<MemberType::field>,
            float_words};
  }

  /// The compiler can see that a word is unchanged if the rule never assigns it, and then drops the store. In
  /// shared memory, storing costs less than comparing.
  static void store(const Columns& agents, uint32 slot, const Record& old, const Self& me,
                    const Words<Rule>& state) {
    const auto update = [&](int32 column, uint32 before, uint32 after) {
      if ((me.variant_.is_block && me.variant_.is_fast_path) || !is_always_true(before == after))
        agents.at(column, slot) = after;
    };
    update(Columns::x, old.x, bits_of(me.x()));
    update(Columns::y, old.y, bits_of(me.y()));
    for (int32 k = 0; k < Words<Rule>::count; ++k)
      update(Columns::state + k, old.state.words[k], state.words[k]);
  }

  /// On a CPU a store costs less than a branch that is hard to predict.
  static bool is_always_true(bool condition) {
#if STIGMO_ON_GPU
    return condition;
#else
    return __builtin_constant_p(condition) && condition;
#endif
  }

  static void vacate(const AgentKernelParams& params, uint32 slot) {
    params.agents.at(Columns::x, slot) = Columns::vacant;
    const uint32 earlier = atomic_add(params.counts->vacated, 1);
    if (Declared::stigmo_gives_birth) params.birth_buffer.vacancies[earlier] = slot;
  }
};

template <class Declared>
struct CellRunner {
  using Rule = typename Declared::Type;
  using Env = typename Declared::Env;

  static_assert(
      __is_empty(Rule) && !Declared::stigmo_may_claim && !Declared::stigmo_gives_birth &&
          Declared::EnvMembers::StigmoTypes::template count_of<MemberType::stock, MemberType::counter> == 0,
      "a cell rule has no state, stocks, counters, claims or births");

  static void run(const KernelParams& params, const Env& env, int64 tick, Cell cell) {
    CellSelf here{params, tick, cell};
    typename Declared::EnvMembers members{env};
    for_each_member(members, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (is_same<Member, FieldRef>) member.next_values_[here.offset_of(cell)] = here.sense(member);
    });
    if (!params.lattice.is_wall(cell)) Rule{}.step(here, env);
    if (here.is_at_fault()) [[unlikely]]
      here.report_fault();
  }

#if STIGMO_ON_GPU
  /// One thread per cell, along the rows. A cell moves 4 bytes for each field read and 4 for each field set.
  static void run_block(const RuleLaunch<KernelParams, Env>& launch) {
    const KernelParams& params = launch.params;
    int64 x = int64{blockIdx.x} * rule_block_threads + threadIdx.x;
    const int64 y = split_index(x, params.lattice.width);
    if (y >= params.rows.count || params.tick.is_halted()) return;
    run(params, launch.env, params.tick.number(),
        {static_cast<int32>(x), params.rows.at(static_cast<int32>(y), params.lattice.height)});
  }
#else
  static void run_part(const RuleLaunch<KernelParams>& launch, int64 part, int64 parts) {
    const KernelParams& params = launch.params;
    const auto first_cell = [&](int64 of_part) {
      return params.rows.count * of_part / parts * params.lattice.width;
    };
    params.guard->run(
        {params, nullptr, Phase::step, &launch, run_cells, first_cell(part), first_cell(part + 1)});
  }

  static void run_cells(const void* arguments, int64 first, int64 end, volatile int64& progress) {
    const auto& launch = *static_cast<const RuleLaunch<KernelParams>*>(arguments);
    run_natively([&launch, first, end, &progress] {
      const KernelParams params = launch.params;
      Env env;
      copy_bytes(env, launch.env, sizeof env);
      const int64 tick = params.tick.number();
      const int64 width = params.lattice.width;
      for (int64 row = first / width; row * width < end; ++row) {
        const int32 y = params.rows.at(static_cast<int32>(row), params.lattice.height);
        const auto last = static_cast<int32>(min(end - row * width, width));
        for (auto x = static_cast<int32>(max<int64>(first - row * width, 0)); x < last; ++x) {
          mark_progress(progress, row * width + x);
          run(params, env, tick, {x, y});
        }
      }
    });
  }
#endif
};

}  // namespace stigmo::detail

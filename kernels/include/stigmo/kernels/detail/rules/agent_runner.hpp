// The kernels that call an agent's rule. `run` handles one agent, and is the same on every engine. It reaches
// memory only through the KernelParams and the Env, so they may point to any kind of memory.
#pragma once

#include <stigmo/kernels/detail/rules/counter_sums.hpp>
#include <stigmo/kernels/detail/rules/declaration.hpp>
#if !STIGMO_ON_GPU
#include <stigmo/kernels/detail/rules/rule_guard.hpp>
#endif

namespace stigmo::detail {

/// A rule that sees agents gets small blocks. Its searches take far longer in a crowd, and a block holds its
/// registers until its slowest warp has ended.
template <class Declared>
inline constexpr uint32 agent_block_threads =
    env_count<Declared, MemberType::population> > 0 ? rule_block_threads / 2 : rule_block_threads;

template <class Declared, Phase phase>
struct AgentRunner {
  using Rule = typename Declared::Type;
  using Env = typename Declared::Env;
  using StateTypes = typename Declared::StateMembers::StigmoTypes;
  using Columns = AgentColumns;

  static constexpr int32 counters = env_count<Declared, MemberType::counter>;
  static constexpr bool takes = env_count<Declared, MemberType::stock> > 0;
  static constexpr bool sees = env_count<Declared, MemberType::population> > 0;
  static constexpr uint32 block_threads = agent_block_threads<Declared>;
  static constexpr bool has_start = requires { &Rule::start; };
  static constexpr bool has_settle = requires { &Rule::settle; };
  static constexpr bool may_mark_cells =
      STIGMO_ON_GPU && phase == Phase::settle && Declared::stigmo_may_claim;
  static constexpr bool may_count_into_bins = STIGMO_ON_GPU && phase == Phase::step && sees;
  static constexpr bool exists = phase == Phase::step || (phase == Phase::start ? has_start : has_settle);

  /// Whether any launch can need this variant of the fast path. A rule that sees agents has none: its time
  /// goes to its searches, and each variant would compile them again.
  static constexpr bool has_fast_path(bool has_contests) {
    return !sees && phase != Phase::start && (has_contests ? has_settle : phase == Phase::step && !takes);
  }

  static_assert(has_settle ||
                    !(takes || Declared::stigmo_may_claim || Declared::Captured::StigmoTypes::count > 0),
                "a rule with a StockRef, claims() or captures(...) needs a settle function");
  static_assert(Words<Rule>::count <= max_state_words, "an agent's state has at most 128 bytes");
  static_assert(StateTypes::template count_of<MemberType::real, MemberType::integer, MemberType::flag> ==
                    StateTypes::count,
                "fields, populations, measures and counters belong in the rule's Env");

  /// All the words of an agent's slot that every variant of a kernel loads.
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

  /// The Env with each field's usual deposit loaded, as `run` needs it. A `start` that cannot deposit
  /// skips that, since a strip then has no accumulators yet.
  static typename Declared::EnvMembers with_notes(const Env& env) {
    typename Declared::EnvMembers members{env};
    for_each_member(members, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (is_same<Member, FieldRef> && (phase != Phase::start || has_active_start<Rule, Self>))
        member.accumulator_.usual = member.accumulator_.note->usual;
    });
    return members;
  }

  template <KernelVariant variant = KernelVariant{}>
  static void run(const AgentKernelParams& params, const Env& env, int64 tick, uint32 slot, const Record& old,
                  ThreadCounters& own_counters) {
    if (old.x == Columns::vacant) return;
    if (sees && phase == Phase::step && params.tick.is_muted && !is_needed(params, slot)) [[unlikely]]
      return vacate(params, slot);
    Rule agent;
    copy_bytes(agent, old.state, sizeof agent);
    Self me{params, traits(), tick, slot, float_of(old.x), float_of(old.y), own_counters};
    me.variant_ = variant;
    // A start runs once, so one kernel serves planes and volumes.
    if (phase == Phase::start ? params.layers.is_volume() : variant.is_volume)
      me.enter_volume(float_of(params.agents.at(params.agents.z_column, slot)));
    if (prefetches(variant) && params.may_claim()) prefetch_near(me, env);
    BatchQueue outer_queue;
    BatchQueue inner_queue;
    me.spare_queues_ = {&outer_queue, &inner_queue};
    Lookout* const lookouts = sees && has_settle ? params.encounters.lookouts : nullptr;
    if constexpr (phase == Phase::start) {
      if constexpr (has_active_start<Rule, Self>)
        agent.start(me, env);
      else
        agent.start(static_cast<const Self&>(me), env);
    } else if constexpr (phase == Phase::step) {
      if (variant.is_block || !params.is_resting) {
        end_exchanges(params.agents, slot);
        agent.step(me, env);
      }
      if (has_settle && params.has_contests()) me.pause();
      if (lookouts) lookouts[slot] = {me.start_.x, me.start_.y, me.target_bid_};
    } else {
      me.resume();
      if constexpr (sees) {
        const Lookout lookout = lookouts[slot];
        me.start_ = {lookout.x, lookout.y, me.start_.z};
        me.target_bid_ = lookout.target_bid;
      }
      if (!variant.is_block && params.is_resting && !me.was_captured() && me.received() == 0) return;
      agent.settle(me, env);
    }
    const Words<Rule> state = me.words_of(agent);
    const uint32 float_words = me.traits_.float_words;
    const bool is_gone =
        me.is_dead_ && !me.is_at_fault();  // one at fault stays, so that the error can show it
    if (Declared::stigmo_jumps && (me.is_jumping_ || is_gone))
      params.encounters.jumpers[slot].has_asked = !is_gone;
    if (is_gone) {
      vacate(params, slot);
    } else {
      me.for_each_float(state, float_words, [&](float value, uint32 /*word*/) { me.expect_finite(value); });
      store(params.agents, slot, old, me, state);
      if (may_mark_cells && !variant.is_block && params.marks_cells) me.mark_cell_for_next_step();
      if (may_count_into_bins && !variant.is_block && params.encounters.bin_counts)
        count_into_bin(params, env, slot);
    }
    if (!me.has_worse_than(params.min_ignored_remark)) [[likely]]
      return;
    if (!me.is_at_fault()) return me.count_rounding();
    me.for_each_float(state, float_words, [&](float value, uint32 word) {
      me.require_finite(value, Violation::state_not_finite, word);
    });
    me.report_fault();
  }

#if STIGMO_ON_GPU
  /// One thread per agent, which reads 8 bytes and its state, and writes what it changes. Sorting keeps a
  /// block's agents close on the grid, so that they share cache lines. `step` goes up the grid, while
  /// `settle` and diffusion go down, so each kernel begins with what the previous one left in the L2 cache.
  template <bool is_fast_path = false, bool has_contests = true, bool is_volume = false>
  static void run_block(const RuleLaunch<AgentKernelParams, Env>& launch) {
    if constexpr (exists && (!is_fast_path || has_fast_path(has_contests))) {
      AgentKernelParams params = launch.params;
      constexpr KernelVariant variant{
          .is_fast_path = is_fast_path, .has_contests = has_contests, .is_volume = is_volume};
      params.assume(variant);
      const uint32 slots = params.counts->slots;
      const int64 tick = params.tick.number();
      const bool is_halted = phase != Phase::start && params.tick.is_halted();
      ThreadCounters own_counters{};
      if constexpr (Declared::stigmo_gives_birth) {
        // Most of the capacity may be unused, so a limited number of blocks loop over the slots in use.
        const Env env = with_notes(launch.env);
        const uint32 blocks = is_halted ? 0 : (slots + block_threads - 1) / block_threads;
        STIGMO_ROLLED
        for (uint32 block = blockIdx.x; block < blocks; block += gridDim.x) {
          const uint32 slot = (blocks - 1 - block) * block_threads + threadIdx.x;
          if (slot < slots) run<variant>(params, env, tick, slot, load(params.agents, slot), own_counters);
        }
      } else {
        // Counting from `launched.first` instead would cost some rules four more registers.
        const uint32 slot =
            (phase == Phase::settle ? blockIdx.x * block_threads
                                    : params.launched.end - (blockIdx.x + 1) * block_threads) +
            threadIdx.x;
        const Record record = slot < params.max_slots ? load(params.agents, slot) : Record{};
        if (prefetches(variant) && params.may_claim() && slot < params.max_slots) {
          prefetch(&params.agents.at(Columns::id_low, slot));
          if (phase == Phase::settle) prefetch(params.pending.claims + slot);
        }
        const Env env = with_notes(launch.env);
        __syncwarp();  // keeps all these loads in flight at once, instead of some behind a test of others
        if (slot < slots && !is_halted) run<variant>(params, env, tick, slot, record, own_counters);
      }
      add_counts<counters>(own_counters, params.counts->counters);
    }
  }
#else
  static void run_part(RuleLaunch<AgentKernelParams> launch, int64 part, int64 parts) {
    launch.params.is_alone = parts == 1;
    const AgentKernelParams& params = launch.params;
    const int64 first = params.launched.first;
    const int64 slots = min(params.launched.end, params.counts->slots) - first;
    const auto run_piece = params.layers.is_volume() ? run_slots < phase != Phase::start > : run_slots<false>;
    params.guard->run({params, &params.agents, phase, &launch, run_piece, first + slots * part / parts,
                       first + slots * (part + 1) / parts, params.run_group});
  }

  template <bool is_volume>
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
        run<KernelVariant{.is_volume = is_volume}>(params, env, tick, slot, load(params.agents, slot),
                                                   own_counters);
      }
      add_counts<counters>(own_counters, params.counts->counters);
    });
  }
#endif

 private:
  template <class, Phase, bool>
  friend class AgentLanes;

  static AgentTraits traits() {
    return {phase,
            Declared::stigmo_may_claim,
            Declared::stigmo_gives_birth ? &type_tag<Rule> : nullptr,
            counters,
            env_count<Declared, MemberType::field>,
            float_words_of<Rule>(),
            env_count<Declared, MemberType::offspring>,
            Declared::stigmo_jumps,
            !is_same<typename Declared::MaxMove, typename Declared::Unlimited>};
  }

  /// A claim is a chain of loads that each wait for the last, so a GPU starts them early. Only the fast path
  /// has registers to spare for that.
  static constexpr bool prefetches(KernelVariant variant) {
    return Declared::stigmo_may_claim && variant.is_fast_path && !variant.is_block;
  }

  /// Most claims are for a cell close by, whose mark and tallies lie in the cache lines of the agent's own.
  static void prefetch_near(const Self& me, const Env& env) {
    const uint64 word = me.tally_word_of(me.place());
    if constexpr (phase == Phase::step) {
      prefetch(me.agents().bids.occupied + tally_index(word, 0));
    } else if constexpr (phase == Phase::settle) {
      typename Declared::EnvMembers members{env};
      for_each_member(members, [&]<class Member>(Member& member, int32 /*offset*/) {
        if constexpr (is_same<Member, FieldRef>) prefetch(member.accumulator_.tallies + word);
      });
    }
  }

  static void count_into_bin(const AgentKernelParams& params, const Env& env, uint32 slot) {
    uint32 bin = 0;
    typename Declared::EnvMembers members{env};
    for_each_member(members, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (__is_base_of(SeenPopulation, Member)) {
        if (member.is_own_) bin = member.list_.bin_of(params.agents, slot);
      }
    });
    atomic_add(params.encounters.bin_counts[bin], 1);
  }

  static void end_exchanges(const Columns& agents, uint32 slot) {
    for (int32 k = 0; k < 2 * env_count<Declared, MemberType::exchange>; ++k)
      agents.at(Columns::state + Words<Rule>::count + k, slot) = 0;
  }

  /// The outermost ghosts are there only to be seen. They would miss some of their own neighbors, and so
  /// might divide by 0 where the real agent does not.
  static bool is_needed(const AgentKernelParams& params, uint32 ghost) {
    return params.rows.contain(params.agents.cell(ghost).y, params.lattice.height);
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
    if (me.is_volume()) agents.at(agents.z_column, slot) = bits_of(me.z());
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
    params.counts->add_vacancy(slot, Declared::stigmo_gives_birth ? params.birth_buffer.vacancies : nullptr);
  }
};

}  // namespace stigmo::detail

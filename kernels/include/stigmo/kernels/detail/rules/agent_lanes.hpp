// Runs an agent's rule in the SIMD lanes of a CPU. For the host only.
//
// A group of agents is copied aside, and a loop that the compiler can vectorize runs the rule for each. That
// loop changes nothing in the world: it only records what each agent deposits, takes, claims and counts. A
// second loop then applies those effects. An agent that does anything else, such as dying, giving birth or
// making a mistake, is left as it was, and runs again by itself.
//
// Up to version 13, g++ gives up on a loop that merges two bools, or that tests one which is the same in
// every lane. So the code for lanes keeps its flags in integers.
#pragma once

#include <stigmo/kernels/detail/rules/agent_runner.hpp>
#include <stigmo/kernels/detail/rules/vectorize.hpp>

namespace stigmo::detail {

/// Without walls a move needs no test of its path, which is a quarter of a simple rule's instructions.
template <class Declared, Phase phase, bool has_walls>
class AgentLanes {
  using Runner = AgentRunner<Declared, phase>;
  using Rule = typename Declared::Type;
  using EnvMembers = typename Declared::EnvMembers;
  using Columns = AgentColumns;
  using Launch = RuleLaunch<AgentKernelParams>;

  static constexpr int32 fields =
      env_count<Declared, MemberType::const_field, MemberType::field, MemberType::stock>;

 public:
  static constexpr int32 max_fields = 16;  ///< each takes 4 KiB of the stack
  /// A rule from Python says if it has loops. No compiler would vectorize it, and in a lane that is being
  /// discarded its operators may give values with which a loop never ends.
  static constexpr bool has_loops = requires { Rule::stigmo_has_loops; };
  static constexpr bool suit_rule = can_vectorize && !has_loops && fields <= max_fields &&
                                    !Declared::stigmo_jumps &&
                                    env_count<Declared, MemberType::population, MemberType::exchange> == 0;

  static constexpr RunGroup entry() {
    if constexpr (suit_rule && Runner::exists)
      return run_group;
    else
      return nullptr;
  }

 private:
  static constexpr KernelVariant variant{.is_fast_path = !has_walls, .is_lane = true};
  static constexpr int32 columns = Columns::state + Words<Rule>::count;
  /// The loop runs a multiple of this many lanes, so that it needs no copy for a remainder.
  static constexpr int32 widest_vector = 32;
  static constexpr int32 words_in_line = 16;

  static int32 run_group(const void* launch, uint32 first, int32 count, uint32* left) {
    int32 left_count = 0;
    run_vectorized([&] {
      AgentLanes lanes{*static_cast<const Launch*>(launch), first, count};
      if (!lanes.load()) return;
      lanes.compute();
      left_count = lanes.apply(left);
    });
    return left_count;
  }

  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): `load` and `compute` fill the arrays
  AgentLanes(const Launch& launch, uint32 first, int32 count)
      : launch_{launch}, first_{first}, count_{count} {}

  int32 padded_count() const { return static_cast<int32>(round_up(count_, widest_vector)); }

  AgentKernelParams load_params() const {
    AgentKernelParams params = launch_.params;
    params.assume(variant);
    return params;
  }

  EnvMembers load_env() const {
    typename Declared::Env given;
    copy_bytes(given, launch_.env, sizeof given);
    EnvMembers env = Runner::with_notes(given);
    number_fields(env);
    return env;
  }

  /// Calls `visit(member, k)` for the k-th member of the Env that has the type `Wanted`.
  template <class Wanted, class Visit>
  static void for_each_of(EnvMembers& env, const Visit& visit) {
    int32 k = 0;
    for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (is_same<Member, Wanted>) visit(member, k++);
    });
  }

  /// Copies the agents to the lanes. A lane without an agent repeats another, so that the rule never sees
  /// a state that no agent has. Returns false if all slots are vacant.
  bool load() {
    const AgentKernelParams params = load_params();
    const Columns& agents = params.agents;
    uint32 living = first_;
    while (agents.is_vacant(living)) {
      if (++living == first_ + count_) return false;
    }
    __builtin_memset(words_[Columns::id_high], 0, sizeof words_[0]);
    for (int32 column = 0; column < columns; ++column) {
      if (agents.is_used(column))
        __builtin_memcpy(words_[column], &agents.at(column, first_), count_ * sizeof(uint32));
    }
    EnvMembers env = load_env();
    for (int32 lane = 0; lane < padded_count(); ++lane) {
      if (lane % words_in_line == 0)
        prefetch_agent(agents, min(first_ + lane_group_size + lane, agents.stride - 1));
      const bool is_used = lane < count_ && words_[Columns::x][lane] != Columns::vacant;
      if (!is_used) [[unlikely]] {
        for (auto& column : words_) column[lane] = column[living - first_];
      }
      prefetch_cell(params, env,
                    {static_cast<int32>(float_of(words_[Columns::x][lane])),
                     static_cast<int32>(float_of(words_[Columns::y][lane]))});
      if (phase == Phase::settle) load_outcomes(params, env, lane, is_used ? first_ + lane : living);
    }
    return true;
  }

  static void prefetch_agent(const Columns& agents, uint32 slot) {
    for (int32 column = 0; column < columns; ++column) {
      if (agents.is_used(column)) prefetch(&agents.at(column, slot));
    }
  }

  /// Agents are sorted by place, so the cells of a group's agents are also most of those that they sense.
  static void prefetch_cell(const AgentKernelParams& params, EnvMembers& env, Cell cell) {
    const int64 offset = params.lattice.offset(cell);
    const uint64 word = tally_word(params.pitch, cell.x, params.lattice.row_in_memory(cell.y));
    for_each_member(env, [&]<class Member>(Member& member, int32 /*offset*/) {
      if constexpr (__is_base_of(ConstFieldRef, Member)) prefetch(member.values_ + offset);
      if constexpr (is_same<Member, FieldRef>) prefetch(member.accumulator_.tallies + word);
      if constexpr (is_same<Member, StockRef> && phase == Phase::step)
        prefetch(member.queues_.heads + offset);
    });
    if (!params.may_claim() || phase != Phase::step) return;
    prefetch(params.bids.occupied + tally_index(word, cell.x));
    prefetch(params.bids.highest + tally_index(word, cell.x));
  }

  /// Loads what `settle` learns of an agent's `step` and of its contests.
  void load_outcomes(const AgentKernelParams& params, EnvMembers& env, int32 lane, uint32 slot) {
    ThreadCounters unused{};
    Self me{params, Runner::traits(), params.tick.number(), slot, 0, 0, unused};
    me.resume();
    me.has_bid_ = me.won_claim();
    keep_progress(me, lane);
    for_each_of<StockRef>(env, [&](const StockRef& stock, int32 /*k*/) {
      requests_[stock.place_].amount[lane] = me.taken(stock);
    });
  }

  void keep_progress(const Self& me, int32 lane) {
    moved_x_[lane] = me.moved_x_;
    moved_y_[lane] = me.moved_y_;
    deposited_[lane] = me.deposited_;
    has_bid_[lane] = me.has_bid_;
  }

  void restore_progress(Self& me, int32 lane) const {
    me.moved_x_ = moved_x_[lane];
    me.moved_y_ = moved_y_[lane];
    me.deposited_ = deposited_[lane];
    me.has_bid_ = has_bid_[lane];
  }

  void compute() __restrict {
    // These are local copies, which the loop can read without a condition.
    AgentKernelParams params = load_params();
    LaneLattice lattice{params, has_walls};
    EnvMembers env = load_env();
    double measures[max(env_count<Declared, MemberType::measure>, 1)];
    for_each_of<Measure>(env, [&](Measure& measure, int32 k) {
      measures[k] = *measure.value_;
      measure.value_ = &measures[k];
    });
    int32 flag_ends[max(env_count<Declared, MemberType::flag>, 1)];
    for_each_of<bool>(env, [&](bool flag, int32 k) { flag_ends[k] = opaque(flag ? lane_group_size : 0); });
    const int64 tick = params.tick.number();
    const int32 count = padded_count();
    STIGMO_VECTORIZED
    for (int32 lane = 0; lane < count; ++lane) run_lane(params, lattice, env, flag_ends, tick, lane);
  }

  void run_lane(const AgentKernelParams& params, const LaneLattice& lattice, EnvMembers& env,
                const int32* flag_ends, int64 tick, int32 lane) {
    // The Env's flags keep their values, but now seem to depend on the lane.
    for_each_of<bool>(env, [&](bool& flag, int32 k) { flag = lane < flag_ends[k]; });
    typename Declared::StateMembers agent;
    for_each_member(agent, [&]<class Member>(Member& member, int32 offset) {
      member = member_from<Member>(words_[Columns::state + offset / 4][lane], offset);
    });
    ThreadCounters counts{};
    Request requests[max(fields, 1)]{};
    Self me{params,
            Runner::traits(),
            tick,
            0,
            float_of(words_[Columns::x][lane]),
            float_of(words_[Columns::y][lane]),
            counts};
    me.variant_ = variant;
    me.lane_ = {&lattice, requests,
                uint64{words_[Columns::id_high][lane]} << 32 | words_[Columns::id_low][lane]};

    const auto keep_request = [&](const ConstFieldRef& field, int32 /*k*/) {
      requests_[field.place_].keep(lane, requests[field.place_]);
    };
    if constexpr (phase == Phase::step) {
      agent.step(me, env);
      keep_progress(me, lane);
      claims_.keep(lane, me.lane_.claim);
      for_each_of<StockRef>(env, keep_request);
    } else {
      restore_progress(me, lane);
      for_each_of<StockRef>(env, [&](const StockRef& stock, int32 /*k*/) {
        requests[stock.place_].amount = requests_[stock.place_].amount[lane];
      });
      agent.settle(me, env);
    }
    for_each_of<FieldRef>(env, keep_request);
    STIGMO_UNROLLED
    for (int32 k = 0; k < Runner::counters; ++k) counts_[k][lane] = counts.values[k];

    Words<Rule> state{};
    for_each_member(agent, [&]<class Member>(Member& member, int32 offset) {
      if constexpr (is_same<Member, float>) me.expect_finite(member);
      if constexpr (is_same<Member, bool>)
        state.words[offset / 4] |= uint32{reinterpret_cast<uint8&>(member)} << offset % 4 * 8;
      else
        state.words[offset / 4] = __builtin_bit_cast(uint32, member);
    });
    words_[Columns::x][lane] = bits_of(me.x());
    words_[Columns::y][lane] = bits_of(me.y());
    STIGMO_UNROLLED
    for (int32 k = 0; k < Words<Rule>::count; ++k) words_[Columns::state + k][lane] = state.words[k];
    is_left_[lane] = uint32{me.remark_ < params.min_ignored_remark} | uint32{!(me.furthest_ <= params.reach)};
  }

  /// Carries out what the lanes have recorded. Lists the slots that must run again, and returns their number.
  int32 apply(uint32* left) {
    const AgentKernelParams params = load_params();
    const Columns& agents = params.agents;
    EnvMembers env = load_env();
    const int64 tick = params.tick.number();
    const auto is_changed = [](int32 column) {
      return column != Columns::id_low && column != Columns::id_high;
    };
    ThreadCounters counts{};
    int32 left_count = 0;
    for (int32 lane = 0; lane < count_; ++lane) {
      const uint32 slot = first_ + lane;
      if (agents.is_vacant(slot) || is_left_[lane] != 0) [[unlikely]] {
        if (!agents.is_vacant(slot)) left[left_count++] = slot;
        for (int32 column = 0; column < columns; ++column) {
          if (is_changed(column)) words_[column][lane] = agents.at(column, slot);
        }
        continue;
      }
      Self me{params,
              Runner::traits(),
              tick,
              slot,
              float_of(agents.at(Columns::x, slot)),
              float_of(agents.at(Columns::y, slot)),
              counts};
      apply_effects(me, env, lane);
    }
    for (int32 column = 0; column < columns; ++column) {
      if (is_changed(column))
        __builtin_memcpy(&agents.at(column, first_), words_[column], count_ * sizeof(uint32));
    }
    add_counts<Runner::counters>(counts, params.counts->counters);
    return left_count;
  }

  /// `me` stands where the agent did before the lanes ran.
  void apply_effects(Self& me, EnvMembers& env, int32 lane) const {
    for (int32 k = 0; k < Runner::counters; ++k) me.count({k}, counts_[k][lane]);
    for_each_of<FieldRef>(env, [&](const FieldRef& field, int32 /*k*/) {
      const Requests& all = requests_[field.place_];
      if (all.is_made[lane] != 0) me.add_deposit(field, {all.x[lane], all.y[lane]}, all.amount[lane]);
    });
    if (phase != Phase::step) return;
    for_each_of<StockRef>(env, [&](const StockRef& stock, int32 /*k*/) {
      const Requests& all = requests_[stock.place_];
      if (all.is_made[lane] != 0) me.add_take(stock, {all.x[lane], all.y[lane]}, all.amount[lane]);
    });
    if (!Runner::has_settle || !me.agents().has_contests()) return;
    restore_progress(me, lane);
    me.y_ = float_of(words_[Columns::y][lane]);
    if (me.has_bid_ != 0) me.bid_for({claims_.x[lane], claims_.y[lane]});
    me.pause();
  }

  template <class T>
  using ByLane = T[lane_group_size];

  /// What the lanes claim, or ask of one field of the Env.
  struct Requests {
    ByLane<uint32> is_made;
    ByLane<int32> x;
    ByLane<int32> y;
    ByLane<float> amount;

    void keep(int32 lane, const Request& request) {
      is_made[lane] = request.is_made;
      x[lane] = request.x;
      y[lane] = request.y;
      amount[lane] = request.amount;
    }
  };

  alignas(64) ByLane<uint32> words_[columns];
  /// With 16-bit values in the loop, g++ runs two vectors of lanes at a time, and one works while the other
  /// waits.
  ByLane<unsigned short> is_left_;
  Requests requests_[max(fields, 1)];
  ByLane<int64> counts_[max(Runner::counters, 1)];
  Requests claims_;
  ByLane<uint32> has_bid_;
  ByLane<float> moved_x_;
  ByLane<float> moved_y_;
  ByLane<float> deposited_;

  const Launch& launch_;
  uint32 first_;  ///< the group's first slot
  int32 count_;
};

}  // namespace stigmo::detail

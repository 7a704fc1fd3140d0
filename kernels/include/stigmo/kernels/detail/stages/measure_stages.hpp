// The stages that work out one value of the whole world. Each layout first gathers totals, which are merged
// by integer sums and maxima and so do not depend on any order. One thread then makes the value of them.
#pragma once

#include <stigmo/kernels/detail/field/totals.hpp>
#include <stigmo/kernels/detail/rules/agents.hpp>
#include <stigmo/kernels/detail/stages/threads.hpp>

namespace stigmo::detail {

/// What is measured. `count` is a population's size, and the last four are taken of a member of its state.
enum class Statistic : int32 { count, counter, field_sum, sum, mean, min, max };

/// All zeros is the value for no agents.
struct MeasureTotals {
  ExactSum sum;
  int64 count;     ///< of agents, or a counter's value
  uint64 extreme;  ///< the largest order key, or for a minimum the largest inverted one
};

/// A measure on the device.
struct MeasureState {
  MeasureTotals totals;  ///< zero between steps
  double value;
};

struct Measuring {
  Statistic statistic;
  MemberType type;  ///< of the member
  int32 offset;     ///< of the member in the state, or the index of a counter
  MeasureState* state;

  constexpr bool reads_members() const { return statistic >= Statistic::sum; }
};

/// So many threads measure a population, in whole warps. None gets more values than an ExactSum can take.
constexpr int64 measuring_threads(int64 slots) { return min<int64>(round_up(slots / 64 + 1, 32), 1 << 15); }

/// Over the slots, 8 bytes of each. A warp merges its totals with one atomic per word.
inline void total_members(int64 thread, int64 threads, const Measuring& measure, const AgentColumns& agents,
                          const PopulationCounts* counts) {
  const bool is_sum = measure.statistic <= Statistic::mean;
  ExactSum sum{};
  uint32 extreme = 0;
  Thread{thread, threads}.for_each(counts->slots, [&](int64 slot) {
    if (agents.is_vacant(slot)) return;
    uint32 word = agents.at(AgentColumns::state + measure.offset / 4, slot);
    if (measure.type == MemberType::flag) word = word >> measure.offset % 4 * 8 & 0xFF;
    const bool is_real = measure.type == MemberType::real;
    if (!is_sum) {
      const uint32 key = is_real ? order_key(float_of(word)) : word ^ 1U << 31;
      extreme = max(extreme, measure.statistic == Statistic::min ? ~key : key);
    } else if (is_real) {
      sum.add(float_of(word));
    } else {
      // A float cannot hold every int, but it holds either half.
      sum.add(static_cast<float>(static_cast<int32>(word & 0xFFFF0000)));
      sum.add(static_cast<float>(word & 0xFFFF));
    }
  });
  MeasureTotals& totals = measure.state->totals;
  const bool leads = thread % group_size == 0;
  if (is_sum) return add_sums_of_group(sum, totals.sum, leads);
  extreme = merge_in_group(extreme, max<uint32>);
  if (leads) atomic_max(totals.extreme, extreme);
}

/// Once: completes this strip's totals. `counters` may be null unless a counter is measured.
inline void total_counts(int64 /*once*/, const Measuring& measure, const PopulationCounts* counts,
                         const int64* counters) {
  measure.state->totals.count =
      measure.statistic == Statistic::counter ? counters[measure.offset] : counts->living();
}

/// Once: the same for a field, whose sum another stage has worked out.
inline void total_field_sum(int64 /*once*/, const Measuring& measure, const ExactSum* sum) {
  measure.state->totals.sum = *sum;
}

inline double value_of(const Measuring& measure, const MeasureTotals& totals) {
  const auto count = static_cast<double>(totals.count);
  if (measure.statistic < Statistic::field_sum) return count;
  if (measure.reads_members() && totals.count == 0) return 0;
  if (measure.statistic <= Statistic::mean)
    return totals.sum.rounded() / (measure.statistic == Statistic::mean ? count : 1);
  const auto key =
      static_cast<uint32>(measure.statistic == Statistic::min ? ~totals.extreme : totals.extreme);
  if (measure.type == MemberType::real) return value_of_key(key);
  return static_cast<int32>(key ^ 1U << 31);
}

/// Once: makes the value of the totals of all strips, and clears this strip's. A skipped step leaves
/// the value, which a step that is replayed still needs.
inline void finish_measure(int64 /*once*/, Tick tick, const Measuring& measure, const MeasureTotals* totals) {
  if (!tick.is_halted()) measure.state->value = value_of(measure, *totals);
  measure.state->totals = {};
}

}  // namespace stigmo::detail

// The statistics of a world, as stats.csv and runs.csv name them.
#pragma once

#include <stigmo/objects/world_options.hpp>

namespace stigmo::detail {

/// Calls `visit(name, value)` with a float, a double or an int64 for each.
template <class Visit>
void for_each_statistic(const WorldSummary& summary, Visit visit) {
  for (const WorldSummary::Field& field : summary.fields) {
    const std::string prefix = "fields." + field.name + ".";
    visit(prefix + "sum", field.sum);
    visit(prefix + "min", field.min);
    visit(prefix + "max", field.max);
  }
  for (const PopulationSummary& population : summary.populations) {
    const std::string prefix = "agents." + population.name + ".";
    visit(prefix + "count", population.count);
    for (const CounterValue& counter : population.counters) visit(prefix + counter.name, counter.value);
  }
}

/// Turns summaries into the text of stats.csv, which has a row for the first step, the last, and each
/// multiple of `every`.
class StatisticsRows {
 public:
  explicit StatisticsRows(int64 every) : every_{every} {}

  /// From a step that has its row, if one is due.
  int64 steps_to_next(int64 step) const { return every_ - step % every_; }
  bool is_due(int64 step, bool is_last) const {
    return step != last_step_ && (is_last || is_empty() || step % every_ == 0);
  }
  bool is_empty() const { return last_step_ < 0; }

  /// The row, after the header if it is the first.
  std::string add(const WorldSummary& summary);
  /// Goes on from an earlier run's text, and returns as much of it as an unbroken run would have.
  std::string continue_from(std::string_view text);

 private:
  int64 every_;
  int64 last_step_ = -1;
};

}  // namespace stigmo::detail

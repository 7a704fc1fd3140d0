// The statistics of a world, as stats.csv and runs.csv name them.
#pragma once

#include <stigmo/config/detail/model_description.hpp>

namespace stigmo::detail {

/// Calls `visit(name, value)` for each statistic, with a float, a double or an int64.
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
  for (const auto& [name, counters] : summary.cell_rules) {
    for (const CounterValue& counter : counters) visit("cells." + name + "." + counter.name, counter.value);
  }
  for (const auto& [name, value] : summary.measures) visit(name, value);
}

Names statistics_of(const WorldSummary& summary);
/// The names of the statistics that the model's worlds have.
Names statistics_of(const ModelDescription& model);

/// Turns summaries into the text of stats.csv, which has a row for the first step, the last, and each
/// multiple of `every`.
class StatisticsRows {
 public:
  explicit StatisticsRows(int64 every) : every_{every} {}

  /// The steps until the next row, given that any row for `step` has been added.
  int64 steps_to_next(int64 step) const { return every_ - step % every_; }
  bool is_due(int64 step, bool is_last) const {
    return step != last_step_ && (is_last || is_empty() || step % every_ == 0);
  }
  bool is_empty() const { return last_step_ < 0; }

  /// Returns the row's text. The first row is preceded by the header.
  std::string add(const WorldSummary& summary);
  /// Resumes from an earlier run's text, and returns the part that an uninterrupted run would have written.
  /// A statistic that the earlier run lacked gets empty cells.
  std::string continue_from(std::string_view text, const Names& statistics);

 private:
  int64 every_;
  int64 last_step_ = -1;
};

}  // namespace stigmo::detail

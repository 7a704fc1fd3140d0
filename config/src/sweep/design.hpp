#pragma once

#include "sweep/axis.hpp"

namespace stigmo::detail {

/// Run n has combination n mod `combinations`, in which the last axis changes fastest. So a sweep that is cut
/// short has tried every combination about equally often, and adding replicates does not change the earlier
/// runs.
struct SweepRuns {
  /// Throws InputError.
  SweepRuns(const std::vector<Variation>& variations, int64 replicates);

  std::vector<Axis> axes;
  int64 combinations = 1;
  int64 size = 0;

  /// Whether an axis is a further column of the table that the axis before it belongs to.
  bool shares_rows(std::size_t axis) const {
    return axis > 0 && axes[axis].is_column() && axes[axis - 1].is_column();
  }
  /// How many runs pass before an axis takes its next value.
  int64 stride(std::size_t axis) const;
  std::string value(std::size_t axis, int64 run) const {
    return axes[axis][run / stride(axis) % axes[axis].size()];
  }
  /// The axis of the key "seed", if there is one.
  std::optional<std::size_t> seed_axis() const;
  /// "KEY=VALUE" for each axis.
  std::vector<std::string> settings_of(int64 run) const;
};

struct SweepDesign : SweepRuns {
  Model base;
  std::vector<int64> sample_runs;  ///< runs with valid models that together cover each axis's samples
  std::vector<std::string> columns;
  std::map<std::string, std::size_t> statistic_columns;
  bool statistics_differ = false;  ///< between runs, so that a row may have empty cells

  /// The index of a row's first result column. The steps and the digest follow it, and the error comes last.
  std::size_t status_column() const { return 2 + axes.size() - (seed_axis() ? 1 : 0); }
};

/// A line of runs.csv, with its newline.
std::string csv_line(const std::vector<SweepCell>& cells);

/// Everything that a sweep's rows depend on except the number of replicates, listed as for a model.
std::string identity_of(const Sweep& sweep, bool has_series);

}  // namespace stigmo::detail

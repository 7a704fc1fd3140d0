#pragma once

#include "sweep/axis.hpp"

namespace stigmo::detail {

/// Run n has combination n mod `combinations`, in which the last axis turns fastest. So a sweep that is cut
/// short has tried every combination about as often, and more replicates leave the earlier runs as they are.
struct SweepDesign {
  Model base;
  std::vector<Axis> axes;
  int64 combinations = 1;
  int64 size = 0;
  std::vector<int64> sample_runs;  ///< have sound models, and between them each axis's samples
  std::vector<std::string> columns;
  std::map<std::string, std::size_t> statistic_columns;

  /// How many runs pass before an axis takes its next value.
  int64 stride(std::size_t axis) const;
  std::string value(std::size_t axis, int64 run) const {
    return axes[axis][run / stride(axis) % axes[axis].size()];
  }
  /// The axis of the key "seed", if there is one.
  std::optional<std::size_t> seed_axis() const;
};

/// All that a sweep's rows depend on but for the number of replicates, in the form of identity_of.
std::string identity_of(const Sweep& sweep, bool has_series);

}  // namespace stigmo::detail

#pragma once

#include "plan/plan.hpp"

namespace stigmo::detail {

/// Where the work of a split world lies along its outermost axis. The unit is one cell of one field.
class Workload {
 public:
  /// Counts the agents of all strips, so every strip must make this call. A strip also runs its ghosts, which
  /// are the agents within `ghost_depth` of it.
  Workload(Device& device, const WorldPlan& plan, const EngineRank& engine_rank, int32 ghost_depth);

  /// The rows may wrap.
  double agents_in(Rows rows) const;
  /// Of a strip that owns these rows.
  double work_of(Rows own) const;
  /// The strips whose slowest takes the least time at these speeds, unless that is more than `seconds`.
  std::optional<Strips> fastest_strips(std::span<const double> speeds, double seconds) const;

 private:
  std::optional<Strips> strips_within(std::span<const double> speeds, double seconds) const;

  Strips strips_;
  int32 ghost_depth_;
  double work_of_row_;
  std::vector<double> agents_before_;  ///< for each k, those in the first k layers
};

}  // namespace stigmo::detail

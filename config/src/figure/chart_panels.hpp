#pragma once

#include "figure/drawing.hpp"

namespace stigmo::detail {

/// Reads the named columns of a run's stats.csv, which ends at `last_step`. A long series keeps only its
/// lowest and its highest point in each short stretch of steps, which look the same when they are drawn.
std::vector<Panel> read_panels(const std::filesystem::path& statistics, const std::vector<Names>& chart,
                               int64 last_step);

}  // namespace stigmo::detail

#pragma once

#include <stigmo/config/sweep.hpp>

namespace stigmo::detail {

/// run_sweep, on each of several ranks. `on_row` hears of this rank's runs alone.
SweepResult run_sweep_on_ranks(Registry& registry, const Sweep& sweep, const SweepOptions& options);

}  // namespace stigmo::detail

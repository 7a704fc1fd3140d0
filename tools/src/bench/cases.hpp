#pragma once

#include "bench/bench.hpp"

// Each case's name and function, in the order of running. A case's first row is its headline.
#define STIGMO_BENCH_CASES(X)              \
  X("step", step_case)                     \
  X("run", run_case)                       \
  X("reaction", reaction_case)             \
  X("volume", volume_case)                 \
  X("oxygen", oxygen_case)                 \
  X("grids", grids_case)                   \
  X("tick", tick_case)                     \
  X("latency", latency_case)               \
  X("balance", balance_case)               \
  X("physarum", physarum_case)             \
  X("physarum-small", small_physarum_case) \
  X("lanes", lanes_case)                   \
  X("foragers", foragers_case)             \
  X("crowd", crowd_case)                   \
  X("circles", circles_case)               \
  X("circles-3d", circles_3d_case)         \
  X("flocking", flocking_case)             \
  X("schelling", schelling_case)           \
  X("record", record_case)                 \
  X("sweep", sweep_case)                   \
  X("set-up", set_up_case)                 \
  X("spread", spread_case)                 \
  X("distances", distances_case)           \
  X("heat-map", heat_map_case)             \
  X("submit", submit_case)                 \
  X("allocate", allocate_case)             \
  X("download", download_case)             \
  X("split", split_case)                   \
  X("seams", seams_case)

namespace stigmo::bench {

#define STIGMO_DECLARE_CASE(name, function) Rows function(const Bench& bench);
STIGMO_BENCH_CASES(STIGMO_DECLARE_CASE)
#undef STIGMO_DECLARE_CASE

/// The last rows of `run`.
Rows runs_with_sources_and_stops(const Bench& bench);

}  // namespace stigmo::bench

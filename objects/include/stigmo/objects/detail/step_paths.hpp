#pragma once

#include <atomic>
#include <stigmo/objects/world.hpp>

namespace stigmo::detail {

/// The ways in which a world's steps may run, and in which they have run. All give the same bits, so tests
/// and benchmarks use this to choose a path and to see that it was taken. The world must be idle meanwhile.
struct StepPaths {
  bool may_reside = true;
  bool may_fuse = true;
  /// When a CPU runs agents in SIMD lanes, if their rule allows that.
  enum class Lanes { if_faster, always, never } lanes = Lanes::if_faster;

  // Counts of steps. A split world has those of its first strip.
  int64 resident = 0;
  int64 launched = 0;
  int64 fused = 0;  ///< the launched steps that had a fused pass

  int32 steps_in_pass = 0;    ///< the most that one pass has been allowed
  int64 replays = 0;          ///< how often a fused pass was discarded
  int64 sorts = 0;            ///< how often a population was sorted by place
  int64 agents_in_lanes = 0;  ///< summed over steps
  /// The slots that a strip has run before it waited for its halos, summed over steps.
  int64 agents_ahead_of_halos = 0;
};

/// While this is set, a rule that is loaded at run time gets its lanes and its resident kernel in its next
/// run, however short that is.
extern std::atomic<bool> compiles_at_once;

/// How a split world is divided, once its queued work is done.
struct Seams {
  std::vector<int32> layers;  ///< the first of each strip but the first
  int64 moves = 0;            ///< how often runs have moved them
  int64 received_bytes = 0;   ///< by the first strip of this process, in halos and agents
};
Seams seams_of(const World& world);
/// Queues a move of the seams, as a run would make it. The layers are in order, and may repeat.
Future<void> move_seams(const World& world, std::vector<int32> layers);

StepPaths& paths_of(const World& world);

}  // namespace stigmo::detail

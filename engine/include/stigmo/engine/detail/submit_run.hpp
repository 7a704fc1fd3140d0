// How an object queues steps: alone, in a batch of small ones, or with the other parts of its team.
#pragma once

#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/engine/run.hpp>

namespace stigmo::detail {

/// Issues the next `steps` steps and returns how many they were. Fewer than asked for ends the run.
using Advance = std::function<int64(Device& device, int64 steps)>;

/// One object's part in a chunk of a batch.
struct Share {
  void* object;
  int64 steps;
  int64 taken = 0;  ///< fewer than `steps` ends that run
  std::exception_ptr error;
};

/// What is left to do of a chunk that has been issued, if anything: to wait for the device and fill in the
/// shares.
using Continuation = std::function<void()>;

/// Marks a run as too small to fill a device. An engine gathers the queued small runs of different objects:
/// a CPU gives each a thread, and a GPU hands those of one key and function to `advance_together`.
struct Batching {
  void* object = nullptr;
  uint64 key = 0;
  Continuation (*advance_together)(Device& device, std::span<Share> shares) = nullptr;
  /// So many such runs fill the device, and start without waiting for more. With 0 they always wait.
  int64 wave = 0;
};

/// Queues a run. It is cut into chunks of some milliseconds, each a multiple of 8 steps but for the last.
Run submit_run(Executor& executor, std::vector<Use> uses, int64 steps, Advance advance,
               Batching batching = {});

struct RankRun {
  EngineRank engine_rank;
  std::vector<Use> uses;
  Advance advance;
};

/// The same for the members of a team in this process. All take the same chunks, so a run that is cancelled
/// on any rank ends on each, at one step.
Run submit_run(std::vector<RankRun> runs, int64 steps);

}  // namespace stigmo::detail

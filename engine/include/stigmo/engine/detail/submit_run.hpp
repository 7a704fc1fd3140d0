// How an object queues steps: alone, in a batch of small runs, or with the other parts of a split object.
#pragma once

#include <stigmo/engine/detail/communicator.hpp>
#include <stigmo/engine/run.hpp>

namespace stigmo::detail {

/// Issues the next `steps` steps and returns how many they were. Fewer than asked for ends the run.
using Advance = std::function<int64(Device& device, int64 steps)>;

/// The next steps of one run of a batch.
struct RunChunk {
  void* object;
  int64 steps;      ///< `advance_together` may lower it, to 1 or more
  int64 taken = 0;  ///< fewer than `steps` ends that run
  std::exception_ptr error;
};

/// The work that remains after a batch is issued: waiting for the device and filling in its chunks. It may be
/// empty.
using Continuation = std::function<void()>;

/// Marks a run as too small to fill a device. An engine gathers the queued small runs of different objects. A
/// CPU gives each run a thread, and a GPU passes all runs with the same key and function to
/// `advance_together`.
struct Batching {
  void* object = nullptr;
  uint64 key = 0;
  Continuation (*advance_together)(Device& device, std::span<RunChunk> chunks) = nullptr;
  /// The number of such runs that fill the device, and so start without waiting for more. With 0, runs always
  /// wait.
  int64 wave = 0;
};

/// What decides the size of a run's chunks, besides the time that its steps take.
struct Chunking {
  int32 min_steps = 8;            ///< fewer would cut a pass of several steps short
  bool waits_for_device = false;  ///< `Advance` returns only when the device has finished
};

/// Queues a run of the object that `uses[0]` belongs to. It is cut into chunks of a few milliseconds, and the
/// engine serves other objects between them.
Run submit_run(Executor& executor, std::vector<Use> uses, int64 steps, Advance advance,
               Batching batching = {}, Chunking chunking = {});

struct RankRun {
  EngineRank engine_rank;
  std::vector<Use> uses;
  Advance advance;
};

/// Queues a run on each of this process's engine ranks. All engine ranks take the same chunks, so a run that
/// is cancelled on any rank ends at the same step on every rank.
Run submit_run(std::vector<RankRun> runs, int64 steps, Chunking chunking = {});

}  // namespace stigmo::detail

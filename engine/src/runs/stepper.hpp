#pragma once

#include <stigmo/engine/detail/submit_run.hpp>

namespace stigmo::detail {

/// The state of a run between its turns. It cuts the steps into chunks. A chunk doubles until it takes a
/// millisecond or two, which is long enough to hide its cost and short enough for others to wait for.
class Stepper {
 public:
  /// `object` belongs to an account. It and `progress` must outlive the stepper.
  Stepper(Resource& object, int64 steps, Advance advance, Chunking chunking, RunProgress& progress);

  Batching batching;
  EngineRank engine_rank;

  RunProgress& progress() const { return progress_; }
  StepTime& step_time() const { return account_.step_time; }
  int64 steps_left() const { return steps_ - progress_.steps_issued; }
  bool has_ended() const { return has_ended_; }

  /// Issues the next chunk of this run alone.
  void take_chunk(Device& device);
  /// The steps that `take_chunk` issued last.
  int64 last_steps() const { return last_steps_; }
  bool waits_for_device() const { return chunking_.waits_for_device; }
  /// Records that the device has finished those steps, and how long it took.
  void note_finished(double seconds);

  // For runs that take their chunks together.

  /// The size of the last chunk, or 0.
  int64 chunk() const { return chunk_; }
  /// The chunk that follows `last`, for `runs` runs like this one whose steps take `step_seconds` in all.
  int64 chunk_after(int64 last, double step_seconds, int64 runs, const Device& device) const;
  /// The steps to take with a chunk of this size: fewer at the end, and none once the run is cancelled.
  int64 steps_for(int64 chunk);
  void note_taken(int64 wanted, int64 taken);

 private:
  Account& account_;
  const std::atomic<uint64>& cancellations_;
  int64 steps_;
  Advance advance_;
  Chunking chunking_;
  RunProgress& progress_;
  uint64 earlier_cancellations_;
  int64 chunk_ = 0;
  int64 last_steps_ = 0;
  bool has_ended_ = false;
};

/// How long a GPU will take for some steps. Steps that have never been measured count as a whole chunk.
double expected_seconds(double step_seconds, int64 steps);

}  // namespace stigmo::detail

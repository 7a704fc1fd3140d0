#include "runs/stepper.hpp"

#include "executor/process.hpp"
#include "executor/spin.hpp"

namespace stigmo::detail {
namespace {

/// A GPU holds two such chunks, so that it never runs dry. Other work waits for both.
constexpr double max_chunk_seconds = 1.6e-3;
/// If the host waits for each chunk, the GPU holds only one, and idles for some 30 µs after it.
constexpr double max_awaited_chunk_seconds = 4.2e-3;
/// The engine ranks of a split object agree on each chunk, and may back up their state for it.
constexpr double max_split_chunk_seconds = 8e-3;
/// The host spends about a microsecond on each run of a batch for each chunk.
constexpr double chunk_seconds_for_each_run = 20e-6;
constexpr int64 max_chunk = 1 << 20;

}  // namespace

double expected_seconds(double step_seconds, int64 steps) {
  return step_seconds == 0 ? max_chunk_seconds : step_seconds * static_cast<double>(steps);
}

Stepper::Stepper(Resource& object, int64 steps, Advance advance, Chunking chunking, RunProgress& progress)
    : account_{*object.account()},
      cancellations_{object.executor().cancellations()},
      steps_{steps},
      advance_{std::move(advance)},
      chunking_{chunking},
      progress_{progress},
      earlier_cancellations_{cancellations_} {}

int64 Stepper::chunk_after(int64 last, double step_seconds, int64 runs, const Device& device) const {
  // A small run does not fill a GPU, so its short chunks would be all overhead.
  const bool is_small_on_gpu = batching.object && device.is_asynchronous();
  int64 least = !is_small_on_gpu ? chunking_.min_steps : runs < 64 ? 64 : 256;
  double limit = max(chunking_.waits_for_device ? max_awaited_chunk_seconds : max_chunk_seconds,
                     chunk_seconds_for_each_run * static_cast<double>(runs));
  if (!engine_rank.is_alone()) {
    limit = max_split_chunk_seconds;
    if (step_seconds != 0 && step_seconds < max_split_chunk_seconds) least = 32;
  }
  // The object may have grown since its steps were measured, so a run starts with few.
  const int64 first = device.is_asynchronous() ? (step_seconds == 0 ? 8 : 64) : (step_seconds == 0 ? 1 : 8);
  const auto seconds = [&](int64 steps) { return static_cast<double>(steps) * step_seconds; };
  int64 chunk = max(last == 0 ? first : last, least);
  // The margin keeps the size steady, so that a GPU can replay the same graphs.
  if (last != 0 && chunk < max_chunk && seconds(2 * chunk) < 0.85 * limit) chunk *= 2;
  while (chunk > least && seconds(chunk) > limit) chunk /= 2;
  return chunk;
}

int64 Stepper::steps_for(int64 chunk) {
  chunk_ = chunk;
  const bool is_cancelled =
      progress_.is_cancelled || is_exiting() || cancellations_ != earlier_cancellations_;
  const int64 left = is_cancelled ? 0 : steps_left();
  const int64 wanted = left <= chunk + chunk / 4 ? left : chunk;
  return engine_rank.is_alone() ? wanted : std::ranges::min(engine_rank.all_gather(wanted));
}

void Stepper::note_taken(int64 wanted, int64 taken) {
  const int64 issued = progress_.steps_issued + taken;
  progress_.steps_issued.store(issued, std::memory_order_release);
  has_ended_ = wanted == 0 || taken < wanted || issued == steps_;
}

void Stepper::take_chunk(Device& device) {
  last_steps_ = 0;
  const int64 wanted = steps_for(chunk_after(chunk_, step_time().seconds(), 1, device));
  const Clock::time_point start = device.is_asynchronous() ? Clock::time_point{} : Clock::now();
  if (wanted != 0) last_steps_ = advance_(device, wanted);
  note_taken(wanted, last_steps_);
  if (device.is_asynchronous() || last_steps_ == 0) return;  // for a GPU, the watcher does the rest
  note_finished(seconds_of(Clock::now() - start));
}

void Stepper::note_finished(double seconds) {
  step_time().add(seconds, last_steps_);
  progress_.steps_done = progress_.steps_issued.load();
}

}  // namespace stigmo::detail

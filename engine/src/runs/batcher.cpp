#include "runs/batcher.hpp"

#include <algorithm>
#include <utility>

#include "executor/prefetch.hpp"
#include "executor/process.hpp"
#include "executor/trace.hpp"

namespace stigmo::detail {
namespace {

using namespace std::chrono_literals;

/// Half of the backlog's bound, so that callers go on queueing while these are issued.
constexpr std::size_t max_held_runs = 2048;
/// After this many other tasks, a batch is unlikely to get another run.
constexpr uint64 max_tasks_between_runs = 64;

// On a CPU, each thread stays with one run for a quantum of time. Threads idle for part of a quantum at the
// end of a turn, so a turn lasts many quanta, and more still if nothing else waits.
constexpr Clock::duration quantum = 1ms;
constexpr Clock::duration contended_turn = 10ms;
constexpr Clock::duration longest_turn = 100ms;

}  // namespace

std::optional<Batcher::Kind> Batcher::kind_of(Task& run) const {
  const Batching& batching = run.stepper()->batching;
  if (!batching.object) return {};
  if (!issuer_.device().is_asynchronous()) return Kind{0, 0, priority_of(run)};
  if (!batching.advance_together) return {};
  return Kind{reinterpret_cast<std::uintptr_t>(batching.advance_together), batching.key, priority_of(run)};
}

bool Batcher::Chunk::is_followed() const {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i]->first_successor || parts[i].steps < runs[i]->stepper()->steps_left()) return true;
  }
  return false;
}

void Batcher::add(Task& run) {
  if (const std::optional<Kind> kind = kind_of(run)) {
    std::vector<Task*>& batch = batches_[*kind];
    batch.push_back(&run);
    if (batch.size() > 1) return;
    leaders_.emplace(&run, *kind);
  }
  ready_.push(run, FairQueue::runs);
}

bool Batcher::is_growing(const std::vector<Task*>& batch, uint64 next_number) const {
  // A caller that steps one object again and again has nothing to add.
  if (batch.size() == 1 && batch[0]->subject == last_lone_object_) return false;
  return batch.size() < max_held_runs && next_number - batch.back()->number <= max_tasks_between_runs;
}

std::size_t Batcher::runs_to_issue(const std::vector<Task*>& batch, bool may_grow) const {
  const auto wave = static_cast<std::size_t>(batch[0]->stepper()->batching.wave);
  if (wave == 0) return may_grow ? 0 : batch.size();
  // An idle device gets one wave at once, and works on that while the host prepares the others.
  if (open_.empty() && batch.size() >= (may_grow ? wave : 2 * wave)) return wave;
  if (!may_grow) return batch.size();
  std::size_t started = 0;
  for (const Chunk& chunk : open_) started += chunk.runs.size();
  return batch.size() >= started + wave ? batch.size() / wave * wave : 0;
}

std::optional<Clock::duration> Batcher::take_turn(std::optional<uint64> next_number) {
  if (ready_.is_empty(FairQueue::runs) || !issuer_.has_capacity_for_chunk()) return {};
  const auto leader = leaders_.find(&ready_.top(FairQueue::runs));
  if (leader == leaders_.end()) {
    step_alone(ready_.pop(FairQueue::runs));
    return 0s;
  }

  const Kind kind = leader->second;
  const std::vector<Task*>& batch = batches_[kind];
  const std::size_t count = runs_to_issue(batch, next_number && is_growing(batch, *next_number));
  // A caller that loops over many objects queues the next object's run within this time. The more runs it has
  // queued, the likelier a gap is only a brief stall, and the less the wait costs relative to the work.
  if (count == 0) return std::chrono::microseconds{8 * min<std::size_t>(batch.size(), 8)};
  // Runs that do not fill the device wait to join the others of their kind, unless those are about to end.
  const int64 wave = batch[0]->stepper()->batching.wave;
  const auto is_worth_joining = [&](const Chunk& chunk) {
    return chunk.kind == kind && (wave == 0 || (std::ssize(batch) < wave && chunk.is_followed()));
  };
  if (std::ranges::any_of(open_, is_worth_joining)) {
    conclude_oldest_chunk();
    return 0s;
  }

  ready_.pop(FairQueue::runs);
  leaders_.erase(leader);
  std::vector<Task*> runs = std::move(batches_.extract(kind).mapped());
  last_lone_object_ = runs.size() == 1 ? runs[0]->subject : nullptr;
  const auto keep = [&](std::size_t kept) {
    for (Task* const run : std::span{runs}.subspan(kept)) add(*run);
    runs.resize(kept);
  };
  if (issuer_.device().is_asynchronous()) {
    keep(count);
    step_together({kind, std::move(runs)});
  } else if (!step_side_by_side(runs)) {
    keep(1);
    step_alone(*runs[0]);
  }
  return 0s;
}

void Batcher::end_turn(Task& run) {
  run.failure || run.is_finished() ? owner_.finish(run) : owner_.make_ready(run);
}

void Batcher::step_alone(Task& run) {
  ready_.charge(run, FairQueue::runs, issuer_.take_turn(run));
  end_turn(run);
}

bool Batcher::step_side_by_side(const std::vector<Task*>& runs) {
  Device& device = issuer_.device();
  const int64 threads = min<int64>(std::ssize(runs), issuer_.info().processors);
  const Clock::time_point start = issuer_.read_clock();
  std::mutex mutex;  // its holder acts as the executor thread
  std::deque<Task*> waiting{runs.begin(), runs.end()};
  bool has_idle_thread = false;
  const auto is_over = [&] {
    const Clock::duration elapsed = Clock::now() - start;
    if (threads == 1) return elapsed > quantum;
    return elapsed > longest_turn ||
           (elapsed > contended_turn && (has_idle_thread || owner_.has_other_work()));
  };
  const auto step_waiting_runs = [&](int64 /*thread*/) {
    std::unique_lock lock{mutex};
    while (!waiting.empty() && !is_over()) {
      Task& run = *waiting.front();
      waiting.pop_front();
      if (issuer_.prepare(run)) {
        lock.unlock();
        const Turn turn = issuer_.run(run, Clock::now(), quantum);
        lock.lock();
        ready_.charge(run, FairQueue::runs, issuer_.note(run, turn) / static_cast<double>(threads));
      }
      run.failure || run.is_finished() ? owner_.finish(run) : waiting.push_back(&run);
      issuer_.open_submission();  // the other threads are still at work
    }
    has_idle_thread = true;
  };
  if (!device.run_side_by_side(threads, step_waiting_runs)) return false;
  for (Task* const run : waiting) owner_.make_ready(*run);
  return true;
}

void Batcher::step_together(Chunk chunk) {
  const TraceRange range{issuer_.info(), "batch"};
  const Clock::time_point start = issuer_.time();
  // The runs of a batch share its time equally, so the oldest and the newest are enough to size the chunk.
  const Stepper& oldest = *chunk.runs.front()->stepper();
  const Stepper& newest = *chunk.runs.back()->stepper();
  const int64 last = min(oldest.chunk(), newest.chunk());
  const double step_seconds = max(oldest.step_time().seconds(), newest.step_time().seconds()) *
                              static_cast<double>(chunk.runs.size());
  const int64 size = oldest.chunk_after(last, step_seconds, std::ssize(chunk.runs), issuer_.device());

  // Runs that have failed or have no steps to take end here.
  std::vector<Task*> ended;
  int64 max_steps = 0;
  chunk.parts.reserve(chunk.runs.size());
  for (std::size_t i = 0; i < chunk.runs.size(); ++i) {
    prefetch_after(i, chunk.runs.size(), [&](std::size_t ahead) { return chunk.runs[ahead]; });
    Task* const run = chunk.runs[i];
    const int64 steps = issuer_.prepare(*run) ? run->stepper()->steps_for(size) : 0;
    if (steps == 0) {
      ended.push_back(run);
      continue;
    }
    max_steps = max(max_steps, steps);
    chunk.runs[chunk.parts.size()] = run;
    chunk.parts.push_back({run->stepper()->batching.object, steps});
  }
  chunk.runs.resize(chunk.parts.size());
  for (Task* const run : ended) owner_.finish(*run);
  if (chunk.runs.empty()) return;

  issuer_.open_submission();
  try {
    const InsidePlannedTask inside{true};
    chunk.continuation = chunk.runs[0]->stepper()->batching.advance_together(issuer_.device(), chunk.parts);
  } catch (...) {
    for (RunChunk& part : chunk.parts) part.error = std::current_exception();
  }

  // The runs share the time equally.
  const auto count = static_cast<double>(chunk.runs.size());
  const double host_seconds = seconds_of(issuer_.read_clock() - start) / count;
  const double device_seconds = expected_seconds(step_seconds, max_steps) / count;
  for (std::size_t i = 0; i < chunk.runs.size(); ++i) {
    const RunChunk& part = chunk.parts[i];
    const int64 steps = chunk.continuation ? part.steps : part.taken;
    const Stepper& stepper = *chunk.runs[i]->stepper();
    const bool reports = !chunk.continuation && steps < stepper.steps_left();
    const int64 done = reports ? stepper.progress().steps_issued + steps : 0;
    issuer_.add_share(*chunk.runs[i], host_seconds, device_seconds, steps, done);
  }
  // The first run stands for the batch in the queue.
  ready_.charge(*chunk.runs[0], FairQueue::runs, max(host_seconds, device_seconds));
  if (!chunk.continuation) return conclude(chunk);
  chunk.end = issuer_.close_submission();
  open_.push_back(std::move(chunk));
}

void Batcher::conclude(Chunk& chunk) {
  const bool has_waited = chunk.continuation != nullptr;
  try {
    const InsidePlannedTask inside{true};
    if (has_waited) std::exchange(chunk.continuation, {})();
  } catch (...) {
    for (RunChunk& part : chunk.parts) part.error = std::current_exception();
  }
  if (has_waited) issuer_.read_clock();
  // One event ends all these runs.
  const Issuer::KeepOpen keep_open{issuer_};
  for (std::size_t i = 0; i < chunk.runs.size(); ++i) {
    prefetch_after(i, chunk.runs.size(), [&](std::size_t ahead) { return chunk.runs[ahead]; });
    if (i + 4 < chunk.runs.size()) prefetch_task(chunk.runs[i + 4]->first_successor);
    Task& run = *chunk.runs[i];
    RunProgress& progress = run.stepper()->progress();
    run.stepper()->note_taken(chunk.parts[i].steps, chunk.parts[i].taken);
    if (has_waited) progress.steps_done = progress.steps_issued.load();
    if (chunk.parts[i].error) issuer_.fail(run, chunk.parts[i].error);
    end_turn(run);
  }
}

bool Batcher::conclude_oldest_chunk() {
  if (open_.empty()) return false;
  Chunk chunk = std::move(open_.front());
  open_.pop_front();
  conclude(chunk);
  return true;
}

void Batcher::conclude_finished_chunks() {
  const auto is_finished = [](const Chunk& chunk) {
    try {
      return !chunk.end || chunk.end->is_reached();
    } catch (const DeviceError&) {
      return true;  // the continuation meets the same fault
    }
  };
  while (!open_.empty() && is_finished(open_.front())) conclude_oldest_chunk();
}

}  // namespace stigmo::detail

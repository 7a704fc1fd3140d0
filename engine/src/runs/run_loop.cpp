#include "runs/run_loop.hpp"

#include <algorithm>
#include <utility>

#include "executor/process.hpp"

namespace stigmo::detail {
namespace {

/// The host spends about a microsecond per run on each chunk, so large batches start with longer chunks.
int64 first_chunk(std::span<RunTask* const> runs) {
  if (!runs[0]->as_small_run()) return 8;
  return runs.size() < 64 ? 64 : 256;
}

bool goes_on(const RunTask& run, const RunChunk& chunk) {
  return !chunk.error && chunk.steps != 0 && chunk.taken == chunk.steps &&
         run.progress->steps_issued + chunk.taken < run.steps;
}

void fail_all(std::span<RunChunk> chunks) {
  for (RunChunk& chunk : chunks) {
    if (chunk.steps != 0) chunk.error = std::current_exception();
  }
}

}  // namespace

void RunLoop::join(std::span<RunTask* const> runs) {
  if (groups_.empty()) chunk_ = first_chunk(runs);
  issue_chunk(runs);
}

void RunLoop::finish(const OnEnded& on_ended) {
  using namespace std::chrono_literals;
  while (true) {
    std::vector<RunTask*> going_on;
    for (Group& group : std::exchange(groups_, {})) {
      conclude(group);
      if (const auto ended = take_ended(group, going_on); !ended.empty()) on_ended(ended);
    }
    if (going_on.empty()) return;
    // Short chunks cut diffusion's multi-step passes short, so a chunk of under 32 steps gets a longer time
    // limit.
    if (Clock::now() - chunk_start_ < (chunk_ < 32 ? 250ms : 4ms) && chunk_ < 1 << 20) chunk_ *= 2;
    issue_chunk(going_on);
  }
}

int64 RunLoop::next_steps(const RunTask& run) const {
  const int64 left = run.progress->is_cancelled || is_exiting() ? 0 : run.steps - run.progress->steps_issued;
  const int64 wanted = left <= chunk_ + chunk_ / 4 ? left : chunk_;
  return run.engine_rank.is_alone() ? wanted : std::ranges::min(run.engine_rank.all_gather(wanted));
}

void RunLoop::issue_chunk(std::span<RunTask* const> runs) {
  // An idle device gets one wave at once, and works on that while the host prepares the others.
  const std::size_t wave = runs[0]->batching.wave;
  const std::size_t first = groups_.empty() && wave != 0 && runs.size() >= 2 * wave ? wave : 0;
  if (groups_.empty()) chunk_start_ = Clock::now();
  if (first != 0) issue_group(runs.first(first));
  issue_group(runs.subspan(first));
}

void RunLoop::issue_group(std::span<RunTask* const> runs) {
  Group& group = groups_.emplace_back(Group{{runs.begin(), runs.end()}, std::vector<RunChunk>(runs.size())});
  // Runs with no steps to take are moved to the end, and are not issued.
  std::size_t count = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    group.chunks[i] = {runs[i]->batching.object, next_steps(*runs[i])};
    if (group.chunks[i].steps == 0) continue;
    std::swap(group.chunks[i], group.chunks[count]);
    std::swap(group.runs[i], group.runs[count++]);
  }
  if (count == 0) return;
  try {
    if (is_together_) {
      group.continuation = runs[0]->batching.advance_together(device_, {group.chunks.data(), count});
    } else {
      group.chunks[0].taken = runs[0]->advance(device_, group.chunks[0].steps);
    }
  } catch (...) {
    fail_all(group.chunks);
  }
}

void RunLoop::conclude(Group& group) try {
  if (group.continuation) std::exchange(group.continuation, {})();
  bool has_more = false;
  for (std::size_t i = 0; i < group.runs.size(); ++i) has_more |= goes_on(*group.runs[i], group.chunks[i]);
  if (has_more) await(std::exchange(last_end_, device_.record(Stream::compute)));
} catch (...) {
  fail_all(group.chunks);
}

std::vector<EndedRun> RunLoop::take_ended(const Group& group, std::vector<RunTask*>& going_on) const {
  std::vector<EndedRun> ended;
  for (std::size_t i = 0; i < group.runs.size(); ++i) {
    RunTask* const run = group.runs[i];
    const RunChunk& chunk = group.chunks[i];
    const int64 before = run->progress->steps_issued;
    if (goes_on(*run, chunk)) {
      run->progress->steps_done = last_end_ ? before : before + chunk.taken;
      going_on.push_back(run);
    } else {
      ended.push_back({run, chunk.error});
    }
    run->progress->steps_issued.store(before + chunk.taken, std::memory_order_release);
  }
  return ended;
}

}  // namespace stigmo::detail

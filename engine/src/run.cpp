#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "process.hpp"
#include "run_task.hpp"
#include "spin.hpp"

namespace stigmo::detail {
namespace {

using namespace std::chrono_literals;

/// The host spends about a microsecond on each run for each chunk, so large batches take longer ones.
int64 first_chunk(std::span<RunTask* const> runs) {
  if (!runs[0]->as_small_run()) return 8;
  return runs.size() < 256 ? 64 : 256;
}

struct RunOutcome : Outcome<void>, RunProgress {};

void check_steps(int64 steps) {
  if (steps < 0) throw InputError{fmt::format("a run cannot take {} steps", steps)};
}

/// Steps runs in lockstep, a chunk at a time. It keeps the device one chunk ahead of the host: never idle,
/// and never far from a cancellation. Several runs must have one `advance_together`.
class Lockstep {
 public:
  Lockstep(Device& device, std::span<RunTask* const> runs, bool is_together)
      : device_{device},
        runs_{runs.begin(), runs.end()},
        is_together_{is_together},
        chunk_{first_chunk(runs)} {}

  void run(const OnEnded& on_ended) {
    while (!runs_.empty()) {
      const auto start = Clock::now();
      issue_chunk();
      if (const auto ended = take_ended(); !ended.empty()) on_ended(ended);
      // Short chunks cut passes short, so they grow even where that makes them slow.
      if (!runs_.empty() && Clock::now() - start < (chunk_ < 32 ? 250ms : 4ms) && chunk_ < 1 << 20)
        chunk_ *= 2;
    }
  }

 private:
  int64 next_steps(const RunTask& run) const {
    if (run.member.is_alone()) return wanted_steps(run);
    const std::vector<int64> wishes = run.member.all_gather(wanted_steps(run));
    return *std::min_element(wishes.begin(), wishes.end());
  }

  int64 wanted_steps(const RunTask& run) const {
    if (run.progress->is_cancelled || is_exiting()) return 0;
    const int64 left = run.steps - run.progress->steps_issued;
    return left <= chunk_ + chunk_ / 4 ? left : chunk_;
  }

  bool goes_on(const RunTask& run, const Share& share) const {
    return !share.error && share.steps != 0 && share.taken == share.steps &&
           run.progress->steps_issued + share.taken < run.steps;
  }

  void issue_chunk() {
    // Those with no steps to take go last, and are left out.
    shares_.resize(runs_.size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      shares_[i] = {runs_[i]->batching.object, next_steps(*runs_[i])};
      if (shares_[i].steps == 0) continue;
      std::swap(shares_[i], shares_[count]);
      std::swap(runs_[i], runs_[count++]);
    }
    const std::span active{shares_.data(), count};
    if (active.empty()) return;
    try {
      if (is_together_) {
        runs_[0]->batching.advance_together(device_, active);
      } else {
        active[0].taken = runs_[0]->advance(device_, active[0].steps);
      }
      bool has_more = false;
      for (std::size_t i = 0; i < active.size(); ++i) has_more |= goes_on(*runs_[i], active[i]);
      if (has_more) await(std::exchange(last_end_, device_.record(Lane::compute)));
    } catch (...) {
      for (Share& share : active) share.error = std::current_exception();
    }
  }

  std::vector<EndedRun> take_ended() {
    std::vector<EndedRun> ended;
    std::size_t kept = 0;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      RunProgress& progress = *runs_[i]->progress;
      const int64 before = progress.steps_issued;
      if (goes_on(*runs_[i], shares_[i])) {
        progress.steps_done = last_end_ ? before : before + shares_[i].taken;
        runs_[kept++] = runs_[i];
      } else {
        ended.push_back({runs_[i], shares_[i].error});
      }
      progress.steps_issued.store(before + shares_[i].taken, std::memory_order_release);
    }
    runs_.resize(kept);
    return ended;
  }

  Device& device_;
  std::vector<RunTask*> runs_;
  bool is_together_;
  int64 chunk_;
  std::vector<Share> shares_;
  std::shared_ptr<Event> last_end_;
};

}  // namespace

void RunTask::run(Device& device) {
  RunTask* const self = this;
  Lockstep{device, {&self, 1}, false}.run([](std::span<const EndedRun> ended) {
    if (ended[0].error) std::rethrow_exception(ended[0].error);
  });
}

void run_batch(Device& device, std::span<RunTask* const> runs, const OnEnded& on_ended) {
  std::mutex mutex;
  const auto run_alone = [&](int64 i) {
    Lockstep{device, runs.subspan(i, 1), false}.run([&](std::span<const EndedRun> ended) {
      const std::lock_guard lock{mutex};
      on_ended(ended);
    });
  };
  if (device.run_side_by_side(std::ssize(runs), run_alone)) return;

  const bool launches_together = device.cuda() != nullptr;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    const Batching like = runs[first]->batching;
    const bool is_together = launches_together && like.advance_together;
    for (end = first + 1; is_together && end < runs.size(); ++end) {
      const Batching& next = runs[end]->batching;
      if (next.advance_together != like.advance_together || next.key != like.key) break;
    }
    Lockstep{device, runs.subspan(first, end - first), is_together}.run(on_ended);
  }
}

Run submit_run(Executor& executor, std::vector<Use> uses, int64 steps, Advance advance, Batching batching) {
  check_steps(steps);
  const auto outcome = std::allocate_shared<RunOutcome>(Recycler<RunOutcome>{});
  auto task = std::make_unique<RunTask>();
  task->plan.uses = std::move(uses);
  task->completion = outcome;
  task->steps = steps;
  task->advance = std::move(advance);
  task->batching = batching;
  task->progress = outcome.get();
  executor.wait_for_room();
  executor.enqueue(std::move(task));
  return {Future<void>{outcome}, outcome};
}

Run submit_run(std::vector<MemberRun> runs, int64 steps) {
  check_steps(steps);
  runs[0].uses[0].resource->executor().wait_for_room();
  const auto outcome = std::make_shared<RunOutcome>();
  std::vector<MemberJob> jobs;
  for (MemberRun& run : runs) {
    const auto work = [steps, member = run.member, advance = std::move(run.advance),
                       shown = outcome.get()](Device& device) {
      RunProgress unseen;
      RunTask task;
      task.steps = steps;
      task.advance = advance;
      task.member = member;
      task.progress = member.leads() ? shown : &unseen;
      task.run(device);
    };
    jobs.push_back({run.member, {std::move(run.uses)}, work});
  }
  submit_together(std::move(jobs), outcome);
  return {Future<void>{outcome}, outcome};
}

}  // namespace stigmo::detail

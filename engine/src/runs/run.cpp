#include <fmt/format.h>

#include <utility>

#include "runs/run_loop.hpp"

namespace stigmo::detail {
namespace {

struct RunOutcome : Outcome<void>, RunProgress {};

void check_steps(int64 steps) {
  if (steps < 0) throw InputError{fmt::format("a run cannot take {} steps", steps)};
}

}  // namespace

void RunTask::run(Device& device) {
  RunTask* const self = this;
  RunLoop loop{device, false};
  loop.join({&self, 1});
  loop.finish([](std::span<const EndedRun> ended) {
    if (ended[0].error) std::rethrow_exception(ended[0].error);
  });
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
  executor.wait_for_capacity();
  executor.enqueue(std::move(task));
  return {Future<void>{outcome}, outcome};
}

Run submit_run(std::vector<RankRun> runs, int64 steps) {
  check_steps(steps);
  runs[0].uses[0].resource->executor().wait_for_capacity();
  const auto outcome = std::make_shared<RunOutcome>();
  std::vector<RankJob> jobs;
  for (RankRun& run : runs) {
    const auto work = [steps, engine_rank = run.engine_rank, advance = std::move(run.advance),
                       shown = outcome.get()](Device& device) {
      RunProgress unseen;
      RunTask task;
      task.steps = steps;
      task.advance = advance;
      task.engine_rank = engine_rank;
      task.progress = engine_rank.leads() ? shown : &unseen;
      task.run(device);
    };
    jobs.push_back({run.engine_rank, {std::move(run.uses)}, work});
  }
  submit_together(std::move(jobs), outcome);
  return {Future<void>{outcome}, outcome};
}

}  // namespace stigmo::detail

#include <fmt/format.h>

#include <utility>

#include "executor/recycler.hpp"
#include "runs/stepper.hpp"

namespace stigmo::detail {
namespace {

struct RunOutcome : Outcome<void>, RunProgress {
  RunOutcome();
};
RunOutcome::RunOutcome() = default;  // defined apart, or the whole object would be zeroed first

struct RunTask final : Task {
  static void* operator new(std::size_t /*bytes*/) { return Recycler<RunTask>{}.allocate(1); }
  static void operator delete(void* task) { Recycler<RunTask>{}.deallocate(static_cast<RunTask*>(task), 1); }

  RunTask(Resource& object, int64 count, Advance advance, Chunking chunking, RunProgress& progress)
      : steps{object, count, std::move(advance), chunking, progress} {}

  void run(Device& device) override { steps.take_chunk(device); }
  bool is_finished() const override { return steps.has_ended(); }
  Stepper* stepper() override { return &steps; }

  Stepper steps;
};

void check_steps(int64 steps) {
  if (steps < 0) throw InputError{fmt::format("a run cannot take {} steps", steps)};
}

}  // namespace

Run submit_run(Executor& executor, std::vector<Use> uses, int64 steps, Advance advance, Batching batching,
               Chunking chunking) {
  check_steps(steps);
  Resource& object = *uses[0].resource;
  const auto outcome = std::allocate_shared<RunOutcome>(Recycler<RunOutcome>{});
  auto task = std::make_unique<RunTask>(object, steps, std::move(advance), chunking, *outcome);
  task->plan.uses = std::move(uses);
  task->completion = outcome;
  task->steps.batching = batching;
  executor.wait_for_capacity(&object);
  executor.enqueue(std::move(task));
  return {Future<void>{outcome}, outcome};
}

Run submit_run(std::vector<RankRun> runs, int64 steps, Chunking chunking) {
  check_steps(steps);
  const Resource& leader = *runs[0].uses[0].resource;
  leader.executor().wait_for_capacity(&leader);
  const auto outcome = std::make_shared<RunOutcome>();
  std::vector<RankJob> jobs;
  for (RankRun& run : runs) {
    // The leader's task holds the outcome, whose progress the caller sees.
    const auto unseen = run.engine_rank.leads() ? nullptr : std::make_shared<RunProgress>();
    const auto stepper = std::make_shared<Stepper>(*run.uses[0].resource, steps, std::move(run.advance),
                                                   chunking, unseen ? *unseen : *outcome);
    stepper->engine_rank = run.engine_rank;
    jobs.push_back({run.engine_rank,
                    {std::move(run.uses)},
                    [stepper, unseen](Device& device) { stepper->take_chunk(device); },
                    stepper});
  }
  submit_together(std::move(jobs), outcome);
  return {Future<void>{outcome}, outcome};
}

}  // namespace stigmo::detail

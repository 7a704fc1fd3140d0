#pragma once

#include <stigmo/engine/detail/executor.hpp>

namespace stigmo::detail {

/// A task whose result is made once the device has finished, so that the executor thread does not wait for
/// it.
template <class Work, class Finish>
struct ConcludedTask final : Task {
  using Result = std::invoke_result_t<Finish&>;

  ConcludedTask(Work task_work, Finish task_finish)
      : work{std::move(task_work)}, finish{std::move(task_finish)} {}

  void run(Device& device) override { work(device); }
  void conclude() override {
    if constexpr (std::is_void_v<Result>) {
      finish();
    } else {
      outcome->value.emplace(finish());
    }
  }

  Work work;
  Finish finish;
  Outcome<Result>* outcome = nullptr;
};

/// Queues `work(device)`. The future gets what `finish()` returns or throws when the device has done that
/// work. An error from `finish` fails none of the resources in `plan`.
template <class Work, class Finish>
auto submit_concluded(Executor& executor, TaskPlan plan, Work work, Finish finish) {
  using Result = std::invoke_result_t<Finish&>;
  const auto outcome = std::make_shared<Outcome<Result>>();
  auto task = std::make_unique<ConcludedTask<Work, Finish>>(std::move(work), std::move(finish));
  task->plan = std::move(plan);
  task->completion = outcome;
  task->outcome = outcome.get();
  executor.wait_for_capacity(task->plan.subject());
  executor.enqueue(std::move(task));
  return Future<Result>{outcome};
}

}  // namespace stigmo::detail

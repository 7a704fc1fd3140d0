#include "dispatch/dispatcher.hpp"

#include <fmt/format.h>

#include <stigmo/engine/detail/log.hpp>
#include <unordered_set>

#include "runs/stepper.hpp"

namespace stigmo::detail {
namespace {

/// How long a stopping engine goes on with runs whose results nobody can see. Short runs thus still finish,
/// and have their errors logged.
constexpr std::chrono::milliseconds grace_period_at_stop{100};
constexpr Clock::duration at_once{};

}  // namespace

Dispatcher::Dispatcher(Issuer& issuer, Disposals& disposals, std::function<bool()> has_arrivals)
    : issuer_{issuer},
      disposals_{disposals},
      has_arrivals_{std::move(has_arrivals)},
      batcher_{issuer, ready_, *this} {}

Dispatcher::~Dispatcher() {
  for (Arrived& arrived : behind_barrier_) {
    if (!arrived.task) disposals_.add(std::move(*arrived.disposal));
  }
}

void Dispatcher::begin_handler() {
  issuer_.read_clock();
  has_new_tasks_ = false;
}

void Dispatcher::add(Arrived arrived) {
  if (!behind_barrier_.empty() || !admit(arrived)) behind_barrier_.push_back(std::move(arrived));
}

bool Dispatcher::admit(Arrived& arrived) {
  if (!arrived.task) {
    arrived.disposal->earlier_tasks = graph_.next_number();
    disposals_.add(std::move(*arrived.disposal));
  } else if (!arrived.task->plan.is_barrier()) {
    has_new_tasks_ = true;
    Task& task = graph_.add(std::move(arrived.task));
    if (task.predecessors == 0) make_ready(task);
  } else if (graph_.is_empty()) {
    auto barrier = std::move(arrived.task);
    disposals_.run_all();
    issuer_.take_turn(*barrier);
    issuer_.finish(std::move(barrier));
  } else {
    return false;
  }
  return true;
}

void Dispatcher::admit_after_barrier() {
  if (!graph_.is_empty()) return;
  while (!behind_barrier_.empty()) {
    // The entry leaves first, since a barrier that calls `exit` destroys this dispatcher.
    Arrived arrived = std::move(behind_barrier_.front());
    behind_barrier_.pop_front();
    if (!admit(arrived)) return behind_barrier_.push_front(std::move(arrived));
  }
}

void Dispatcher::make_ready(Task& task) {
  if (!task.can_go_on()) return waiting_for_engines_.push_back(&task);
  task.stepper() ? batcher_.add(task) : ready_.push(task, FairQueue::others);
}

void Dispatcher::finish(Task& task) {
  issuer_.finish(graph_.remove(task, [this](Task& successor) { make_ready(successor); }));
}

bool Dispatcher::has_other_work() const {
  return !ready_.is_empty(FairQueue::others) || !ready_.is_empty(FairQueue::runs) || has_arrivals_();
}

void Dispatcher::take_turn_of_other() {
  Task& task = ready_.pop(FairQueue::others);
  if (task.plan.is_fence) run_due_disposals();
  ready_.charge(task, FairQueue::others, issuer_.take_turn(task));
  task.failure || task.is_finished() ? finish(task) : make_ready(task);
}

std::optional<Clock::duration> Dispatcher::serve() {
  const Clock::time_point start = issuer_.time();
  if (next_look_at_runs_ && start > *next_look_at_runs_) cancel_unobserved_runs();
  for (Task* task : std::exchange(waiting_for_engines_, {})) make_ready(*task);
  batcher_.conclude_finished_chunks();
  // Chunks that take the host only microseconds share a handler.
  for (int turns = 1;; ++turns) {
    const std::optional<Clock::duration> pause = take_turns(start);
    if (pause != at_once || turns == 16 || issuer_.time() - start > std::chrono::microseconds{100})
      return pause;
  }
}

std::optional<Clock::duration> Dispatcher::take_turns(Clock::time_point start) {
  admit_after_barrier();
  while (ready_.is_other_next() && seconds_of(issuer_.time() - start) < FairQueue::slice_seconds) {
    take_turn_of_other();
    admit_after_barrier();
  }
  run_due_disposals();
  if (ready_.is_other_next()) return at_once;

  const auto arrivals = has_new_tasks_ ? std::optional{graph_.next_number()} : std::nullopt;
  const std::optional<Clock::duration> pause = batcher_.take_turn(arrivals);
  if (pause == at_once) return at_once;
  // No run can go now, so a task of a later round need not wait for one.
  if (!ready_.is_empty(FairQueue::others)) {
    take_turn_of_other();
    return at_once;
  }
  return pause || !batcher_.conclude_oldest_chunk() ? pause : at_once;
}

void Dispatcher::run_due_disposals() {
  for (const bool of_users : {true, false}) {
    if (!disposals_.has_waiting(of_users)) continue;
    const auto holds_them_up = [&](Task& task) {
      return !task.stepper() && !task.plan.is_fence && (of_users || task.predecessors == 0);
    };
    Task* first = of_users || !ready_.is_empty(FairQueue::others) ? graph_.oldest() : nullptr;
    while (first && !holds_them_up(*first)) first = first->newer;
    disposals_.run_before(first ? first->number : graph_.next_number(), of_users);
    issuer_.read_clock();
  }
}

void Dispatcher::note_stop() {
  if (!next_look_at_runs_) next_look_at_runs_ = Clock::now() + grace_period_at_stop;
}

// A stop frees every object. So a run matters only if someone holds its Run, or if later work depends on it.
void Dispatcher::cancel_unobserved_runs() {
  next_look_at_runs_ = Clock::now() + grace_period_at_stop;
  if (std::ranges::any_of(behind_barrier_, [](const Arrived& arrived) { return arrived.task != nullptr; }))
    return;
  std::unordered_set<const Task*> unobserved;
  for (Task* task = graph_.newest(); task; task = task->older) {
    bool is_observed = !task->stepper() || task->plan.is_collective || task->completion.use_count() > 1;
    TaskGraph::for_each_successor(*task,
                                  [&](const Task& next) { is_observed |= !unobserved.contains(&next); });
    if (is_observed) continue;
    unobserved.insert(task);
    if (!task->stepper()->progress().is_cancelled.exchange(true)) {
      log(LogLevel::info, fmt::format("the stop cancels a run of {}, whose result nobody can see",
                                      task->plan.uses[0].resource->name()));
    }
  }
}

}  // namespace stigmo::detail

#include "dispatch/fair_queue.hpp"

namespace stigmo::detail {

double& FairQueue::rounds_used(const Task& task, Kind kind) {
  return task.subject ? task.subject->order_.rounds_used[kind] : rounds_used_by_no_object_[kind];
}

void FairQueue::push(Task& task, Kind kind) {
  // An object that was idle cannot make up for the rounds that it has missed. Only so many such objects join
  // the present round, or a stream of new ones would keep it from ever ending.
  constexpr int64 max_joiners = 256;
  double& used = rounds_used(task, kind);
  if (used < static_cast<double>(round_))
    used = static_cast<double>(round_ + (++joiners_ > max_joiners ? 1 : 0));
  heaps_[kind].push({static_cast<int64>(used), priority_of(task), task.number, &task});
}

const FairQueue::Entry& FairQueue::top_entry(Kind kind) {
  auto& heap = heaps_[kind];
  // While a task waits, another task of its object may use up the round.
  while (heap.top().round < static_cast<int64>(rounds_used(*heap.top().task, kind))) {
    Task& stale = *heap.top().task;
    heap.pop();
    push(stale, kind);
  }
  return heap.top();
}

Task& FairQueue::top(Kind kind) { return *top_entry(kind).task; }

Task& FairQueue::pop(Kind kind) {
  const Entry entry = top_entry(kind);
  heaps_[kind].pop();
  const auto& rest = heaps_[kind == runs ? others : runs];
  const int64 earliest = rest.empty() ? entry.round : min(entry.round, rest.top().round);
  if (earliest > round_) {
    round_ = earliest;
    joiners_ = 0;
  }
  return *entry.task;
}

bool FairQueue::is_other_next() {
  if (is_empty(others) || is_empty(runs)) return !is_empty(others);
  const Entry& other = top_entry(others);
  const Entry& run = top_entry(runs);
  return other.round <= run.round || other.number < run.number;
}

void FairQueue::charge(const Task& task, Kind kind, double seconds) {
  constexpr double shortest_slice = slice_seconds / (1 << Account::max_priority);
  rounds_used(task, kind) += seconds / (shortest_slice * (1 << (Account::max_priority + priority_of(task))));
}

}  // namespace stigmo::detail

#include "runs/batcher.hpp"

#include <algorithm>
#include <utility>

namespace stigmo::detail {
namespace {

/// Half of the backlog's bound, so that callers go on queueing while these are issued.
constexpr int64 max_held_tasks = 2048;
/// More turns would make no launch larger, and would leave the device idle meanwhile.
constexpr std::size_t max_turns = 16;

RunKind kind_of_run(const std::unique_ptr<Task>& task) { return task->as_small_run()->kind(); }

}  // namespace

void Batcher::take(std::unique_ptr<Task> task) {
  const TaskPlan& plan = task->plan;
  if (plan.uses.empty() || plan.uses_anything || plan.keeps_place || plan.stream != Stream::compute) flush();

  uint64 turn = first_turn_;
  for (const auto& [resource, is_written, is_post_mortem] : plan.uses)
    turn = max(turn, is_written ? resource->used_until_ : resource->written_until_);
  const bool is_small_run = task->as_small_run() != nullptr;
  if (!is_small_run && turn == first_turn_) return issuer_.issue(std::move(task));

  for (const auto& [resource, is_written, is_post_mortem] : plan.uses) {
    resource->used_until_ = max(resource->used_until_, turn + 1);
    if (is_written) resource->written_until_ = turn + 1;
  }
  if (turn - first_turn_ == turns_.size()) turns_.emplace_back();
  Turn& held = turns_[turn - first_turn_];
  (is_small_run ? held.runs : held.others).push_back(std::move(task));
  if (is_small_run && turn == first_turn_) start_full_waves();
  if (++held_ == max_held_tasks || turns_.size() > max_turns) flush();
}

void Batcher::start_full_waves() {
  auto& runs = turns_[0].runs;
  const int64 wave = runs[0]->as_small_run()->batching.wave;
  if (wave == 0 || std::ssize(runs) != started_ + wave) return;
  if (std::ranges::count(runs, kind_of_run(runs[0]), kind_of_run) != std::ssize(runs)) return;
  started_ += std::ssize(runs);
  issuer_.join_batch(std::exchange(runs, {}));
}

void Batcher::flush() {
  if (held_ == 0) return;
  for (auto& [runs, others] : turns_) {
    for (auto& task : others) issuer_.issue(std::move(task));
    const auto precedes = [](const auto& a, const auto& b) { return kind_of_run(a) < kind_of_run(b); };
    if (!std::is_sorted(runs.begin(), runs.end(), precedes))
      std::stable_sort(runs.begin(), runs.end(), precedes);
    if (runs.empty() && started_ == 0) continue;
    issuer_.join_batch(std::move(runs));
    issuer_.finish_batch();
    started_ = 0;
  }
  first_turn_ += turns_.size();
  turns_.clear();
  held_ = 0;
}

}  // namespace stigmo::detail

#include "dispatch/task_graph.hpp"

namespace stigmo::detail {
namespace {

/// Makes `later` wait for `earlier`, which may be null. A task's links are all made while it is the newest,
/// so a repeated link can only be the last one.
void link_tasks(Task* earlier, Task& later) {
  if (!earlier || earlier == &later) return;
  std::vector<Task*>& others = earlier->other_successors;
  if ((others.empty() ? earlier->first_successor : others.back()) == &later) return;
  if (earlier->first_successor) {
    others.push_back(&later);
  } else {
    earlier->first_successor = &later;
  }
  ++later.predecessors;
}

bool writes_a_buffer(const Task& task) {
  return std::ranges::any_of(task.plan.uses,
                             [](const Use& use) { return use.is_written && use.resource->is_buffer(); });
}

}  // namespace

TaskGraph::~TaskGraph() {
  while (oldest_) remove(*oldest_, [](Task& /*ready*/) {});
}

Task& TaskGraph::add(std::unique_ptr<Task> added) {
  Task& task = *added.release();
  task.number = next_number_++;
  task.older = std::exchange(newest_, &task);
  (task.older ? task.older->newer : oldest_) = &task;

  for (Use& use : task.plan.uses) order_by_use(task, use);
  order_with_readers_of_any_buffer(task);
  if (task.plan.is_collective) link_tasks(std::exchange(last_collective_, &task), task);
  for (Task* earlier = task.older; task.plan.is_fence && earlier; earlier = earlier->older) {
    if (task.awaits(*earlier)) link_tasks(earlier, task);
  }
  return task;
}

void TaskGraph::order_by_use(Task& task, Use& use) {
  Resource& resource = *use.resource;
  link_tasks(resource.order_.last_user, task);
  if (use.is_shared) {
    use.reader_index = static_cast<uint32>(resource.order_.shared_readers.size());
    resource.order_.shared_readers.emplace_back(&task, &use);
    return;
  }
  resource.order_.last_user = &task;
  if (!use.is_written) return;
  for (const auto& reader : resource.order_.shared_readers) link_tasks(reader.first, task);
  resource.order_.shared_readers.clear();
}

void TaskGraph::order_with_readers_of_any_buffer(Task& task) {
  if (task.plan.reads_any_buffer) {
    // The last such reader waits for all writers before it, so the search ends there.
    for (Task* earlier = task.older; earlier != last_reader_of_any_buffer_; earlier = earlier->older) {
      if (writes_a_buffer(*earlier)) link_tasks(earlier, task);
    }
    link_tasks(std::exchange(last_reader_of_any_buffer_, &task), task);
  } else if (last_reader_of_any_buffer_ && writes_a_buffer(task)) {
    link_tasks(last_reader_of_any_buffer_, task);
  }
}

void TaskGraph::unlink(Task& task) {
  (task.older ? task.older->newer : oldest_) = task.newer;
  (task.newer ? task.newer->older : newest_) = task.older;
  if (last_collective_ == &task) last_collective_ = nullptr;
  if (last_reader_of_any_buffer_ == &task) last_reader_of_any_buffer_ = nullptr;
  for (Use& use : task.plan.uses) {
    Resource& resource = *use.resource;
    if (resource.order_.last_user == &task) resource.order_.last_user = nullptr;
    auto& readers = resource.order_.shared_readers;
    if (use.reader_index >= readers.size() || readers[use.reader_index].second != &use) continue;
    readers.back().second->reader_index = use.reader_index;
    readers[use.reader_index] = readers.back();
    readers.pop_back();
  }
}

}  // namespace stigmo::detail
